import { saysSpot } from "../model/labels.ts";
import { entry, groupBy } from "../util/collections.ts";
import { type Group, isActive, type ManagedNode } from "./group.ts";
import type { Observation } from "./view.ts";

export interface Health {
  /** Zones that get no orders and no removals. */
  readonly outages: ReadonlySet<string>;
  /** The zones in which each group gets no orders. */
  readonly failing: ReadonlyMap<Group, readonly string[]>;
  /** Whether so much is unready that the fault may lie with the control plane, so that nothing is removed. */
  readonly clusterFailing: boolean;
}

interface Witness {
  readonly group: Group | undefined;
  readonly zone: string;
  readonly ready: boolean;
  readonly spot: boolean;
}

/** Spot nodes speak only for their own group, since a wave of reclaims says nothing about their zone. */
export function judgeHealth({ state, settings }: Observation, managedNodes: ReadonlyMap<string, ManagedNode>): Health {
  const { okUnreadyCount, maxUnreadyPercent } = settings.health;
  const fails = (nodes: readonly Witness[], tolerated = okUnreadyCount) => {
    const unready = nodes.filter(({ ready }) => !ready).length;
    return unready > tolerated && unready * 100 > nodes.length * maxUnreadyPercent;
  };
  let unready = 0;
  for (const { status } of managedNodes.values()) if (status === "unready") unready++;
  if (unready <= okUnreadyCount) return { outages: new Set(), failing: new Map(), clusterFailing: false };
  const witnesses: Witness[] = [];
  for (const node of state.sortedNodes()) {
    const managed = managedNodes.get(node.name);
    // An unready node outside the groups may be a terminated machine's leftover, and must block nothing.
    if (managed ? !isActive(managed) || managed.status === "booting" : !node.ready) continue;
    const spot = managed?.spot || saysSpot(node.labels);
    witnesses.push({ group: managed?.group, zone: node.zone, ready: managed?.status !== "unready", spot });
  }

  const outages = new Set<string>();
  const failing = new Map<Group, string[]>();
  const byZone = groupBy(witnesses, ({ zone }) => zone);
  for (const [zone, nodes] of byZone) {
    for (const [group, own] of groupBy(nodes, (node) => node.group)) {
      if (group && fails(own)) entry(failing, group, () => []).push(zone);
    }
    const steady = nodes.filter(({ spot }) => !spot);
    const sets = [...groupBy(steady, (node) => node.group).values()];
    // One failing group is no outage if another is well in that zone, or if there is no other zone to compare.
    if (fails(steady) && sets.every((set) => fails(set, 0)) && (sets.length > 1 || byZone.size > 1)) outages.add(zone);
  }
  const elsewhere = witnesses.filter(({ zone }) => !outages.has(zone));
  const steady = elsewhere.filter(({ spot }) => !spot);
  // Spot nodes speak for the cluster where the others are too few ever to fail.
  const clusterFailing = elsewhere.length === 0 || fails(steady.length > okUnreadyCount ? steady : elsewhere);
  return { outages, failing, clusterFailing };
}
