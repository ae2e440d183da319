// The writes to the cloud. Each may be answered, refused, or lost; a lost one is settled by a later reading.
import { groupBy } from "../collections.ts";
import { backOff } from "../groups/backoff.ts";
import { type Group, hasUncancelledCapacity, targetOf } from "../groups/group.ts";
import { shouldSend } from "../groups/orders.ts";
import { cancelResult, orderResult, removalResults } from "../groups/schema.ts";
import { check } from "../model/fields.ts";
import { refOf } from "../model/pod.ts";
import type { Order } from "../plan/memory.ts";
import type { InstanceRemoval, OrderResult, RemovalResult } from "../ports/provider.ts";
import type { Act } from "./act.ts";
import { inParallel } from "./calls.ts";

/** Calls the provider and checks its answer. `undefined` means that the outcome is unknown. */
const ask = <T>(
  act: Act,
  doing: string,
  schema: Parameters<typeof check<T>>[0],
  work: (signal: AbortSignal) => Promise<unknown>,
) =>
  act.attempt(async () =>
    check(schema, await act.call(doing, "provider-failed", work), () => `${doing}: the answer`, "provider-failed"),
  );

function noteResize(act: Act, group: Group, from: number | undefined, by: number): void {
  if (from !== undefined) group.memory.written = { size: Math.max(0, from + by), at: act.now };
}

/** Cancels up to `wanted` instances, and returns how many it did. */
async function cancelIn(act: Act, group: Group, zone: string | undefined, wanted: number): Promise<number> {
  const { name, memory } = group;
  const expectedSize = targetOf(group);
  if (expectedSize === undefined || act.paused()) return 0;
  const result = await ask(act, `cancelling capacity of ${name}`, cancelResult, (signal) =>
    act.provider.cancelCapacity({ group: name, count: wanted, expectedSize, zone }, signal),
  );
  const count = result?.outcome === "cancelled" ? Math.min(result.count, wanted) : 0;
  if (count === 0) {
    memory.cancelRefusedAt = act.now;
    if (result && result.outcome !== "cancelled")
      act.notify("warning", {
        code: "provider",
        message: `group ${name}: capacity was not cancelled: ${result.message}`,
      });
    return 0;
  }
  memory.deadGap -= count;
  memory.cancelRefusedAt = undefined;
  noteResize(act, group, expectedSize, -count);
  act.notify("capacityCancelled", { group: name, count });
  return count;
}

/** Zone by zone, so that the cloud does not cancel what a sound zone is launching instead. */
async function cancel(act: Act, group: Group): Promise<void> {
  const { memory } = group;
  for (let left = group.cancel; left > 0; ) {
    const dead = memory.deadZones?.at(-1);
    const zone = dead?.zone ?? (memory.backoffs.at(-1)?.zone || undefined);
    const count = await cancelIn(act, group, zone, Math.min(left, dead?.count ?? left));
    if (count === 0) return;
    left -= count;
    if (dead) dead.count -= count;
    if (dead?.count === 0) memory.deadZones?.pop();
  }
}

function drop(act: Act, order: Order): void {
  act.memory.orders = act.memory.orders.filter((other) => other !== order);
}

type Answer = Exclude<OrderResult, { outcome: "unknown" }>;

function settle(act: Act, group: Group, order: Order, result: Answer, repeat: boolean): void {
  const zone = order.zone ?? "";
  const isConflict = result.outcome === "refused" && result.kind === "conflict";
  group.memory.conflicts = isConflict ? (group.memory.conflicts ?? 0) + 1 : undefined;
  if (result.outcome === "refused") {
    if (result.kind !== "conflict") backOff(act, group.memory, zone, result.kind, result.message);
    // A refusal of a repeat does not show that the first attempt did nothing.
    if (repeat && (result.kind === "conflict" || order.expectedSize !== undefined)) order.status = "unverified";
    else drop(act, order);
    return;
  }
  order.status = "accepted";
  const count = result.outcome === "partial" ? Math.min(result.count, order.count) : order.count;
  if (result.outcome === "partial") backOff(act, group.memory, zone, result.kind, result.message);
  order.nodes = order.nodes.filter((node, at) => at < count || node.instance !== undefined);
  // In a group that balances, only a listing tells which instance went to which zone.
  const ids = order.zone === undefined && group.zones.length > 1 ? [] : (result.instanceIds ?? []);
  const unclaimed = ids.filter(
    (id) => !act.memory.orders.some(({ nodes }) => nodes.some(({ instance }) => instance === id)),
  );
  for (const node of order.nodes) node.instance ??= unclaimed.shift();
  if (!repeat || targetOf(group) === order.expectedSize) noteResize(act, group, order.expectedSize, count);
  const pods = (act.decision.orderedFor.get(order.key) ?? []).map(refOf);
  if (count > 0) act.notify("scaledUp", { group: group.name, zone, count, purpose: order.purpose, pods });
}

