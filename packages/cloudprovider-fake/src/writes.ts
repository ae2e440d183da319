import type { Cancellation, CancelResult, InstanceRemoval, NodeOrder, OrderResult, RemovalResult } from "@bellows/core";
import type { Group, Region } from "./group.ts";
import { happens, pick, randomFor } from "./random.ts";
import { describeLimit } from "./shortages.ts";

const SEEDED_STOCKOUT_MS = 300_000;

function objection(group: Group, { count, zone, expectedSize, choices }: NodeOrder): OrderResult | undefined {
  const { zones = [], placement, cannotGrow } = group.spec;
  const misconfigured = (message: string) => ({ outcome: "refused", kind: "configuration", message }) as const;
  if (group.keepsTargetSize && expectedSize !== undefined && expectedSize !== group.size) {
    return { outcome: "refused", kind: "conflict", message: `the target size is ${group.size}, not ${expectedSize}` };
  }
  if (!Number.isInteger(count) || count < 1) return misconfigured(`cannot add ${count} nodes`);
  if (cannotGrow) return misconfigured(cannotGrow);
  if (zone && placement === "balanced") return misconfigured("the group picks its own zones");
  if (zone && !zones.includes(zone)) return misconfigured(`the group does not launch in ${zone}`);
  const foreign = choices?.find((choice) => !group.catalogue.has(choice, zone ?? ""));
  if (foreign) return misconfigured(`the group does not have ${foreign.capacityType} ${foreign.instanceType} there`);
  if (group.size + count > group.bounds.maxSize) return misconfigured(`the maximum size is ${group.bounds.maxSize}`);
  return undefined;
}

export function placeOrder(group: Group | undefined, order: NodeOrder, region: Region, now: number): OrderResult {
  if (!group) return { outcome: "refused", kind: "configuration", message: `there is no group ${order.group}` };
  const refusal = objection(group, order);
  if (refusal) return refusal;

  const zone = order.zone || undefined;
  const random = randomFor(region.seed, `order/${order.group}/${now}/${group.size}`);
  if (happens(region.rates.stockouts, random)) {
    const report = pick(["at-once", "later", "silent"] as const, random);
    const until = now + SEEDED_STOCKOUT_MS;
    for (const limit of group.limits) if (limit.until <= now) group.limits.delete(limit);
    group.limits.add({ zone, kind: "capacity", report, until, available: 0, limit: Infinity });
  }
  const room = group.room({ zone, choices: order.choices }, now);
  let count = Math.min(order.count, room.count);
  const shortage =
    count < order.count && room.limit
      ? { kind: room.limit.kind, message: describeLimit(room.limit) }
      : { kind: "capacity" as const, message: "only part of the order could be filled" };
  if (count === 0 || (order.atomic && count < order.count)) return { outcome: "refused", ...shortage };
  if (count > 1 && happens(region.rates.partialOrders, random)) count = 1 + Math.floor(random() * (count - 1));

  group.owe(count, zone, now, order.choices);
  return count === order.count ? { outcome: "accepted" } : { outcome: "partial", count, ...shortage };
}

export function removeInstances(group: Group | undefined, removal: InstanceRemoval, now: number): RemovalResult[] {
  return removal.instances.map(({ id }) => {
    const server = group?.servers.get(id);
    if (!group || !server) return { id, outcome: "removed" };
    if (server.parked) return { id, outcome: "refused", message: "the instance is parked" };
    if (group.spec.cannotShrink) return { id, outcome: "refused", message: group.spec.cannotShrink };
    if (removal.mode === "shrink" && group.keepsTargetSize && group.size <= group.bounds.minSize) {
      return { id, outcome: "refused", message: `the minimum size is ${group.bounds.minSize}` };
    }
    group.terminate(server, now, "removed", removal.mode === "replace");
    return { id, outcome: "removed" };
  });
}

export function cancelCapacity(group: Group | undefined, cancellation: Cancellation): CancelResult {
  const { count, expectedSize, zone } = cancellation;
  if (!group) return { outcome: "refused", message: `there is no group ${cancellation.group}` };
  if (!group.keepsTargetSize) return { outcome: "refused", message: "the group has no target size" };
  if (expectedSize !== group.size) {
    return { outcome: "refused", message: `the target size is ${group.size}, not ${expectedSize}` };
  }
  return { outcome: "cancelled", count: group.cancel(Math.min(count, group.size - group.bounds.minSize), zone) };
}
