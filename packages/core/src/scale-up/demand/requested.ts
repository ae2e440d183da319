// Demand that no pod has made yet: gangs, and then headroom. It gets what the real pods have left.

import type { GangStatus, HeadroomStatus } from "../../api/demand.ts";
import type { Group, UpcomingNode } from "../../groups/group.ts";
import { type GangRecord, orderKeysOf } from "../../memory/gangs.ts";
import type { PlannerMemory } from "../../memory/memory.ts";
import { isWorkload } from "../../model/pod.ts";
import type { SimulatedNode } from "../../scheduler/simulated-node.ts";
import { addTo } from "../../util/collections.ts";
import type { Steps } from "../../util/steps.ts";
import { type Placements, stillWaiting } from "../placements.ts";
import type { PodEquivalenceGroup } from "../pod-groups.ts";
import { type FollowedGang, followGangs } from "./gang-records.ts";
import { provideGangs } from "./gangs.ts";
import { provideHeadroom } from "./headroom.ts";
import { earlierLayout, heldRoomOf, type OrderedNodes, orderedNodesOf } from "./held-room.ts";

export interface Requested {
  readonly headroom: readonly HeadroomStatus[];
  readonly gangs: ReadonlyMap<FollowedGang, GangStatus>;
  /** The ids of the instances that were ordered for a gang in vain, and that no real pod is waiting for. */
  readonly givenBack: ReadonlyMap<Group, ReadonlySet<string>>;
  readonly heldRoom: PlannerMemory["heldRoom"];
}

type Upcoming = ReadonlyMap<SimulatedNode, UpcomingNode>;

/** The nodes, there or on their way, of the gangs' orders that no record names any more. */
function abandonedIn(ordered: OrderedNodes, records: readonly GangRecord[]): OrderedNodes {
  const wanted = orderKeysOf(records);
  return ordered.filter(({ order }) => order.demand === "gang" && !wanted.has(order.key));
}

/** `real` are the real pods, which have been provided for. */
export function* provideRequested(
  placements: Placements,
  real: readonly PodEquivalenceGroup[],
  upcoming: Upcoming,
): Steps<Requested> {
  const { view } = placements;
  const followed = followGangs(view);
  const records = followed.map(({ record }) => record);
  const isAsked = view.sandbox.holdsRoom || view.memory.orders.some(({ demand }) => demand === "gang");
  const ordered = isAsked ? orderedNodesOf(view, upcoming) : [];
  const earlier = view.sandbox.holdsRoom ? earlierLayout(view, ordered) : [];
  // Room beside an anchor may be about to be cleared for the real pods that are tied to it.
  const shunned = new Set(
    view.sandbox.holdsRoom ? stillWaiting(real).flatMap((each) => placements.besideAnchor(each)) : [],
  );
  for (const { simNode } of abandonedIn(ordered, records)) shunned.add(simNode);
  const usable = (simNode: SimulatedNode) => !shunned.has(simNode);
  const gangs = yield* provideGangs(placements, followed, earlier, usable);
  // A gang that the cloud then refuses hands back the room that it took from headroom, and what replaced that is waste.
  const tried = orderKeysOf(records);
  const isGangLaunching =
    placements.builder.purchases.some(({ gang }) => gang !== undefined) ||
    view.memory.orders.some(({ key, nodes }) => tried.has(key) && nodes.some(({ listed }) => !listed));
  const headroom = yield* provideHeadroom(placements, real, earlier, usable, isGangLaunching);

  const givenBack = new Map<Group, Set<string>>();
  for (const { simNode, group, node } of abandonedIn(ordered, records))
    if (node.instance !== undefined && !simNode.added.some(isWorkload)) addTo(givenBack, group, node.instance);
  return { headroom, gangs, givenBack, heldRoom: view.sandbox.holdsRoom ? heldRoomOf(view) : undefined };
}
