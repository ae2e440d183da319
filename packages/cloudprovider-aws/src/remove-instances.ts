import { SetInstanceProtectionCommand, TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import type { InstanceRemoval, RemovalResult } from "@bellows/core";
import type { Call } from "./context.ts";
import { notManaged, readGroup } from "./discovery.ts";
import { type Group, inDoubt, type Member } from "./group.ts";
import { currentShrinkBlock } from "./instance-refresh.ts";
import { explain, isDenied, sendOnce, wasRejected } from "./requests.ts";
import { readBack } from "./resize.ts";
import { readWarmPool } from "./warm-pool.ts";

/** Terminates instances by id, one request each. An instance that the group does not list is never touched. */
export async function removeInstances(call: Call, removal: InstanceRemoval): Promise<RemovalResult[]> {
  const group = await readGroup(call, removal.group);
  if (!group)
    return removal.instances.map(({ id }) => ({ id, outcome: "refused", message: notManaged(removal.group) }));
  const blocked = await currentShrinkBlock(call, group);
  const members = [...group.members, ...(await readWarmPool(call, group, []))];
  const shrink = removal.mode === "shrink";
  const results = new Map<string, RemovalResult>();
  // A lost reply counts against the minimum too.
  let room = group.desired - group.minSize;
  for (const { id } of removal.instances) {
    if (results.has(id)) continue;
    const member = members.find((candidate) => candidate.id === id);
    const refused = (message: string) => results.set(id, { id, outcome: "refused", message });
    if (!member || member.state === "stopping") results.set(id, { id, outcome: "removed" });
    else if (call.writes.mayBeTerminated(group.name, id)) results.set(id, unsettled(id));
    else if (member.state === "parked") refused(`${id} is ${member.lifecycle}, and is left alone`);
    else if (blocked) refused(`${group.name} must not shrink: ${blocked}`);
    else if (shrink && room <= 0) refused(`${group.name} is at its minimum of ${group.minSize}`);
    else {
      const result = await terminate(call, group, member, shrink);
      if (result.outcome !== "refused") room--;
      results.set(id, result);
    }
  }
  if (group.desired !== group.listed.DesiredCapacity) await readBack(call, group.name);
  return [...results.values()];
}

const unsettled = (id: string): RemovalResult => ({
  id,
  outcome: "unknown",
  message: `An earlier request to terminate ${id} may have arrived; it is not repeated until AWS shows otherwise`,
});

async function terminate(call: Call, group: Group, member: Member, shrink: boolean): Promise<RemovalResult> {
  const { id } = member;
  if (shrink && group.perhapsDesired !== undefined) return { id, outcome: "unknown", message: inDoubt(group) };
  if (shrink && call.writes.justStarted() && (await hasLeftService(call, group, member))) return unsettled(id);
  call.signal.throwIfAborted();
  const remember = (progress: "done" | "unsure") => {
    const resize = shrink ? { from: group.desired, to: group.desired - 1 } : undefined;
    call.writes.record({ group: group.name, progress, terminated: id, resize });
    if (shrink && progress === "done") group.desired--;
  };
  try {
    await sendOnce(
      new TerminateInstanceInAutoScalingGroupCommand({ InstanceId: id, ShouldDecrementDesiredCapacity: shrink }),
      (once) => call.clients.autoScaling.send(once, { abortSignal: call.signal }),
    );
  } catch (error) {
    const message = isDenied(error)
      ? `The permission autoscaling:TerminateInstanceInAutoScalingGroup is missing for ${group.name}`
      : `TerminateInstanceInAutoScalingGroup failed: ${explain(error)}`;
    if (!wasRejected(error)) {
      remember("unsure");
      return { id, outcome: "unknown", message };
    }
    return /No managed instance found/i.test(message)
      ? { id, outcome: "removed" }
      : { id, outcome: "refused", message };
  }
  remember("done");
  call.logger?.info({ group: group.name, instance: id, shrink }, "Terminated an instance");
  return { id, outcome: "removed" };
}

/**
 * An earlier process may have terminated the instance a moment ago, unseen by our read. Setting its protection to
 * what it already is changes nothing, and AWS rejects that for an instance that is no longer in service.
 */
async function hasLeftService(call: Call, group: Group, member: Member): Promise<boolean> {
  if (member.state !== "running") return false;
  const command = new SetInstanceProtectionCommand({
    AutoScalingGroupName: group.name,
    InstanceIds: [member.id],
    ProtectedFromScaleIn: member.protected,
  });
  return call.clients.autoScaling.send(command, { abortSignal: call.signal }).then(
    () => false,
    (error) => /not in InService|not part of/i.test(explain(error)),
  );
}
