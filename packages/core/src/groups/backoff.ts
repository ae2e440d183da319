import type { Backoff, GroupMemory } from "../memory/stored.ts";
import type { Journal } from "./view.ts";

/** Keeps orders away from a group in one zone, or in all if `zone` is empty. Failures during the wait add nothing. */
export function backOff(
  journal: Journal,
  group: GroupMemory,
  zone: string,
  kind: Backoff["kind"],
  cause: string,
): void {
  const { now, settings } = journal;
  const message = cause.slice(0, 500);
  const before = group.backoffs.find((backoff) => backoff.zone === zone);
  if (before && before.until > now) return;
  const count = Math.min((before?.count ?? 0) + 1, 30);
  const wait = Math.min(settings.scaleUp.maxBackoffMs, settings.scaleUp.initialBackoffMs * 2 ** (count - 1));
  group.backoffs = group.backoffs.filter((backoff) => backoff !== before);
  group.backoffs.push({ zone, count, failedAt: now, until: now + wait, kind, message });
  journal.emit("scaleUpFailed", { group: group.name, zone, kind, message });
}

/** The failures that concern a zone, whether or not their wait is over. */
export const failuresIn = ({ backoffs }: GroupMemory, zone: string): Backoff[] =>
  backoffs.filter((backoff) => backoff.zone === zone || backoff.zone === "");

/** A node that was ordered after a failure, and came up, clears it. */
export function clearBackoff(group: GroupMemory, zone: string, orderedAt: number): void {
  const cleared = failuresIn(group, zone).filter(({ failedAt }) => failedAt < orderedAt);
  group.backoffs = group.backoffs.filter((backoff) => !cleared.includes(backoff));
}
