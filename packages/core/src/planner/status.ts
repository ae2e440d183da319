import type { ClusterStatus, GroupStatus, NodeCounts } from "../api/plan.ts";
import { cooldownOf } from "../disruption/disruption-budgets.ts";
import { type Group, isActive } from "../groups/group.ts";
import { totalsOf } from "../groups/limits.ts";
import { dollars } from "../groups/price.ts";
import type { ClusterView } from "../groups/view.ts";
import { acceleratorOf } from "../model/labels.ts";
import { gpuResourceOf } from "../model/resources.ts";
import { sum } from "../util/collections.ts";

const noNodes = (): NodeCounts => ({ ready: 0, unready: 0, starting: 0, unregistered: 0, overdue: 0, leaving: 0 });

function statusOfGroup(view: ClusterView, group: Group, draining: ReadonlySet<string>): GroupStatus {
  const { name, source, managedNodes, upcoming, overdue, memory } = group;
  const nodes = {
    ...noNodes(),
    unregistered: upcoming.filter(({ managed }) => !managed).length,
    overdue: overdue.length,
  };
  for (const { node, status } of managedNodes) {
    if (status !== "parked") nodes[draining.has(node.name) ? "leaving" : status === "booting" ? "starting" : status]++;
  }
  const [template] = group.templates;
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
      .map(({ zone, until, kind, message }) => ({ zone, until, kind, message })),
    inCooldown: cooldownOf(view, group) > 0,
    pricePerHour: dollars(group.price),
    ...(gpuResource && { gpuResource }),
    ...(gpuType && { gpuType }),
  };
}

export function statusOf(view: ClusterView): ClusterStatus {
  const draining = new Set(view.memory.drains.map(({ node }) => node));
  const groups = view.groups.map((group) => statusOfGroup(view, group, draining));
  const nodes = noNodes();
  for (const state of Object.keys(nodes) as (keyof NodeCounts)[])
    nodes[state] = sum(groups, (group) => group.nodes[state]);
  for (const { name, ready } of view.managedNodes.size < view.state.nodes.size ? view.state.sortedNodes() : []) {
    if (!view.managedNodes.has(name)) nodes[draining.has(name) ? "leaving" : ready ? "ready" : "unready"]++;
  }
  const totals = totalsOf(view, false);
  return {
    healthy: !view.stale && !view.health.clusterFailing,
    nodes,
    cores: totals.get("cores"),
    memoryBytes: totals.get("memory"),
    dollarsPerHour: dollars(
      sum(view.groups, (g) => g.price * Math.max(g.live.length, g.managedNodes.filter(isActive).length)),
    ),
    zonesInOutage: [...view.health.outages].sort(),
    groups,
  };
}
