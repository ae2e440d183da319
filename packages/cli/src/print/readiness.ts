import type { Permission } from "@bellows/core";
import type { Problem, Readiness } from "@bellows/kube-adapter";
import { count, some, wrap } from "./text.ts";

/** A missing permission or a problem. */
export interface Lack extends Pick<Problem, "importance"> {
  code?: Problem["code"];
  summary: string;
  /** The summary, with what would stop working. */
  message: string;
  remedy?: string;
}

const HEADINGS: Record<Problem["importance"], string> = {
  essential: "Bellows could not act",
  needed: "Part of its job would be left undone",
  optional: "Worth knowing",
};

function lackOf({ name, importance, neededFor, remedy, detail }: Permission): Lack {
  const summary = `${name} is not allowed`;
  return {
    importance,
    summary,
    message: `${summary}${detail ? ` (${detail})` : ""}. It is needed for ${neededFor}`,
    remedy,
  };
}

/** What is missing or wrong, the gravest first. */
export function lacksOf({ permissions, problems }: Readiness): Lack[] {
  const lacks = [
    ...problems.map((problem) => ({ ...problem, summary: problem.message })),
    ...permissions.filter(({ state }) => state === "missing").map(lackOf),
  ];
  return Object.keys(HEADINGS).flatMap((level) => lacks.filter(({ importance }) => importance === level));
}

/** A sentence for each reason why permissions could not be checked. */
export function unknownsOf({ permissions }: Readiness): string[] {
  const names = new Map<string, string[]>();
  for (const { name, state, detail = "No reason was given" } of permissions)
    if (state === "unknown") names.set(detail, [...(names.get(detail) ?? []), name]);
  return [...names].map(([detail, alike]) => `${some(alike, 10)}: ${detail}`);
}

/** What `bellows check` prints. */
export function* describeReadiness(readiness: Readiness): Iterable<string> {
  const lacks = lacksOf(readiness);
  for (const [level, heading] of Object.entries(HEADINGS)) {
    const here = lacks.filter(({ importance }) => importance === level);
    if (here.length === 0) continue;
    yield heading;
    // A rule stays on one line, to be copied.
    for (const { message, remedy } of here) yield* [...item(message), ...(remedy ? [`    ${remedy}`] : [])];
    yield "";
  }
  const unknowns = unknownsOf(readiness);
  if (unknowns.length > 0) yield* ["Could not be checked", ...unknowns.flatMap(item), ""];
  const { ok, permissions, groups } = readiness;
  const granted = permissions.filter(({ state }) => state === "granted").length;
  const listed = groups
    ? ` The cloud lists ${count(groups.length, "group")}${groups.length > 0 ? `: ${some(groups, 10)}` : ""}.`
    : "";
  const verdict = !ok ? "Not ready." : unknowns.length > 0 ? "Ready, as far as can be told." : "Ready.";
  yield `${verdict} Granted: ${granted} of ${count(permissions.length, "permission")}.${listed}`;
}

const item = (text: string) => wrap(text, "    ").map((line, at) => (at === 0 ? `  - ${line.trimStart()}` : line));
