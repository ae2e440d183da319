import { templateOf } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import { least } from "../util/collections.ts";

// Nodes that are on their way count as room, and first for the pods that they were ordered for.

import type { UpcomingNode } from "../groups/group.ts";
import { addNodeOf, type Offering } from "../groups/offering.ts";
import { daemonKey } from "../groups/template/daemons.ts";
import type { Pod } from "../model/pod.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, groupBy } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";
import { type Placements, stillWaiting } from "./placements.ts";
import type { PodEquivalenceGroup } from "./pod-groups.ts";

export interface UpcomingRoom {
  readonly upcoming: UpcomingNode;
  readonly offering: Offering;
}

export function upcomingRoomOf({ builder, view }: Placements): UpcomingRoom[] {
  return view.groups
    .filter(({ upcoming }) => upcoming.length > 0)
    .flatMap((group) => {
      const own = builder.offeringsIn(group);
      const byTemplate = new Map(own.map((offering) => [offering.template, offering]));
      return group.upcoming.flatMap((upcoming) => {
        const template = templateOf(group, upcoming);
        // A pool's machine of no known type counts as its cheapest.
        const offering = (template && byTemplate.get(template)) ?? least(own, ({ price }) => price);
        return offering ? [{ upcoming, offering }] : [];
      });
    });
}

export function addUpcoming(placements: Placements, { upcoming, offering }: UpcomingRoom): SimulatedNode {
  const { sandbox } = placements.view;
  const registered = sandbox.node(upcoming.managed?.node.name);
  const simNode = registered ?? addNodeOf(offering, sandbox);
  const present = new Set(simNode.load.others.map(daemonKey));
  if (registered) for (const daemon of offering.daemons) if (!present.has(daemon.key)) sandbox.add(daemon, simNode);
  placements.expect(simNode, offering);
  return simNode;
}

/** The nodes of orders that are stored but were held back, as behind one that has had no answer. */
export const unsentNodesIn = ({ memory }: ClusterView): ReadonlySet<UpcomingNode["ordered"]> =>
  new Set(
    memory.orders.flatMap(({ status, attempts, nodes }) => (status === "unknown" && attempts === 0 ? nodes : [])),
  );

/** How many pods of each shape belong on each node. */
export type Layout = readonly { readonly simNode: SimulatedNode; readonly shape: string; readonly count: number }[];

export const orderedLayout = (simNodes: ReadonlyMap<SimulatedNode, UpcomingNode>): Layout =>
  [...simNodes].flatMap(([simNode, { ordered }]) =>
    (ordered?.shapes ?? []).map(([shape, count]) => ({ simNode, shape, count })),
  );

/** Puts pods back on the nodes that were packed for their shapes. Packing them afresh would strand some. */
export function* replay(placements: Placements, podGroups: readonly PodEquivalenceGroup[], layout: Layout): Steps {
  const byShape = groupBy(stillWaiting(podGroups), ({ pod }) => pod.shape.id);
  let owed = layout.map((debt) => ({ ...debt }));
  // Spreads and affinities may only accept a pod once others are placed.
  for (let before = -1; before < placements.placed.size && owed.length > 0; ) {
    before = placements.placed.size;
    for (const debt of owed) {
      for (const podGroup of byShape.get(debt.shape) ?? [])
        debt.count -= placements.placeOn(podGroup, debt.simNode, debt.count);
      if (placements.view.meter.due(2)) yield;
    }
    owed = owed.filter(
      ({ shape, count }) => count > 0 && byShape.get(shape)?.some(({ waiting }) => waiting.length > 0),
    );
  }
}

/** How long after one of a batch's nodes came up its displaced pods wait for the rest of the batch. */
const BATCH_MS = 90_000;

/**
 * The scheduler fills each new node with other pods than it was packed for. While the rest of the batch is coming
 * up, the pods that it displaced may yet fit there. Takes those pods out of their kinds, and returns them.
 */
export function awaitRestOfBatch({ view }: Placements, podGroups: readonly PodEquivalenceGroup[]): Pod[] {
  const held: Pod[] = [];
  const orders = view.memory.orders.filter(({ purpose }) => purpose === "pending-pods");
  for (const [createdAt, batch] of groupBy(orders, (order) => order.createdAt)) {
    const nodes = batch.flatMap((order) => order.nodes);
    const settled = nodes.filter(({ settledAt }) => settledAt !== undefined);
    if (
      settled.length === nodes.length ||
      !settled.some(({ settledAt = 0 }) => !view.time.hasReached(settledAt + BATCH_MS))
    )
      continue;
    const covered = new Map<string, number>();
    for (const [shape, count] of settled.flatMap(({ shapes }) => shapes)) bump(covered, shape, count);
    for (const {
      pod: { shape },
      waiting,
    } of stillWaiting(podGroups)) {
      const kept = waiting.filter((pod) => {
        if (pod.createdAt > createdAt || !covered.has(shape.id)) return true;
        bump(covered, shape.id, -1);
        held.push(pod);
        return false;
      });
      waiting.length = 0;
      for (const pod of kept) waiting.push(pod);
    }
  }
  return held;
}
