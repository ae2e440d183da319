import type { FailureKind, Instance, LaunchFailure } from "@bellows/core";
import type { WireInstance } from "./wire.ts";

/** By the protocol's numbers. A server need not give a state, and then the instance counts as running. */
const STATES: Instance["state"][] = ["running", "running", "starting", "stopping"];
const OUT_OF_RESOURCES = 1;
/** How Cluster Autoscaler's providers for AWS and Oracle name capacity that has no machine yet. */
const PLACEHOLDER = /(^|\/)(i-placeholder-|instance_placeholder)/;
/** A deleted instance that is listed as running for longer than this is taken to have survived. */
const DELETION_MS = 900_000;

/** A group's instances, with the entries that stand for no machine set apart. */
export interface Roster {
  instances: Instance[];
  failures: LaunchFailure[];
  /** Ids that only hold a place in the target size. Deleting one of them may give up them all. */
  placeholders: string[];
  /** Ids of launches for which the cloud found no machine. */
  unfilled: string[];
}

export const isLive = ({ state }: Instance): boolean => state === "starting" || state === "running";

export const failureKindOf = (text: string, outOfResources: boolean): FailureKind => {
  if (/quota|limit.?exceeded/i.test(text) && !/(rate|request).?limit/i.test(text)) return "quota";
  return outOfResources || /capacity|stockout|out.of.resources/i.test(text) ? "capacity" : "configuration";
};

/** Reads one group's instance lists, remembering what the protocol does not tell: deletions, and when launches failed. */
export class RosterReader {
  readonly #deletedAt = new Map<string, number>();
  #failedAt = new Map<string, number>();

  deleted(ids: string[], now: number): void {
    for (const id of ids) this.#deletedAt.set(id, now);
  }

  read(listed: WireInstance[], now: number): Roster {
    const ids = new Set(listed.map(({ id }) => id));
    for (const [id, at] of this.#deletedAt) if (!ids.has(id) || now - at > DELETION_MS) this.#deletedAt.delete(id);

    const roster: Roster = { instances: [], failures: [], placeholders: [], unfilled: [] };
    const failedAt = new Map<string, number>();
    const failures = new Map<string, LaunchFailure>();
    for (const { id = "", status } of listed) {
      const state = this.#deletedAt.has(id) ? "stopping" : (STATES[status?.state ?? 0] ?? "parked");
      const error = state === "starting" && status?.error?.code ? status.error : undefined;
      const noMachine = error?.class === OUT_OF_RESOURCES;
      if (error) {
        const at = this.#failedAt.get(id) ?? now;
        const message = [error.code, error.message].filter(Boolean).join(": ");
        failedAt.set(id, at);
        failures.set(`${at} ${error.code}`, { kind: failureKindOf(message, noMachine), at, message });
      }
      if (PLACEHOLDER.test(id)) roster.placeholders.push(id);
      else if (noMachine) roster.unfilled.push(id);
      else roster.instances.push({ id, providerId: id, state });
    }
    this.#failedAt = failedAt;
    return { ...roster, failures: [...failures.values()] };
  }
}
