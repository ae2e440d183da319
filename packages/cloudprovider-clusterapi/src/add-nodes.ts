import type { NodeOrder, OrderResult } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { type Context, MOST_TRIES, wasRefused } from "./context.ts";
import { notManaged, readGroup } from "./discovery.ts";
import { whySetAside } from "./guards.ts";
import { resize } from "./resize.ts";
import { advance, targetSizeOf } from "./shrink.ts";
import { zonesOf } from "./template/zones.ts";

const conflict = (message: string): OrderResult => ({ outcome: "refused", kind: "conflict", message });
const refused = (message: string): OrderResult => ({ outcome: "refused", kind: "configuration", message });

/** Raises the replicas. The order's key is stored in the same write, so a repeat is known for what it is. */
export async function addNodes(context: Context, order: NodeOrder, signal: AbortSignal): Promise<OrderResult> {
  const { key, count, expectedSize, zone } = order;
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const group = await readGroup(context, order.group, signal);
    if (!group) return refused(notManaged(order.group));
    if (group.record?.orders.includes(key)) return { outcome: "accepted" };
    const reason = whySetAside(group);
    if (reason) return refused(reason);
    const size = targetSizeOf(group);
    if (size !== expectedSize) return conflict(`its size is ${size}, not ${expectedSize}`);
    if (size + count > group.maxSize) return conflict(`its maximum size is ${group.maxSize}`);
    if (zone !== undefined && !zonesOf(group).includes(zone)) return conflict(`it does not launch in ${zone}`);
    try {
      // A Machine that is still held would take the place of a new one.
      await advance(context, group, signal);
      if (await resize(context, group, { by: count, order: key }, signal)) return { outcome: "accepted" };
    } catch (error) {
      if (wasRefused(error)) return refused(messageOf(error));
      return { outcome: "unknown", message: messageOf(error) };
    }
  }
  return conflict("it keeps changing");
}
