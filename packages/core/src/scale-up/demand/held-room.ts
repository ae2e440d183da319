// Finds room for virtual pods in what the real pods have left.

import type { GroupRefusal } from "../../api/reasons.ts";
import { type PodSet, podsIn } from "../../cluster/virtual-pods.ts";
import type { Group, UpcomingNode } from "../../groups/group.ts";
import type { Offering } from "../../groups/offering.ts";
import type { ClusterView } from "../../groups/view.ts";
import type { Order, OrderedNode } from "../../memory/group-records.ts";
import type { PlannerMemory } from "../../memory/memory.ts";
import { type SimulatedNode, virtualPodsOn } from "../../scheduler/simulated-node.ts";
import type { Immutable } from "../../util/immutable.ts";
import type { Steps } from "../../util/steps.ts";
import { awaitTerminating, preemptExpendable } from "../existing-room.ts";
import { rankOfferings } from "../expanders.ts";
import { explain } from "../explain.ts";
import { shapesOf } from "../orders.ts";
import { considerAll, pack } from "../packing/pack.ts";
import { type Allowed, type Placements, stillWaiting } from "../placements.ts";
import { groupPods, type PodEquivalenceGroup } from "../pod-groups.ts";
import { type Layout, replay } from "../upcoming-room.ts";
import { unmodelled } from "./pending.ts";

export interface Limits {
  readonly purpose: "headroom" | "gang";
  /** The nodes that may be counted on, and the kinds of node that may be bought. */
  readonly allowed: Allowed;
  readonly mayBuy: (offering: Offering) => boolean;
}

export interface Shortfall {
  readonly message: string;
  readonly groups?: GroupRefusal[];
}

/** The simulated node that each ordered node has become, or stands for while it is on its way. */
export function orderedNodesOf(view: ClusterView, upcoming: ReadonlyMap<SimulatedNode, UpcomingNode>): OrderedNodes {
  const coming = new Map([...upcoming].map(([simNode, { ordered }]) => [ordered, simNode]));
  return view.groups.flatMap((group) => {
    if (group.orders.length === 0) return [];
    const names = new Map(group.managedNodes.map(({ instance, node }) => [instance.id, node.name]));
    return group.orders.flatMap((order) =>
      order.nodes.flatMap((node) => {
        const simNode = coming.get(node) ?? view.sandbox.node(names.get(node.instance ?? ""));
        return simNode ? { group, order, node, simNode } : [];
      }),
    );
  });
}

export type OrderedNodes = readonly {
  readonly group: Group;
  readonly order: Immutable<Order>;
  readonly node: Immutable<OrderedNode>;
  readonly simNode: SimulatedNode;
}[];

/** Where virtual pods were in the last plan, or else were meant to be by the order that brought the node. */
export function earlierLayout({ sandbox, memory }: ClusterView, orderedNodes: OrderedNodes): Layout {
  const held = (memory.heldRoom ?? []).flatMap(([name, shape, count]) => {
    const simNode = sandbox.node(name);
    return simNode ? { simNode, shape, count } : [];
  });
  const known = new Set(held.map(({ simNode }) => simNode));
  const ordered = orderedNodes.flatMap(({ node, simNode }) =>
    known.has(simNode) ? [] : node.shapes.map(([shape, count]) => ({ simNode, shape, count })),
  );
  return [...held, ...ordered];
}

export const heldRoomOf = ({ sandbox }: ClusterView): PlannerMemory["heldRoom"] =>
  sandbox.nodes
    .filter((simNode) => sandbox.node(simNode.node.name))
    .flatMap((simNode) => shapesOf(virtualPodsOn(simNode)).map((each) => [simNode.node.name, ...each] as const));

/** Why Bellows cannot tell where such pods could run. */
export const unmodelledIn = (view: ClusterView, sets: readonly PodSet[]): string | undefined =>
  sets.map(({ pod }) => unmodelled(pod, view)).find(Boolean)?.reason.message;

/** Places as many of the pods as it can. Those of the returned groups that still wait got no room. */
export function* holdRoom(
  placements: Placements,
  sets: readonly PodSet[],
  earlier: Layout,
  { purpose, allowed, mayBuy }: Limits,
): Steps<PodEquivalenceGroup[]> {
  const { view, room, future, builder } = placements;
  const podGroups = yield* groupPods(view, podsIn(sets));
  const usable = earlier.filter(({ simNode }) => room.has(simNode) && allowed(simNode));
  yield* replay(
    placements,
    podGroups,
    usable.filter(({ simNode }) => !future.has(simNode)),
  );
  yield* placements.fill(podGroups, (simNode) => !future.has(simNode) && allowed(simNode));
  yield* preemptExpendable(placements, podGroups, allowed);
  yield* replay(
    placements,
    podGroups,
    usable.filter(({ simNode }) => future.has(simNode)),
  );
  // A gang is admitted as soon as it is told that its room is there.
  if (purpose === "headroom") yield* awaitTerminating(placements, podGroups, allowed);
  if (stillWaiting(podGroups).length === 0) return podGroups;
  yield* considerAll(placements, podGroups);
  for (const podGroup of podGroups) podGroup.offerings = podGroup.offerings.filter(mayBuy);
  yield* rankOfferings(view, builder, stillWaiting(podGroups));
  yield* pack(placements, podGroups, purpose, allowed);
  return podGroups;
}

/** Why some of the pods got no room, if so. */
export function shortfallOf(placements: Placements, podGroups: readonly PodEquivalenceGroup[]): Shortfall | undefined {
  const [short] = stillWaiting(podGroups);
  const verdict = short && explain(placements, short).verdict;
  return verdict && { message: verdict.reason.message, groups: verdict.groups };
}
