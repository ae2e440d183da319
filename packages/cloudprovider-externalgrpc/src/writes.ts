import type { Cancellation, CancelResult, InstanceRemoval, NodeOrder, OrderResult, RemovalResult } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { isExhausted } from "./client.ts";
import { IN_DOUBT, type RemoteGroup, type View } from "./group.ts";
import { failureKindOf, isLive } from "./roster.ts";

const ORDERS_KEPT = 100;

const moved = (view: View, expectedSize: number) => `the target size is ${view.targetSize}, not ${expectedSize}`;

export async function addNodes(group: RemoteGroup, order: NodeOrder, signal: AbortSignal): Promise<OrderResult> {
  const earlier = group.orders.get(order.key);
  if (earlier && earlier.outcome !== "unknown") return earlier;
  const result = await placeOrder(group, order, earlier !== undefined, signal);
  if (result.outcome !== "refused" && result !== IN_DOUBT) group.orders.set(order.key, result);
  if (group.orders.size > ORDERS_KEPT) group.orders.delete(group.orders.keys().next().value ?? "");
  return result;
}

async function placeOrder(
  group: RemoteGroup,
  order: NodeOrder,
  sent: boolean,
  signal: AbortSignal,
): Promise<OrderResult> {
  const before = await group.read(signal);
  const { count, expectedSize = before.targetSize } = order;
  if (sent && before.targetSize === expectedSize + count) return { outcome: "accepted" };
  if (before.targetSize !== expectedSize) {
    return { outcome: "refused", kind: "conflict", message: moved(before, expectedSize) };
  }
  if (!Number.isInteger(count) || count < 1 || expectedSize + count > before.maxSize) {
    const message = `cannot add ${count} to ${expectedSize} nodes, with a maximum of ${before.maxSize}`;
    return { outcome: "refused", kind: "configuration", message };
  }
  if (group.inDoubt) return IN_DOUBT;

  const { reply, error, after } = await group.resize(before, count, signal);
  const rise = after ? after.targetSize - before.targetSize : 0;
  if (reply === "done" || rise >= count) return { outcome: "accepted" };
  const message = messageOf(error);
  if (reply === "lost" || !after) return { outcome: "unknown", message };
  const kind = failureKindOf((error as { cause: Error }).cause.message, isExhausted(error));
  return rise > 0 ? { outcome: "partial", count: rise, kind, message } : { outcome: "refused", kind, message };
}

export async function removeInstances(
  group: RemoteGroup,
  { instances, mode }: InstanceRemoval,
  signal: AbortSignal,
): Promise<RemovalResult[]> {
  let view = await group.read(signal);
  const liveIn = (seen: View) => new Set(seen.instances.filter(isLive).map(({ id }) => id));
  const parked = new Set(view.instances.filter(({ state }) => state === "parked").map(({ id }) => id));
  const live = liveIn(view);
  const doomed = [...new Map(instances.map((it) => [it.id, it])).values()].filter(({ id }) => live.has(id));
  const answer = (left: Set<string>, outcome: "refused" | "unknown", message: string) =>
    instances.map(({ id }): RemovalResult => {
      if (parked.has(id)) return { id, outcome: "refused", message: "the instance is in an unknown state" };
      return live.has(id) && left.has(id) ? { id, outcome, message } : { id, outcome: "removed" };
    });
  if (doomed.length === 0 || group.inDoubt || group.mayHideDeletion) return answer(live, "unknown", IN_DOUBT.message);

  // A deletion always shrinks, so a replacement is an increase too: first, where the minimum would bar the deletion.
  const { targetSize, minSize, maxSize } = view;
  const ahead =
    mode === "replace" ? Math.min(doomed.length, minSize + doomed.length - targetSize, maxSize - targetSize) : 0;
  if (ahead > 0) {
    const { after } = await group.resize(view, ahead, signal);
    if (!after || group.inDoubt) return answer(live, "unknown", IN_DOUBT.message);
    view = after;
  }

  const { reply, error, after } = await group.delete(view, doomed, signal);
  const left = reply === "done" ? new Set<string>() : after ? liveIn(after) : live;
  const removed = doomed.filter(({ id }) => !left.has(id)).length;
  if (mode === "replace" && after && !signal.aborted) {
    const missing = Math.min(removed, targetSize - after.targetSize);
    if (missing > 0) await group.resize(after, missing, signal);
  }
  const spared = reply === "failed" && after?.targetSize === view.targetSize - removed;
  return answer(left, spared ? "refused" : "unknown", messageOf(error));
}

export async function cancelCapacity(
  group: RemoteGroup,
  { count, expectedSize }: Cancellation,
  signal: AbortSignal,
): Promise<CancelResult> {
  const before = await group.read(signal);
  if (before.targetSize !== expectedSize) return { outcome: "refused", message: moved(before, expectedSize) };
  if (group.inDoubt) return IN_DOUBT;
  const machines = before.instances.filter(({ state }) => state !== "stopping").length;
  const most = Math.min(count, expectedSize - Math.max(machines, before.minSize));
  if (!(most > 0)) return { outcome: "cancelled", count: 0 };

  // A server counts the entries that it lists as existing nodes, and gives them up only by name.
  const { unfilled, placeholders } = before;
  const named = (unfilled.length > 0 || placeholders.length > most ? unfilled : placeholders).slice(0, most);
  const entries = named.map((id) => ({ id }));
  const written = named.length > 0 ? group.delete(before, entries, signal) : group.resize(before, -most, signal);
  const { reply, error, after } = await written;
  const fall = after ? expectedSize - after.targetSize : 0;
  if (fall > 0) return { outcome: "cancelled", count: fall };
  if (reply === "done") return { outcome: "cancelled", count: named.length || most };
  return { outcome: reply === "failed" && after ? "refused" : "unknown", message: messageOf(error) };
}
