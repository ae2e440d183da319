import { SetDesiredCapacityCommand } from "@aws-sdk/client-auto-scaling";
import type { Call } from "./context.ts";
import { readGroup } from "./discovery.ts";
import type { Group } from "./group.ts";
import { sendOnce, wasRejected } from "./requests.ts";

/** Writes the desired capacity, once, and remembers that it did or may have. */
export async function setDesired(call: Call, group: string, from: number, to: number): Promise<void> {
  const command = new SetDesiredCapacityCommand({
    AutoScalingGroupName: group,
    DesiredCapacity: to,
    HonorCooldown: false,
  });
  try {
    await sendOnce(command, (once) => call.clients.autoScaling.send(once, { abortSignal: call.signal }));
  } catch (error) {
    if (!wasRejected(error)) call.writes.record({ group, progress: "unsure", resize: { from, to } });
    throw error;
  }
  call.writes.record({ group, progress: "done", resize: { from, to } });
  call.logger?.info({ group, from, to }, "Set the desired capacity");
}

/**
 * Reads a group after a write. Once a read has shown the write, a person who puts the old size back is not mistaken
 * for a stale read. A failure changes nothing about the write.
 */
export const readBack = (call: Call, group: string): Promise<Group | undefined> =>
  readGroup(call, group).catch(() => undefined);
