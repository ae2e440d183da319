import type { Cancellation, CancelResult } from "@bellows/core";
import type { Call } from "./context.ts";
import { notManaged, readGroup } from "./discovery.ts";
import { type Group, inDoubt, sizeOf } from "./group.ts";
import { currentShrinkBlock } from "./instance-refresh.ts";
import { keepLateLaunches, protect } from "./protection.ts";
import { explain, wasRejected } from "./requests.ts";
import { readBack, setDesired } from "./resize.ts";

const refused = (message: string): CancelResult => ({ outcome: "refused", message });

/** States in which AWS cannot choose an instance for scale-in. */
const OUT_OF_REACH = /^(Terminat|Standby$|Detached$|Warmed:)/;

/**
 * Lowers the desired capacity toward the number of instances. AWS may launch more at any moment and then picks which
 * to terminate, so every instance that could carry pods is protected first.
 */
export async function cancelCapacity(call: Call, cancellation: Cancellation): Promise<CancelResult> {
  const { group: name, expectedSize } = cancellation;
  let group = await readGroup(call, name);
  let size = lowestSize(group, cancellation);
  if (!group || typeof size !== "number") return refused(String(size));
  if (size === expectedSize) return { outcome: "cancelled", count: 0 };
  const blocked = await currentShrinkBlock(call, group);
  if (blocked) return refused(`${name} must not shrink: ${blocked}`);

  if (group.members.length > 0) {
    try {
      await protect(call, group, size);
    } catch (error) {
      const needs = "autoscaling:CreateOrUpdateTags, SetInstanceProtection and DeleteTags";
      return refused(`The instances of ${name} could not be protected, which needs ${needs}: ${explain(error)}`);
    }
    const running = new Set(group.members.filter(({ state }) => state === "running").map(({ id }) => id));
    group = await readGroup(call, name);
    size = lowestSize(group, cancellation);
    if (!group || typeof size !== "number") return refused(String(size));
    const newcomer = group.members.find(({ id, state }) => state === "running" && !running.has(id));
    if (newcomer) return refused(`${newcomer.id} has just come into service in ${name}`);
  }

  try {
    await setDesired(call, name, expectedSize, size);
  } catch (error) {
    const message = `SetDesiredCapacity failed: ${explain(error)}`;
    return wasRejected(error) ? refused(message) : { outcome: "unknown", message };
  }
  const after = await readBack(call, name);
  try {
    if (after) size = await keepLateLaunches(call, after, size);
  } catch (error) {
    return { outcome: "unknown", message: `SetDesiredCapacity failed: ${explain(error)}` };
  }
  return { outcome: "cancelled", count: Math.max(0, expectedSize - size) };
}

/** The desired capacity to write, or why none may be. */
function lowestSize(group: Group | undefined, { group: name, count, expectedSize }: Cancellation): number | string {
  if (!group) return notManaged(name);
  if (!Number.isInteger(count) || count < 0) return `${count} is not a number of nodes to cancel`;
  if (group.desired !== expectedSize) return `The desired capacity of ${name} is ${group.desired}, not ${expectedSize}`;
  if (group.perhapsDesired !== undefined) return inDoubt(group);
  const size = Math.min(expectedSize, Math.max(expectedSize - count, sizeOf(group), group.minSize));
  // One that waits on a lifecycle hook can already be a node with pods.
  const exposed = group.members.find(({ state, lifecycle }) => state !== "running" && !OUT_OF_REACH.test(lifecycle));
  if (!exposed || size === expectedSize) return size;
  return `${exposed.id} is ${exposed.lifecycle} and cannot be protected from scale-in yet`;
}
