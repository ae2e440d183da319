import type { ClusterView, Journal } from "../groups/view.ts";
import { type Drain, hold } from "../memory/stored.ts";
import { type Blocker, nodeProtection } from "./eviction-rules.ts";

/** Once the provider may have been asked to terminate it, a node is not put back on a guess. */
export const canAbort = ({ phase }: Drain): boolean => phase !== "terminating" && phase !== "terminated";

export const hasBegun = ({ phase }: Drain): boolean => phase !== "tainting" && phase !== "settling";

export const nodeHoldKey = (uid: string): string => `node ${uid}`;

/** Forgets the drain, which has its taint removed. With `penalize`, the node is then left alone for a while. */
export function abortDrain(journal: Journal, drain: Drain, reason: Blocker, penalize: boolean): void {
  const { memory, now, settings } = journal;
  const { node, uid, group } = drain;
  memory.drains = memory.drains.filter((other) => other !== drain);
  if (penalize)
    hold(
      memory,
      nodeHoldKey(uid),
      now,
      settings.scaleDown.delayAfterFailureMs,
      reason.message,
      reason.code === "vetoed",
    );
  journal.emit("drainAborted", { node, uid, group, reason });
}

/** Why no node of the member's group and zone may go now, whatever runs on it. */
export function brakeOn({ managedNodes, health, ambiguous }: ClusterView, name: string): Blocker | undefined {
  const managed = managedNodes.get(name);
  if (!managed) return { code: "unmanaged", message: "it belongs to no managed group" };
  const { group, node } = managed;
  if (ambiguous.has(name))
    return { code: "ambiguous-instance", message: "it cannot be matched to exactly one instance" };
  if (group.source.malformed !== undefined) return { code: "malformed-group", message: group.source.malformed };
  if (group.stale)
    return { code: "stale-view", message: "the view of the cluster or of its group is too old to act on" };
  if (group.source.cannotShrink !== undefined)
    return { code: "group-cannot-shrink", message: group.source.cannotShrink };
  if (health.outages.has(node.zone))
    return { code: "zone-outage", message: `too many nodes in zone ${node.zone} are unready` };
  return health.clusterFailing
    ? { code: "zone-outage", message: "too many of the cluster's nodes are unready" }
    : undefined;
}

/** How long a terminated node's record, and with it its taint, outlasts an instance that is gone. */
const AFTERMATH_MS = 24 * 3600_000;

/** Forgets the drains that are over, and calls off those whose grounds have gone. */
export function reviewDrains(view: ClusterView): void {
  const { memory, state, managedNodes, settings, now } = view;
  memory.drains = memory.drains.filter(({ node, uid, phase, phaseAt, instance }) => {
    const managed = managedNodes.get(node);
    const alive = managed?.status !== "leaving" && managed !== undefined;
    // A Node object can outlive its machine and be taken over by the next one of that name.
    if (phase === "terminated") return state.nodes.get(node)?.uid === uid && !alive && now - phaseAt < AFTERMATH_MS;
    return state.nodes.get(node)?.uid === uid && (!managed || managed.instance.id === instance);
  });
  for (const drain of memory.drains.filter(({ phase }) => phase !== "terminated")) {
    const managed = managedNodes.get(drain.node);
    const group = view.groups.find(({ name }) => name === drain.group);
    if (managed ? managed.status === "leaving" : group && !group.stale && drain.phase === "terminating") {
      // The reply to a termination was lost, or someone else ended the machine.
      if (drain.phase === "terminating") finishDrain(view, drain);
      else Object.assign(drain, { phase: "terminated", phaseAt: now });
      continue;
    }
    // An instance that turns out to have a second node is not terminated, however far its drain has come.
    if (!canAbort(drain) && group && !view.ambiguous.has(drain.node)) continue;
    const off: Blocker = { code: "scale-down-disabled", message: "scale-down is switched off or paused" };
    const parked: Blocker = { code: "parked", message: "its instance is on standby" };
    const reason = !settings.scaleDown.enabled
      ? off
      : managed?.status === "parked"
        ? parked
        : brakeOn(view, drain.node);
    const final = reason ?? (managed && nodeProtection(managed.node));
    if (final) abortDrain(view, drain, final, false);
  }
}

/** Records that the node's instance is terminated. */
export function finishDrain(journal: Journal, drain: Drain): void {
  const { memory, now } = journal;
  const { node, uid, group, purpose, empty, unneededSince } = drain;
  Object.assign(drain, { phase: "terminated", phaseAt: now });
  const record = memory.groups.find(({ name }) => name === group);
  if (record) record.shrankAt = now;
  journal.emit("scaledDown", { node, uid, group, purpose, empty, unneededForMs: now - unneededSince });
}
