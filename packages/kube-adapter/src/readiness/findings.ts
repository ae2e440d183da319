import { BellowsError, type ErrorCode, type Permission } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";

/** Something other than a permission that is in the way. */
export interface Problem {
  /** As for a permission. */
  importance: Permission["importance"];
  /** Whose it is, as for an error. */
  code: ErrorCode;
  /** What is wrong, and what does not work because of it. */
  message: string;
}

/** What `checkReadiness` found. */
export interface Readiness {
  /** Whether Bellows could do all that the options ask: nothing is missing or wrong, unless it is `optional`. */
  ok: boolean;
  /** Whether it could act at all: nothing `essential` is missing or wrong. */
  canAct: boolean;
  /** Every permission that is needed, the cluster's first. One that is `unknown` fails nothing. */
  permissions: Permission[];
  /** What else is in the way. */
  problems: Problem[];
  /** The names of the cloud's groups. Absent if it was not listed. */
  groups?: string[];
}

export type Findings = Omit<Readiness, "ok" | "canAct">;

/** A failure that keeps Bellows from acting. */
export const blocker = (error: unknown, consequence: string): Problem => ({
  importance: "essential",
  code: error instanceof BellowsError ? error.code : "internal",
  message: `${messageOf(error).replace(/\.$/, "")}. ${consequence}`,
});

export function judge(findings: Findings): Readiness {
  const lacks = [...findings.permissions.filter(({ state }) => state === "missing"), ...findings.problems];
  return {
    ok: lacks.every(({ importance }) => importance === "optional"),
    canAct: lacks.every(({ importance }) => importance !== "essential"),
    ...findings,
  };
}
