// Follows each gang's orders and pods from one pass to the next.

import type { WantedGang } from "../../cluster/gangs.ts";
import type { Offering } from "../../groups/offering.ts";
import type { ClusterView } from "../../groups/view.ts";
import type { GangRecord } from "../../memory/gangs.ts";
import { backoffMs } from "../../util/backoff.ts";
import { compareText } from "../../util/collections.ts";
import { copyOf, isSame } from "../../util/immutable.ts";

/** A gang with its record for the next pass. */
export interface FollowedGang extends WantedGang {
  readonly record: GangRecord;
}

/** Ends the present try, so that its nodes are given back. The places of the `failed` orders are avoided for a while. */
export function giveUp(record: GangRecord, failed: GangRecord["orders"], now: number): void {
  for (const { group, zone } of failed) {
    const before = record.failures.find((each) => each.group === group && each.zone === zone);
    if (!before) record.failures.push({ group, zone, at: now, count: 1 });
    else if (before.at < now) Object.assign(before, { at: now, count: before.count + 1 });
  }
  record.orders = [];
}

export function isAvoided(
  { now, settings: { scaleUp } }: ClusterView,
  { failures }: GangRecord,
  offering: Offering,
): boolean {
  const curve = { initialMs: scaleUp.initialBackoffMs, maxMs: scaleUp.maxBackoffMs };
  return failures.some(
    ({ group, zone, at, count }) =>
      group === offering.group.name && (!zone || zone === offering.zone) && now < at + backoffMs(curve, count - 1),
  );
}

/** How many pods of each set have come. A pod counts for a set of its own size if there is one, as admission may change it. */
function arrivedIn({ state }: ClusterView, { name, sets }: WantedGang, before: readonly number[] = []): number[] {
  const counts = sets.map(() => 0);
  const claim = (suits: (set: WantedGang["sets"][number]) => boolean) => {
    const at = sets.findIndex((set, i) => (counts[i] ?? 0) < set.count && suits(set));
    if (at >= 0) counts[at] = (counts[at] ?? 0) + 1;
    return at >= 0;
  };
  const members = [...(state.gangMembers.get(name) ?? [])].sort((a, b) => compareText(a.key, b.key));
  const odd = members.filter(({ shape }) => !claim(({ pod }) => isSame(pod.shape.requests, shape.requests)));
  for (const _ of odd) claim(() => true);
  return counts.map((count, i) => Math.max(count, before[i] ?? 0));
}

/** The gangs in the order of their claim on room: those that are booked, then those with orders, then the oldest. */
export function followGangs(view: ClusterView): FollowedGang[] {
  if (view.gangs.length === 0) return [];
  const { memory, now } = view;
  const known = new Map(memory.gangs?.map((record) => [record.id, record]));
  const filled = new Map(memory.orders.map(({ key, nodes }) => [key, nodes.length]));
  const gangs = view.gangs.map((gang) => {
    const record = copyOf<GangRecord>(
      known.get(gang.id) ?? { id: gang.id, since: gang.createdAt ?? now, orders: [], failures: [] },
    );
    record.provisionedAt ??= gang.provisionedAt;
    if (record.provisionedAt !== undefined) record.arrived = arrivedIn(view, gang, record.arrived);
    else {
      const short = record.orders.filter(({ key, count }) => (filled.get(key) ?? 0) < count);
      if (short.length > 0) giveUp(record, short, now);
    }
    return { ...gang, record };
  });
  const rank = ({ provisionedAt, orders }: GangRecord) => (provisionedAt !== undefined ? 0 : orders.length > 0 ? 1 : 2);
  return gangs.sort((a, b) => rank(a.record) - rank(b.record) || a.record.since - b.record.since);
}

/** The gangs, by name, that have yet to get their room. Their pods buy nothing one by one. */
export function awaitedGangs({ gangs, memory }: ClusterView): Set<string | undefined> {
  const settled = new Set(
    memory.gangs?.filter((each) => each.provisionedAt !== undefined || each.failed).map(({ id }) => id),
  );
  const awaited = gangs.filter(
    ({ id, ended, provisionedAt }) => !ended && provisionedAt === undefined && !settled.has(id),
  );
  return new Set(awaited.map(({ name }) => name));
}
