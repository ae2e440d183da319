import type { ManagedNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import { type Blocker, forNow } from "./blocker.ts";

export const UNMANAGED: Blocker = { code: "unmanaged", message: "it belongs to no managed group" };

/** Why no pod may leave the node now, whatever runs on it: too little is known, or too much is broken. */
export function healthBlocker({ managedNodes, health, ambiguous }: ClusterView, name: string): Blocker | undefined {
  const managed = managedNodes.get(name);
  if (!managed) return UNMANAGED;
  const { group, node } = managed;
  if (ambiguous.has(name)) return forNow("ambiguous-instance", "it cannot be matched to exactly one instance");
  if (group.source.malformed !== undefined) return forNow("malformed-group", group.source.malformed);
  if (group.stale) return forNow("stale-view", "the view of the cluster or of its group is too old to act on");
  if (group.source.cannotShrink !== undefined) return forNow("group-cannot-shrink", group.source.cannotShrink);
  if (health.outages.has(node.zone)) return forNow("zone-outage", `too many nodes in zone ${node.zone} are unready`);
  return health.clusterFailing ? forNow("zone-outage", "too many of the cluster's nodes are unready") : undefined;
}

/** Why the node is not one that could be drained, as it is coming or going already. */
export function stateBlocker({ status }: Readonly<ManagedNode>): Blocker | undefined {
  if (status === "leaving") return { code: "leaving", message: "its instance or its Node is on its way out" };
  if (status === "parked") return { code: "parked", message: "its instance is on standby or in a warm pool" };
  return status === "booting" ? { code: "booting", message: "it is still starting" } : undefined;
}
