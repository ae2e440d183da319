import { DescribeWarmPoolCommand } from "@aws-sdk/client-auto-scaling";
import type { Call } from "./context.ts";
import { type Group, type Member, memberOf, sizeOf } from "./group.ts";
import { allPages } from "./requests.ts";

/** A group's warm instances. AWS leaves them out of the group, yet they may have joined the cluster as nodes. */
export async function readWarmPool(call: Call, group: Group, warnings: string[]): Promise<Member[]> {
  if (!group.listed.WarmPoolConfiguration) return [];
  const { value = [], problem } = await call.lookups.get(
    {
      action: "autoscaling:DescribeWarmPool",
      about: group.name,
      without: "the nodes of warm instances are taken for nodes outside the group",
      maxAgeMs: 30_000,
      urgent: sizeOf(group) !== group.desired,
      read: (abortSignal) =>
        allPages(
          (NextToken) =>
            call.clients.autoScaling.send(
              new DescribeWarmPoolCommand({ AutoScalingGroupName: group.name, NextToken }),
              {
                abortSignal,
              },
            ),
          (page) => page.Instances,
        ),
    },
    call.signal,
  );
  if (problem) warnings.push(problem);
  const inGroup = new Set(group.members.map(({ id }) => id));
  return value
    .map((instance): Member => ({ ...memberOf(instance), state: "parked" }))
    .filter(({ id }) => !inGroup.has(id));
}
