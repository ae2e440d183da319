import { DescribeInstanceRefreshesCommand } from "@aws-sdk/client-auto-scaling";
import type { Nodegroup } from "@aws-sdk/client-eks";
import type { Call } from "./context.ts";
import { type Group, sizeOf, whyNotShrink } from "./group.ts";
import type { Lookup } from "./lookups.ts";
import { explain, isGarbled, isLasting } from "./requests.ts";
import { type Blueprint, nodegroupLookup } from "./template/blueprint.ts";

const FINISHED = ["Successful", "Failed", "Cancelled", "RollbackSuccessful", "RollbackFailed"];
const REFRESHING = "an instance refresh is under way";

const updateOf = (nodegroup: Nodegroup | undefined) =>
  nodegroup?.status === "UPDATING" ? "EKS is updating its node group" : undefined;

const refreshLookup = (call: Call, group: Group): Lookup<boolean> => ({
  action: "autoscaling:DescribeInstanceRefreshes",
  about: group.name,
  without: "an instance refresh is not noticed",
  maxAgeMs: 30_000,
  // A refresh keeps instances coming and going.
  urgent:
    sizeOf(group) > group.desired || group.members.some(({ state }) => state === "starting" || state === "stopping"),
  async read(abortSignal) {
    // The newest comes first, and only one runs at a time.
    const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName: group.name, MaxRecords: 10 });
    const { InstanceRefreshes = [] } = await call.clients.autoScaling.send(command, { abortSignal });
    return InstanceRefreshes.some(({ Status = "" }) => !FINISHED.includes(Status));
  },
});

/** Why a listed group must not shrink, as far as the cache knows. */
export async function listedShrinkBlock(
  call: Call,
  { group, nodegroup }: Blueprint,
  warnings: string[],
): Promise<string | undefined> {
  const reason = whyNotShrink(group) ?? updateOf(nodegroup);
  if (reason || group.members.length === 0) return reason;
  const { value, problem } = await call.lookups.get(refreshLookup(call, group), call.signal);
  if (problem) warnings.push(problem);
  return value ? REFRESHING : undefined;
}

/** Why a group must not shrink now. A passing failure to find out is a reason; never being able to is not. */
export async function currentShrinkBlock(call: Call, group: Group): Promise<string | undefined> {
  const reason = whyNotShrink(group);
  if (reason || group.members.length === 0) return reason;
  const eks = nodegroupLookup(call, group);
  const update = eks && updateOf((await call.lookups.fresh(eks, call.signal)).value);
  if (update) return update;
  const { value, problem, error } = await call.lookups.fresh(refreshLookup(call, group), call.signal);
  if (value) return REFRESHING;
  const cannotAsk = isLasting(error) || (value === undefined && isGarbled(error));
  return problem && !cannotAsk ? `DescribeInstanceRefreshes failed (${explain(error)})` : undefined;
}
