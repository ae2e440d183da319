import type { Backoff, GroupMemory } from "../memory/group-records.ts";
import { backoffMs } from "../util/backoff.ts";
import type { Immutable } from "../util/immutable.ts";
import type { Observation } from "./view.ts";

/** Keeps orders away from a group in one zone, or in all if `zone` is empty. Failures during the wait add nothing. */
export function backOff(
  { now, settings, emit }: Pick<Observation, "now" | "settings" | "emit">,
  group: GroupMemory,
  zone: string,
  kind: Backoff["kind"],
  cause: string,
): void {
  const message = cause.slice(0, 500);
  const before = group.backoffs.find((backoff) => backoff.zone === zone);
  if (before && before.until > now) return;
  const count = Math.min((before?.count ?? 0) + 1, 30);
  const wait = backoffMs(
    { initialMs: settings.scaleUp.initialBackoffMs, maxMs: settings.scaleUp.maxBackoffMs },
    count - 1,
  );
  group.backoffs = group.backoffs.filter((backoff) => backoff !== before);
  group.backoffs.push({ zone, count, failedAt: now, until: now + wait, kind, message });
  emit("scaleUpFailed", { group: group.name, zone, kind, message });
}

/** The failures that concern a zone, whether or not their wait is over. */
export const failuresIn = ({ backoffs }: Immutable<GroupMemory>, zone: string): Backoff[] =>
  backoffs.filter((backoff) => backoff.zone === zone || backoff.zone === "");

/** A node that was ordered after a failure, and came up, clears it. */
export function clearBackoff(group: GroupMemory, zone: string, orderedAt: number): void {
  const cleared = failuresIn(group, zone).filter(({ failedAt }) => failedAt < orderedAt);
  group.backoffs = group.backoffs.filter((backoff) => !cleared.includes(backoff));
}