async function send(act: Act, group: Group, orders: readonly Order[]): Promise<void> {
  let conflict = false;
  for (const order of orders) {
    const repeat = !act.decision.orderedFor.has(order.key);
    const size = targetOf(group);
    const isBlocked = hasUncancelledCapacity(group) || (size ?? 0) + order.count > group.source.maxSize;
    if (conflict || act.paused() || (!repeat && isBlocked)) {
      if (!repeat) drop(act, order);
      continue;
    }
    if (!repeat && size !== order.expectedSize) {
      // An earlier write fell short. A repeat must carry the size that the first attempt did, so it is stored first.
      order.expectedSize = size;
      await act.save();
    }
    const { key, zone, count, expectedSize } = order;
    const request = { key, group: group.name, zone, count, expectedSize };
    order.attempts++;
    const result = await ask(act, `ordering nodes of ${group.name}`, orderResult, (signal) =>
      act.provider.addNodes(request, signal),
    );
    order.answeredAt = act.now;
    // The orders behind it wait their turn. If they were dropped, their pods would go to the next best group.
    if (!result || result.outcome === "unknown") return;
    settle(act, group, order, result, repeat);
    conflict = result.outcome === "refused" && result.kind === "conflict";
  }
}

/** Cancels and orders. A group's writes go one after another, since each expects the size that the last one left. */
export async function resizeGroups(act: Act): Promise<void> {
  const orders = groupBy(
    act.memory.orders.filter((order) => shouldSend(order, act.now)),
    (order) => order.group,
  );
  const busy = act.decision.groups.filter((group) => !group.stale && (group.cancel > 0 || orders.has(group.name)));
  await inParallel(busy, async (group) => {
    await cancel(act, group);
    await send(act, group, orders.get(group.name) ?? []);
  });
}

/** Terminates instances, and answers for each. */
export async function terminate(act: Act, group: Group, removal: InstanceRemoval): Promise<RemovalResult[]> {
  const doing = `removing instances of ${group.name}`;
  const answers = await ask(act, doing, removalResults, (signal) => act.provider.removeInstances(removal, signal));
  const results = removal.instances.map(
    ({ id }): RemovalResult =>
      answers?.find((answer) => answer.id === id) ?? { id, outcome: "unknown", message: "no answer" },
  );
  const removed = results.filter(({ outcome }) => outcome === "removed");
  group.memory.terminated.push(...removed.map(({ id }) => ({ id, at: act.now })));
  if (removal.mode === "shrink" && removed.length > 0) noteResize(act, group, targetOf(group), -removed.length);
  return results;
}

/** Whether an order of the group is unanswered. Shrinking it then could make a repeat of the order look new. */
export const isInDoubt = ({ memory }: Act, { name }: Group): boolean =>
  memory.orders.some(({ group, status }) => group === name && status === "unknown");

export async function removeUnregistered(act: Act): Promise<void> {
  for (const removal of act.decision.cleanUps) {
    const group = act.decision.groups.find(({ name }) => name === removal.group);
    if (!group || act.paused() || isInDoubt(act, group)) continue;
    // A machine whose Node was deleted may still run the pods that are bound to it.
    const instances: InstanceRemoval["instances"] = [];
    for (const { id, nodeName } of group.overdue.filter(({ id }) => removal.instances.some((each) => each.id === id))) {
      const inUse = async (signal: AbortSignal) =>
        nodeName !== undefined &&
        ((await act.cluster.readNode(nodeName, signal)) !== undefined ||
          (await act.cluster.listPodsOn(nodeName, signal)).length > 0);
      if ((await act.attempt(() => act.call(`looking for node ${nodeName}`, "cluster-failed", inUse))) === false)
        instances.push({ id });
    }
    if (instances.length === 0) continue;
    const results = await terminate(act, group, { ...removal, instances });
    if (removal.mode === "replace" || results.some(({ outcome }) => outcome !== "removed"))
      group.memory.cleanedAt = act.now;
    for (const { id, outcome } of results)
      if (outcome === "removed") act.notify("unregisteredRemoved", { group: group.name, instance: id });
  }
}
