import { sum } from "../collections.ts";
import { type Group, isActive } from "../groups/group.ts";
import { dollars } from "../groups/price.ts";
import { totalsOf } from "../groups/totals.ts";
import { acceleratorOf } from "../model/labels.ts";
import { gpuResourceOf } from "../model/resources.ts";
import { cooldownOf } from "../scale-down/pace.ts";
import type { Pass } from "./pass.ts";
import type { ClusterStatus, GroupStatus, NodeCounts } from "./types.ts";

const noNodes = (): NodeCounts => ({ ready: 0, unready: 0, starting: 0, unregistered: 0, overdue: 0, leaving: 0 });

function statusOfGroup(pass: Pass, group: Group, draining: ReadonlySet<string>): GroupStatus {
  const { name, source, members, expected, overdue, memory } = group;
  const nodes = {
    ...noNodes(),
    unregistered: expected.filter(({ member }) => !member).length,
    overdue: overdue.length,
  };
  for (const { node, status } of members) {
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
    healthy: !pass.health.failing.has(group),
    backoff: memory.backoffs
      .filter(({ until }) => until > pass.now)
      .map(({ zone, until, kind, message }) => ({ zone, until, kind, message })),
    inCooldown: cooldownOf(pass, group) > 0,
    pricePerHour: dollars(group.price),
    ...(gpuResource && { gpuResource }),
    ...(gpuType && { gpuType }),
  };
}

export function statusOf(pass: Pass): ClusterStatus {
  const draining = new Set(pass.memory.drains.map(({ node }) => node));
  const groups = pass.groups.map((group) => statusOfGroup(pass, group, draining));
  const nodes = noNodes();
  for (const state of Object.keys(nodes) as (keyof NodeCounts)[])
    nodes[state] = sum(groups, (group) => group.nodes[state]);
  for (const { name, ready } of pass.members.size < pass.state.nodes.size ? pass.state.sortedNodes() : []) {
    if (!pass.members.has(name)) nodes[draining.has(name) ? "leaving" : ready ? "ready" : "unready"]++;
  }
  const totals = totalsOf(pass, false);
  return {
    healthy: !pass.stale && !pass.health.clusterFailing,
    nodes,
    cores: totals.get("cores"),
    memoryBytes: totals.get("memory"),
    dollarsPerHour: dollars(
      sum(pass.groups, (g) => g.price * Math.max(g.live.length, g.members.filter(isActive).length)),
    ),
    zonesInOutage: [...pass.health.outages].sort(),
    groups,
  };
}
