// Nodes that are little used, or unready, go once their pods have had room elsewhere for long enough.

import type { Load } from "../../cluster/load.ts";
import { type Group, isActive, type ManagedNode } from "../../groups/group.ts";
import type { ClusterView } from "../../groups/view.ts";
import { perFleet } from "../../groups/view.ts";
import { isAcceleratorDriver } from "../../model/devices.ts";
import type { Node } from "../../model/node.ts";
import { isDaemon, isMirror } from "../../model/pod.ts";
import { addInto, CPU, gpuResourceOf, MEMORY } from "../../model/resources.ts";
import type { Settings } from "../../model/settings.ts";
import { isExpendable } from "../../scale-up/demand/pending.ts";
import { bump, entry } from "../../util/collections.ts";
import { formatDuration } from "../../util/duration.ts";
import type { Steps } from "../../util/steps.ts";
import { type Blocker, forNow } from "../blocker.ts";
import { groupsShrunkIn } from "../command-list.ts";
import { nodeProtection, workloadsOn } from "../eviction-rules.ts";
import { SWITCHED_OFF } from "../gate.ts";
import type { Candidate, Findings, Method, Round } from "../method.ts";
import { healthBlocker, stateBlocker, UNMANAGED } from "../node-health.ts";
import { partialBlocker } from "../zero-or-max.ts";

interface Idle extends Candidate {
  readonly utilization: number;
}

/** The share of the node's busiest resource that is requested. */
function utilizationOf(view: ClusterView, { node, group }: Readonly<ManagedNode>, load: Load) {
  const { scaleDown, expendablePriorityCutoff } = view.settings;
  let { used } = load;
  let { room } = node;
  const exceptional = load.lowestPriority < expendablePriorityCutoff ? load.pods : load.others;
  for (const pod of exceptional) {
    const ignored = isMirror(pod)
      ? scaleDown.ignoreMirrorPodUtilization
      : isDaemon(pod) && group.settings.ignoreDaemonSetUtilization;
    if (ignored) room = addInto([...room], pod.shape.need, -1);
    if (ignored || pod.deletionAt !== undefined || isExpendable(pod, view))
      used = addInto([...used], pod.shape.need, -1);
  }
  const share = (column: number) => (used[column] ?? 0) / Math.max(1, room[column] ?? 0);
  const resource = gpuResourceOf(node.allocatable) ?? (share(CPU) >= share(MEMORY) ? "cpu" : "memory");
  let busiest = { utilization: share(view.sandbox.columns.of(resource)), resource };
  const { devices } = view.state;
  const attached = devices.attachedTo(node.name).devices;
  if (attached.length === 0) return busiest;
  // Accelerators are what a node is paid for, so they alone count where it has any.
  const drivers = devices.count(attached);
  const accelerators = drivers.filter(({ driver }) => isAcceleratorDriver(driver));
  if (accelerators.length > 0 && !gpuResourceOf(node.allocatable)) busiest = { utilization: -1, resource };
  for (const { driver, devices, allocated } of accelerators.length > 0 ? accelerators : drivers)
    if (allocated / devices > busiest.utilization) busiest = { utilization: allocated / devices, resource: driver };
  return busiest;
}

/** A node with nothing to evict is idle, however much its DaemonSets request. */
function usageBlocker(
  { settings }: Group,
  { workloads }: Load,
  { utilization, resource }: ReturnType<typeof utilizationOf>,
  shared = new Map<string, Blocker>(),
): Blocker | undefined {
  const threshold =
    resource === "cpu" || resource === "memory" ? settings.utilizationThreshold : settings.gpuUtilizationThreshold;
  if (utilization < threshold || workloads === 0) return undefined;
  const percent = (share: number) => `${Math.round(share * 100)}%`;
  const message = `${percent(utilization)} of its ${resource} is requested; the threshold is ${percent(threshold)}`;
  return entry(shared, message, () => ({ code: "utilization", message }));
}

export function cooldownEndOf(
  { settings: { scaleDown } }: ClusterView,
  changed: { grewAt?: number; shrankAt?: number },
): number {
  const { grewAt = -Infinity, shrankAt = -Infinity } = changed;
  return Math.max(grewAt + scaleDown.delayAfterAddMs, shrankAt + scaleDown.delayAfterDeleteMs);
}

/** Each group's cooldown, with this pass's own purchases and terminations counted. */
function cooldownsIn({ view, supply, commands }: Round): (group: Group) => Blocker | undefined {
  const grown = new Set(supply.placements.builder.purchases.map(({ offering }) => offering.group));
  const shrunk = groupsShrunkIn(commands.events);
  return (group) => {
    const grewAt = grown.has(group) ? view.now : group.memory.grewAt;
    const end = cooldownEndOf(view, { grewAt, shrankAt: shrunk.has(group.name) ? view.now : group.memory.shrankAt });
    if (view.time.hasReached(end)) return undefined;
    return forNow("cooldown", `its group changed size lately, and rests for ${formatDuration(end - view.now)} more`);
  };
}

