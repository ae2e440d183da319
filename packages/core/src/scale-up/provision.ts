import type { Group, UpcomingNode } from "../groups/group.ts";
import { noteWrongGuesses } from "../groups/rejected-shapes.ts";
import type { Pod } from "../model/pod.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, entry } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";
import { triage, type Verdict, verdict } from "./demand/pending.ts";
import { awaitTerminating, preemptExpendable, reclaimDraining } from "./existing-room.ts";
import { rankOfferings } from "./expanders.ts";
import { considerAll, pack } from "./packing/pack.ts";
import { type Placements, stillWaiting } from "./placements.ts";
import { groupPods, type PodEquivalenceGroup } from "./pod-groups.ts";
import { type Arrival, addArrival, arrivalsOf, holdDisplaced, replayOrders } from "./upcoming-room.ts";

export interface Served {
  /** The kinds of pending pod; those still waiting got no node. */
  readonly podGroups: readonly PodEquivalenceGroup[];
  /** For every other pending pod. */
  readonly verdicts: Map<Pod, Verdict>;
}

/**
 * Nodes that are on their way without an order that we remember were most likely ordered for these very pods, by a
 * plan like this one. So if planning without them asks for no more than them, nothing is missing.
 */
function* isOrderedAlready(
  placements: Placements,
  podGroups: readonly PodEquivalenceGroup[],
  anonymous: readonly Arrival[],
  served: number,
): Steps<boolean> {
  const credit = new Map<Group, number>();
  for (const { offering } of anonymous) {
    bump(credit, offering.group);
    placements.builder.forget(offering);
  }
  yield* pack(placements, podGroups, "pending-pods");
  const ordered = ({ offering, simNode }: Placements["builder"]["purchases"][number]) =>
    simNode.added.length === offering.daemons.length || bump(credit, offering.group, -1) >= 0;
  return placements.placed.size >= served && placements.builder.purchases.every(ordered);
}

function* buy(placements: Placements, podGroups: readonly PodEquivalenceGroup[], anonymous: readonly Arrival[]): Steps {
  const { sandbox } = placements.view;
  const checkpoint = sandbox.checkpoint();
  const withArrivals = () => {
    for (const arrival of anonymous) addArrival(placements, arrival);
    return pack(placements, podGroups, "pending-pods");
  };
  yield* withArrivals();
  if (anonymous.length === 0 || placements.builder.purchases.length === 0) return;
  const served = placements.placed.size;
  sandbox.rollback(checkpoint);
  if (yield* isOrderedAlready(placements, podGroups, anonymous, served)) {
    placements.builder.purchases.length = 0;
    return;
  }
  sandbox.rollback(checkpoint);
  yield* withArrivals();
}

/** Finds every pending pod a place: on a ready node, on one that is on its way, or on one bought now. */
export function* servePending(placements: Placements): Steps<Served> {
  const { view } = placements;
  const { demand, bystanders, verdicts } = yield* triage(view);
  const podGroups = yield* groupPods(view, demand);
  noteWrongGuesses(view, podGroups);
  yield* placements.fill(podGroups);
  const preempting = yield* preemptExpendable(placements, podGroups);
  yield* placements.fill(yield* groupPods(view, bystanders));
  const freeing = yield* awaitTerminating(placements, podGroups);
  reclaimDraining(placements, podGroups);

  const arrivals = arrivalsOf(placements);
  const simNodes = new Map<SimulatedNode, UpcomingNode>();
  for (const arrival of arrivals.filter(({ upcoming }) => !upcoming.anonymous)) {
    simNodes.set(addArrival(placements, arrival), arrival.upcoming);
    if (view.meter.due()) yield;
  }
  yield* considerAll(placements, podGroups);
  yield* replayOrders(placements, podGroups, simNodes);
  const booting = verdict("booting", "node-booting", "nodes that were ordered for it are still coming up");
  for (const pod of holdDisplaced(placements, podGroups)) verdicts.set(pod, booting);
  yield* rankOfferings(view, placements.builder, stillWaiting(podGroups));
  yield* buy(
    placements,
    podGroups,
    arrivals.filter(({ upcoming }) => upcoming.anonymous),
  );

  const bought = new Set(placements.builder.purchases.map(({ simNode }) => simNode));
  const byNode = new Map<SimulatedNode, Verdict>();
  const verdictOn = (simNode: SimulatedNode): Verdict => {
    const { name } = simNode.node;
    const group = placements.future.get(simNode)?.group.name;
    if (group === undefined)
      return { ...verdict("fits", "room-exists", "an existing node has room for it"), node: name };
    if (bought.has(simNode))
      return { ...verdict("scale-up", "node-ordered", `a new node of ${group} will hold it`), group };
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
  return { podGroups, verdicts };
}
