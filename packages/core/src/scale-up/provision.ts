import type { Group, UpcomingNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Pod } from "../model/pod.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, entry } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";
import type { Purchase } from "./builder.ts";
import { type Demand, type Verdict, verdict } from "./demand/demand.ts";
import type { Requested } from "./demand/requested.ts";
import { provideRequested } from "./demand/requested.ts";
import { awaitTerminating, preemptExpendable, reclaimDraining } from "./existing-room.ts";
import { rankOfferings } from "./expanders.ts";
import { considerAll, pack } from "./packing/pack.ts";
import { Placements, stillWaiting } from "./placements.ts";
import { groupPods, type PodEquivalenceGroup } from "./pod-groups.ts";
import { growToMinimum, probe } from "./unprompted.ts";
import {
  addUpcoming,
  awaitRestOfBatch,
  orderedLayout,
  replay,
  type UpcomingRoom,
  unsentNodesIn,
  upcomingRoomOf,
} from "./upcoming-room.ts";

/** Where the demand goes. Disruption methods add their own purchases to `placements`. */
export interface Supply {
  readonly placements: Placements;
  /** The pods that nodes may be bought for; those still waiting got no place. */
  readonly podGroups: readonly PodEquivalenceGroup[];
  /** What to say of every other pending pod. */
  readonly verdicts: ReadonlyMap<Pod, Verdict>;
  /** The groups being probed for the pods that still wait. */
  readonly probes: ReadonlyMap<PodEquivalenceGroup, Group>;
  /** The draining and sealed nodes, by name, that a pod needs back. */
  readonly reclaimed: ReadonlyMap<string, Pod>;
  readonly requested: Requested;
}

/** The nodes that there are. */
export interface Room {
  readonly open: readonly SimulatedNode[];
  /** Those being drained that are put back rather than buy. */
  readonly draining: readonly SimulatedNode[];
  /** Those being drained that are put back only for pods that nothing can be bought for. */
  readonly renewing: readonly SimulatedNode[];
  /** Those left to finish their jobs. They are opened again rather than buy, unless a far cheaper node will do. */
  readonly sealed: readonly SimulatedNode[];
}

/**
 * Nodes that are on their way without an order that we remember were most likely ordered for these very pods, by a
 * plan like this one. So if planning without them asks for no more than them, nothing is missing.
 */
function* isOrderedAlready(
  placements: Placements,
  podGroups: readonly PodEquivalenceGroup[],
  anonymous: readonly UpcomingRoom[],
  served: number,
): Steps<boolean> {
  const credit = new Map<Group, number>();
  for (const { offering } of anonymous) {
    bump(credit, offering.group);
    placements.builder.forget(offering);
  }
  yield* pack(placements, podGroups, "pending-pods");
  const ordered = ({ offering, simNode }: Purchase) =>
    simNode.added.length === offering.daemons.length || bump(credit, offering.group, -1) >= 0;
  return placements.placed.size >= served && placements.builder.purchases.every(ordered);
}

function* buy(
  placements: Placements,
  podGroups: readonly PodEquivalenceGroup[],
  anonymous: readonly UpcomingRoom[],
): Steps {
  const { sandbox } = placements.view;
  const checkpoint = sandbox.checkpoint();
  const withUpcoming = () => {
    for (const room of anonymous) addUpcoming(placements, room);
    return pack(placements, podGroups, "pending-pods");
  };
  yield* withUpcoming();
  if (anonymous.length === 0 || placements.builder.purchases.length === 0) return;
  const served = placements.placed.size;
  sandbox.rollback(checkpoint);
  if (yield* isOrderedAlready(placements, podGroups, anonymous, served)) {
    placements.builder.purchases.length = 0;
    return;
  }
  sandbox.rollback(checkpoint);
  yield* withUpcoming();
}