/** Orders nodes that have no timer yet: empty, then unready, then dear, then from the fullest zone, then light. */
function byPreference({ managedNodes }: ClusterView, waiting: readonly Idle[], fresh: readonly Idle[]): Idle[] {
  if (fresh.length < 2) return [...fresh];
  const zoneOf = ({ node, group }: Readonly<ManagedNode>) =>
    group.zones.length > 1 ? `${node.zone} ${group.name}` : node.zone;
  const counts = new Map<string, number>();
  for (const managed of managedNodes.values()) if (isActive(managed)) bump(counts, zoneOf(managed));
  for (const { managed } of waiting) bump(counts, zoneOf(managed), -1);
  // Prices within about a tenth of each other count as equal.
  const dearness = ({ managed }: Idle) => Math.round(10 * Math.log(managed.price + 1e-6));
  const bySort = (a: Idle, b: Idle) =>
    Math.sign(a.pods.length) - Math.sign(b.pods.length) ||
    +(b.reason === "unready") - +(a.reason === "unready") ||
    dearness(b) - dearness(a);
  const sorted = fresh.toSorted((a, b) => bySort(a, b) || a.utilization - b.utilization);
  const leftInZone = new Map(sorted.map((idle) => [idle, bump(counts, zoneOf(idle.managed), -1)]));
  return sorted.sort((a, b) => bySort(a, b) || (leftInZone.get(b) ?? 0) - (leftInZone.get(a) ?? 0));
}

function switchedOff({ scaleDown }: Settings, { status }: Readonly<ManagedNode>): Blocker | undefined {
  if (!scaleDown.enabled) return SWITCHED_OFF;
  return status === "unready" && !scaleDown.removeUnready
    ? forNow("unready", "unready nodes are not removed")
    : undefined;
}

const RESERVED: Blocker = { code: "reserved", message: "pods are being moved to or from it" };

/** Why the node is too busy for plain scale-down, if it is. */
export const busyBlocker = (view: ClusterView, managed: Readonly<ManagedNode>, load: Load): Blocker | undefined =>
  usageBlocker(managed.group, load, utilizationOf(view, managed, load));

/** Leaves out the nodes of a zero-or-max group that is not idle throughout. */
function inWholeGroups({ view, commands, timers }: Round, idle: readonly Idle[]): Idle[] {
  const names = new Set(idle.map(({ managed }) => managed.node.name));
  const goes = (name: string) => names.has(name) || commands.isDrained(name);
  const blockers = new Map(view.groups.map((group) => [group, partialBlocker(view, group, goes)]));
  return idle.filter(({ managed }) => {
    const blocker = blockers.get(managed.group);
    if (blocker) timers.keep(managed.node.name, blocker);
    return !blocker;
  });
}

/** The nodes that were found busy, each with the revision of its pods at the time, by their place. */
const busyNodesIn = perFleet(({ managedAt }) => ({
  nodes: managedAt.map((): { revision: number; blocker: Blocker } | undefined => undefined),
  blockers: new Map<string, Blocker>(),
}));

function* propose(round: Round): Steps<Findings> {
  const { view, commands, gate, timers, reserved, candidates } = round;
  const cooldownOf = cooldownsIn(round);
  const busy = busyNodesIn(view);
  const idle: Idle[] = [];
  const nodes = view.state.sortedNodes();
  for (let at = 0; at < nodes.length; at++) {
    if (view.meter.due(15)) yield;
    const { name } = nodes[at] as Node;
    if (commands.isDrained(name) || candidates.has(name) || timers.kept.has(name)) continue;
    const managed = view.managedAt[at];
    const simNode = view.sandbox.nodes[at];
    if (!managed || !simNode) {
      timers.keep(name, UNMANAGED);
      continue;
    }
    const known = busy.nodes[at];
    if (known?.revision === simNode.load.revision) {
      timers.keep(name, known.blocker);
      continue;
    }
    const { node, group, status } = managed;
    const usage = utilizationOf(view, managed, simNode.load);
    const state = stateBlocker(managed);
    const off = state ? undefined : switchedOff(view.settings, managed);
    const lasting = state ?? nodeProtection(node) ?? usageBlocker(group, simNode.load, usage, busy.blockers);
    // Claims hold devices, and come and go apart from their pods.
    if (lasting && !off && view.state.devices.attachedTo(name).devices.length === 0)
      busy.nodes[at] = { revision: simNode.load.revision, blocker: lasting };
    const own = lasting ?? gate.protection(node);
    const needed = own && !own.temporary ? own : reserved.has(name) && RESERVED;
    const blocker = needed || (off ?? healthBlocker(view, name) ?? own);
    if (blocker) {
      timers.keep(name, blocker);
      // The timer follows the node's use while the switch is off, but the switch is what keeps the node.
      if (off) timers.kept.set(name, off);
      continue;
    }
    const [reason, waitMs] =
      status === "unready"
        ? (["unready", group.settings.unreadyMs] as const)
        : (["unneeded", group.settings.unneededMs] as const);
    const isGivenBack =
      simNode.load.workloads === 0 && round.supply.requested.givenBack.get(group)?.has(managed.instance.id);
    idle.push({
      reason,
      managed,
      simNode,
      pods: workloadsOn(simNode),
      waitMs: isGivenBack ? 0 : waitMs,
      notYet: isGivenBack ? undefined : cooldownOf(group),
      utilization: usage.utilization,
    });
  }
  const whole = inWholeGroups(round, idle);
  const waiting = whole.filter(({ managed }) => timers.get(managed.node.name));
  const fresh = whole.filter(({ managed }) => !timers.get(managed.node.name));
  for (const candidate of [...waiting, ...byPreference(view, waiting, fresh)])
    candidates.set(candidate.managed.node.name, candidate);
  return {};
}

export const unneeded: Method = { reasons: ["unneeded", "unready"], isEnabled: () => true, propose };
