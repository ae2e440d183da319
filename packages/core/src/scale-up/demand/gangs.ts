// A gang gets room for all its pods, or none.

import type { GangStatus } from "../../api/demand.ts";
import type { SimulatedNode } from "../../scheduler/simulated-node.ts";
import { sum } from "../../util/collections.ts";
import { formatDuration } from "../../util/duration.ts";
import type { Steps } from "../../util/steps.ts";
import type { Allowed, Placements } from "../placements.ts";
import type { Layout } from "../upcoming-room.ts";
import { type FollowedGang, giveUp, isAvoided } from "./gang-records.ts";
import { holdRoom, type Shortfall, shortfallOf, unmodelledIn } from "./held-room.ts";

/** A gang that has had no room for this long fails, as it does under Cluster Autoscaler. */
const PATIENCE_MS = 7 * 24 * 3600_000;

type Outcome = Omit<GangStatus, "name" | "pods">;

/** Places and buys for all the gang's pods, or changes nothing and says why not. */
function* placeWhole(
  placements: Placements,
  gang: FollowedGang,
  earlier: Layout,
  usable: Allowed,
): Steps<Shortfall | undefined> {
  const { view, builder, future } = placements;
  const { sets, checkOnly, record } = gang;
  const [checkpoint, already] = [view.sandbox.checkpoint(), builder.purchases.length];
  // The first pod of a set that is tied to itself settles the zone for all, so each zone gets its turn.
  const isTied = sets.some(({ pod }) => pod.shape.affinity.length > 0);
  const zones = isTied
    ? [...new Set([...view.ready.map(({ node }) => node.zone), ...view.groups.flatMap((group) => group.zones)])]
    : [];
  let shortfall: Shortfall | undefined;
  for (const zone of [undefined, ...zones]) {
    const allowed = (simNode: SimulatedNode) =>
      usable(simNode) && (zone === undefined || simNode.node.zone === zone) && !(checkOnly && future.has(simNode));
    builder.isPaced = false;
    const podGroups = yield* holdRoom(placements, sets, earlier, {
      purpose: "gang",
      allowed,
      mayBuy: (offering) => !checkOnly && allowed(offering.sample) && !isAvoided(view, record, offering),
    });
    const missing = sum(podGroups, ({ waiting }) => waiting.length);
    const message = `${missing} of its pods would have no room${checkOnly ? " on the ready nodes" : ""}`;
    if (missing > 0)
      shortfall ??= { message, groups: checkOnly ? undefined : shortfallOf(placements, podGroups)?.groups };
    builder.isPaced = true;
    if (missing === 0) {
      for (const purchase of builder.purchases.slice(already)) purchase.gang = gang.id;
      return undefined;
    }
    view.sandbox.rollback(checkpoint);
  }
  return shortfall;
}

/** Keeps the room of the pods that have yet to come. The scheduler may have given some away, and none is bought again. */
function* keepBooking(
  placements: Placements,
  { sets, record }: FollowedGang,
  earlier: Layout,
  usable: Allowed,
): Steps<Outcome> {
  const { now, settings } = placements.view;
  const { bookingMs } = settings.provisioningRequests;
  if (now >= (record.provisionedAt ?? now) + bookingMs)
    return { state: "expired", message: `its room was kept for ${formatDuration(bookingMs)}` };
  const awaited = sets.map(({ pod, count }, i) => ({ pod, count: count - (record.arrived?.[i] ?? 0) }));
  const allowed = (simNode: SimulatedNode) => usable(simNode) && !placements.future.has(simNode);
  yield* holdRoom(placements, awaited, earlier, { purpose: "gang", allowed, mayBuy: () => false });
  return BOOKED;
}

const BOOKED: Outcome = { state: "booked", message: "ready nodes have room for all its pods" };

function* provide(placements: Placements, gang: FollowedGang, earlier: Layout, usable: Allowed): Steps<Outcome> {
  const { view, placed, future } = placements;
  const { record } = gang;
  if (gang.ended === "expired") return { state: "expired", message: "its booking has ended" };
  if (gang.ended || record.failed) {
    record.orders = [];
    return { state: "failed", message: "it found no room" };
  }
  if (record.provisionedAt !== undefined) return yield* keepBooking(placements, gang, earlier, usable);

  const before = placed.size;
  const problem = gang.problem ?? unmodelledIn(view, gang.sets);
  const shortfall = problem ? { message: problem } : yield* placeWhole(placements, gang, earlier, usable);
  if (!shortfall) {
    const isReady = !view.stale && [...placed.values()].slice(before).every((simNode) => !future.has(simNode));
    if (!isReady) return { state: "provisioning", message: "the nodes for its pods are on their way" };
    record.provisionedAt = view.now;
    return BOOKED;
  }
  if (view.stale) return { state: "waiting", ...shortfall };
  giveUp(record, record.orders, view.now);
  record.failed = (gang.noRetry && !problem) || view.now - record.since >= PATIENCE_MS || undefined;
  return { state: record.failed ? "failed" : "waiting", ...shortfall };
}

/** Holds room for each gang that can have all of it, and brings their records up to date. */
export function* provideGangs(
  placements: Placements,
  gangs: readonly FollowedGang[],
  earlier: Layout,
  usable: Allowed,
): Steps<Map<FollowedGang, GangStatus>> {
  const statuses = new Map<FollowedGang, GangStatus>();
  for (const gang of gangs) {
    const outcome = yield* provide(placements, gang, earlier, usable);
    const pods = sum(gang.sets, ({ count }) => count) - sum(gang.record.arrived ?? [], (count) => count);
    statuses.set(gang, { name: gang.name, pods: Math.max(0, pods), ...outcome });
    if (placements.view.meter.due(20)) yield;
  }
  return statuses;
}
