import type { ClusterStatus, GroupStatus, NodeCounts } from "../api/plan.ts";
import type { CommandList } from "../disruption/command-list.ts";
import { cooldownOf } from "../disruption/methods/unneeded.ts";
import { typesIn } from "../groups/backoff.ts";
import { isEstimated, runningCost, usualPrice } from "../groups/cost.ts";
import { type Group, isPool } from "../groups/group.ts";
import { coresOf, presentNodes } from "../groups/limits.ts";
import { dollars } from "../groups/price.ts";
import type { ClusterView } from "../groups/view.ts";
import { acceleratorOf } from "../model/labels.ts";
import { gpuResourceOf } from "../model/resources.ts";
import { sum } from "../util/collections.ts";

const noNodes = (): NodeCounts => ({ ready: 0, unready: 0, starting: 0, unregistered: 0, overdue: 0, leaving: 0 });

function statusOfGroup(view: ClusterView, group: Group, commands: CommandList): GroupStatus {
  const { name, source, managedNodes, upcoming, overdue, memory } = group;
  const nodes = {
    ...noNodes(),
    unregistered: upcoming.filter(({ managed }) => !managed).length,
    overdue: overdue.length,
  };
  for (const { node, status } of managedNodes) {
    if (status === "parked") continue;
    if (commands.isDrained(node.name)) nodes.leaving++;
    else nodes[status === "booting" ? "starting" : status]++;
  }
  const [template] = isPool(group) ? [] : group.templates;
  const gpuResource = template && gpuResourceOf(template.allocatable);
  const gpuType = template && acceleratorOf(template.labels);
  return {
    name,
    minSize: source.minSize,
    maxSize: source.maxSize,
    targetSize: group.size + group.cancel,
    nodes,
    healthy: !view.health.failing.has(group),
    backoff: memory.backoffs
      .filter(({ until }) => until > view.now)
      .map((each) => ({
        zone: each.zone,
        until: each.until,
        kind: each.kind,
        message: each.message,
        ...typesIn(each),
      })),
    inCooldown: cooldownOf(view, memory) > 0,
    pricePerHour: dollars(usualPrice(group)),
    ...(isEstimated(group) && { estimated: true as const }),
    ...(gpuResource && { gpuResource }),
    ...(gpuType && { gpuType }),
  };
}

export function statusOf(view: ClusterView, commands: CommandList): ClusterStatus {
  const groups = view.groups.map((group) => statusOfGroup(view, group, commands));
  const nodes = noNodes();
  for (const state of Object.keys(nodes) as (keyof NodeCounts)[])
    nodes[state] = sum(groups, (group) => group.nodes[state]);
  for (const { name, ready } of view.state.sortedNodes()) {
    if (view.managedNodes.has(name)) continue;
    if (commands.isDrained(name)) nodes.leaving++;
    else nodes[ready ? "ready" : "unready"]++;
  }
  const present = presentNodes(view);
  return {
    healthy: !view.stale && !view.health.clusterFailing,
    nodes,
    cores: sum(present, ({ capacity }) => coresOf(capacity)),
    memoryBytes: sum(present, ({ capacity }) => capacity.memory ?? 0),
    dollarsPerHour: dollars(sum(view.groups, (group) => runningCost(group).dollars)),
    zonesInOutage: [...view.health.outages].sort(),
    groups,
  };
}