/** Finds every pod a place: on a ready node, on one that is on its way, or on one bought now. */
export function* provision(
  demands: readonly Demand[],
  view: ClusterView,
  { open, draining, renewing, sealed }: Room,
): Steps<Supply> {
  const placements = new Placements(view, open);
  const verdicts = new Map(demands.flatMap((demand) => [...(demand.verdicts ?? [])]));
  const bystanders = demands.flatMap((demand) => demand.bystanders ?? []);
  const podGroups = yield* groupPods(
    view,
    demands.flatMap(({ pods }) => pods),
  );
  yield* placements.fill(podGroups);
  const preempting = yield* preemptExpendable(placements, podGroups);
  yield* placements.fill(yield* groupPods(view, bystanders));
  const freeing = yield* awaitTerminating(placements, podGroups);
  const reclaimed = reclaimDraining(placements, podGroups, draining);

  if (view.groups.some(({ upcoming }) => upcoming.length > 0)) yield* placements.builder.listOfferings();
  const coming = upcomingRoomOf(placements);
  const simNodes = new Map<SimulatedNode, UpcomingNode>();
  for (const room of coming.filter(({ upcoming }) => !upcoming.anonymous)) {
    simNodes.set(addUpcoming(placements, room), room.upcoming);
    if (view.meter.due()) yield;
  }
  yield* considerAll(placements, podGroups);
  yield* replay(placements, podGroups, orderedLayout(simNodes));
  const booting = verdict("booting", "node-booting", "nodes that were ordered for it are still coming up");
  for (const pod of awaitRestOfBatch(placements, podGroups)) verdicts.set(pod, booting);
  for (const simNode of sealed) {
    const price = view.managedNodes.get(simNode.node.name)?.price ?? 0;
    const dear = podGroups.filter(({ offerings }) =>
      offerings.every((offering) => offering.price > price / 2 || placements.builder.refusal(offering)),
    );
    for (const [name, pod] of reclaimDraining(placements, dear, [simNode])) reclaimed.set(name, pod);
  }
  yield* rankOfferings(view, placements.builder, stillWaiting(podGroups));
  yield* buy(
    placements,
    podGroups,
    coming.filter(({ upcoming }) => upcoming.anonymous),
  );

  const lastResort = [...sealed.filter(({ node }) => !reclaimed.has(node.name)), ...renewing];
  for (const [name, pod] of reclaimDraining(placements, podGroups, lastResort)) reclaimed.set(name, pod);
  const bought = new Set(placements.builder.purchases.map(({ simNode }) => simNode));
  const unsent = unsentNodesIn(view);
  const byNode = new Map<SimulatedNode, Verdict>();
  const verdictOn = (simNode: SimulatedNode): Verdict => {
    const { name } = simNode.node;
    const group = placements.future.get(simNode)?.group.name;
    if (group === undefined)
      return { ...verdict("fits", "room-exists", "an existing node has room for it"), node: name };
    if (bought.has(simNode))
      return { ...verdict("scale-up", "node-ordered", `a new node of ${group} will hold it`), group };
    if (unsent.has(simNodes.get(simNode)?.ordered))
      return {
        ...verdict("waiting", "node-not-ordered", `the order for its node of ${group} is yet to be sent`),
        group,
      };
    return { ...verdict("booting", "node-booting", `a node of ${group} that will hold it is on its way`), group };
  };
  const preempts = verdict("fits", "preempts-expendable", "it can take the place of expendable pods");
  const freed = verdict("waiting", "room-exists", "terminating pods will free room for it before a node could boot");
  for (const [pod, simNode] of placements.placed) {
    if (preempting.has(pod)) verdicts.set(pod, { ...preempts, node: simNode.node.name });
    else if (freeing.has(pod)) verdicts.set(pod, { ...freed, node: simNode.node.name });
    else if (!verdicts.has(pod))
      verdicts.set(
        pod,
        entry(byNode, simNode, () => verdictOn(simNode)),
      );
    if (view.meter.due(2)) yield;
  }
  const probes = yield* probe(placements, podGroups);
  const requested = yield* provideRequested(placements, podGroups, simNodes);
  growToMinimum(placements);
  return { placements, podGroups, verdicts, probes, reclaimed, requested };
}
