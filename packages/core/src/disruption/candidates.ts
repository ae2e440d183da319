import type { Load } from "../cluster/load.ts";
import { isActive, type ManagedNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import { isDaemon, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import { addInto, CPU, gpuResourceOf, MEMORY } from "../model/resources.ts";
import { isExpendable } from "../scale-up/demand/pending.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, compareText } from "../util/collections.ts";
import { type Blocker, nodeProtection } from "./eviction-rules.ts";
import type { Evictions } from "./evictions.ts";

/** A node that may go if its pods have room elsewhere. */
export interface Candidate {
  readonly managed: ManagedNode;
  readonly simNode: SimulatedNode;
  /** The pods to evict, by name. */
  readonly pods: readonly Pod[];
  readonly utilization: number;
  /** Whether it is being swapped for cheaper nodes, so that neither threshold nor waiting time applies. */
  readonly replaced: boolean;
}

/** The share of the node's busiest resource that is requested. */
function utilizationOf(
  view: ClusterView,
  { node, group }: ManagedNode,
  load: Load,
): { utilization: number; resource: string } {
  const { scaleDown, expendablePriorityCutoff } = view.settings;
  let { used } = load;
  let { room } = node;
  for (const pod of load.lowestPriority < expendablePriorityCutoff ? load.pods : load.others) {
    const ignored = isMirror(pod)
      ? scaleDown.ignoreMirrorPodUtilization
      : isDaemon(pod) && group.settings.ignoreDaemonSetUtilization;
    if (ignored) room = addInto([...room], pod.shape.need, -1);
    if (ignored || pod.deletionAt !== undefined || isExpendable(pod, view))
      used = addInto([...used], pod.shape.need, -1);
  }
  const share = (column: number) => (used[column] ?? 0) / Math.max(1, room[column] ?? 0);
  const resource = gpuResourceOf(node.allocatable) ?? (share(CPU) >= share(MEMORY) ? "cpu" : "memory");
  return { utilization: share(view.sandbox.columns.of(resource)), resource };
}

export const workloadsOn = ({ load }: SimulatedNode): Pod[] =>
  load.pods.filter(isWorkload).sort((a, b) => compareText(a.key, b.key));

/** Judges the node by itself: its state, its load and the rules for its pods. */
export function screen(
  view: ClusterView,
  evictions: Evictions,
  managed: ManagedNode,
  simNode: SimulatedNode,
  replaced: boolean,
): Candidate | Blocker {
  const { node, group, status } = managed;
  const { scaleDown } = view.settings;
  if (status === "leaving") return { code: "leaving", message: "its instance or its Node is on its way out" };
  if (status === "parked") return { code: "parked", message: "its instance is on standby or in a warm pool" };
  if (status === "booting") return { code: "booting", message: "it is still starting" };
  if (!scaleDown.enabled) return { code: "scale-down-disabled", message: "scale-down is switched off" };
  if (status === "unready" && !scaleDown.removeUnready)
    return { code: "unready", message: "unready nodes are not removed" };
  const protection = nodeProtection(node);
  if (protection) return protection;
  const { utilization, resource } = utilizationOf(view, managed, simNode.load);
  const isGpu = resource !== "cpu" && resource !== "memory";
  const threshold = isGpu ? group.settings.gpuUtilizationThreshold : group.settings.utilizationThreshold;
  // A node with nothing to evict is idle however much its DaemonSets request, unless the threshold forbids all.
  if (utilization >= threshold && !replaced && (simNode.load.workloads > 0 || threshold === 0)) {
    const percent = (share: number) => `${Math.round(share * 100)}%`;
    return {
      code: "utilization",
      message: `${percent(utilization)} of its ${resource} is requested; the threshold is ${percent(threshold)}`,
    };
  }
  return (
    evictions.hold(node.name, simNode.load.pods) ?? {
      managed,
      simNode,
      pods: workloadsOn(simNode),
      utilization,
      replaced,
    }
  );
}

/** Orders candidates that have no timer yet: empty, then unready, then dear, then from the fullest zone, then light. */
export function byPreference(
  view: ClusterView,
  waiting: readonly Candidate[],
  fresh: readonly Candidate[],
): Candidate[] {
  if (fresh.length < 2) return [...fresh];
  const zoneOf = ({ node, group }: ManagedNode) => (group.zones.length > 1 ? `${node.zone} ${group.name}` : node.zone);
  const counts = new Map<string, number>();
  for (const managed of view.managedNodes.values()) if (isActive(managed)) bump(counts, zoneOf(managed));
  for (const { managed } of waiting) bump(counts, zoneOf(managed), -1);
  // Prices within about a tenth of each other count as equal.
  const dearness = ({ managed }: Candidate) => Math.round(10 * Math.log(managed.group.price + 1e-6));
  const byKind = (a: Candidate, b: Candidate) =>
    Math.sign(a.pods.length) - Math.sign(b.pods.length) ||
    +(b.managed.status === "unready") - +(a.managed.status === "unready") ||
    dearness(b) - dearness(a);
  const sorted = fresh.toSorted((a, b) => byKind(a, b) || a.utilization - b.utilization);
  const left = new Map(sorted.map((candidate) => [candidate, bump(counts, zoneOf(candidate.managed), -1)]));
  return sorted.sort((a, b) => byKind(a, b) || (left.get(b) ?? 0) - (left.get(a) ?? 0));
}
