import { needsRoom } from "../model/pod.ts";
import { virtualPodsOn } from "../scheduler/simulated-node.ts";
import { isClosed } from "./usage-tracker.ts";

// Room that exists is not room that the scheduler will find: it spreads pods, and may leave a large one no gap.

import type { Pod } from "../model/pod.ts";
import { isTiedToHost } from "../scale-up/pod-groups.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import { schedulersPick } from "../scheduler/scoring.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { inEvictionOrder } from "./eviction-rules.ts";
import { closeNode } from "./usage-tracker.ts";

export interface DrainRules {
  /** Pods of a lower priority need no room. */
  readonly cutoff: number;
  surges(pod: Pod): boolean;
}

/** A StatefulSet makes a pod's successor only once the pod has gone. */
const returnsLater = ({ deletionAt, evictionTraits: { owner } }: Pod): boolean =>
  deletionAt !== undefined && owner?.kind === "StatefulSet";

const isAlone = ({ topology }: Sandbox, { shape }: Pod, leaving: SimulatedNode): boolean =>
  isTiedToHost(shape) &&
  [...topology.tally(shape.affinity, true).byNode.keys()].every((simNode) => simNode === leaving);

/** The scheduler does not know of virtual pods, and puts real ones in their room. Returns where each was. */
function liftVirtual(sandbox: Sandbox, simNodes: readonly SimulatedNode[]): Map<Pod, SimulatedNode> {
  const lifted = new Map<Pod, SimulatedNode>();
  for (const simNode of simNodes) {
    for (const pod of virtualPodsOn(simNode)) {
      sandbox.remove(pod, simNode);
      lifted.set(pod, simNode);
    }
  }
  return lifted;
}

/** Puts each virtual pod where it was, or else on the first node that takes it. Returns those that find none. */
function putBack(
  sandbox: Sandbox,
  lifted: ReadonlyMap<Pod, SimulatedNode>,
  destinations: readonly SimulatedNode[],
): Pod[] {
  const place = (pod: Pod, simNodes: readonly SimulatedNode[]) => {
    const filter = sandbox.filter(pod);
    const found = simNodes.find((simNode) => filter.accepts(simNode) && !isClosed(simNode));
    if (found) sandbox.add(pod, found);
    return found;
  };
  const displaced = [...lifted].filter(([pod, simNode]) => !place(pod, [simNode])).map(([pod]) => pod);
  return inEvictionOrder(displaced).filter((pod) => !place(pod, destinations));
}

/**
 * Plays the node's drain as the scheduler would, in the sandbox. Returns the pods that would be left pending. A pod
 * that `surges` is still there when its successor is placed. Virtual pods that lose their room are returned last.
 */
export function simulateDrain(
  sandbox: Sandbox,
  simNode: SimulatedNode,
  destinations: readonly SimulatedNode[],
  avoided: ReadonlySet<SimulatedNode>,
  { cutoff, surges }: DrainRules,
): Pod[] {
  const evicted = simNode.load.pods.filter(
    (pod) => (needsRoom(pod) || returnsLater(pod)) && pod.shape.priority >= cutoff && !simNode.removed?.has(pod),
  );
  closeNode(sandbox, simNode);
  const lifted = sandbox.holdsRoom ? liftVirtual(sandbox, [simNode, ...destinations]) : undefined;
  // Only a pod's terms can make its predecessor stand in its way.
  const lingering = new Set(sandbox.labelsMatter ? evicted.filter(surges) : []);
  for (const pod of evicted) if (!lingering.has(pod)) sandbox.remove(pod, simNode);
  const isStranded = (pod: Pod) => {
    // The first of a set that is tied to itself may go anywhere, but not while its old peers are terminating.
    if (isAlone(sandbox, pod, simNode)) return true;
    const pick = schedulersPick(sandbox, pod, destinations, avoided);
    if (pick) sandbox.add(pod, pick);
    return !pick;
  };
  // A pod that depends on others gets a second turn after them.
  const stranded = inEvictionOrder(evicted.map(sandbox.successors.of)).filter(isStranded).filter(isStranded);
  for (const pod of lingering) sandbox.remove(pod, simNode);
  return lifted ? [...stranded, ...putBack(sandbox, lifted, destinations)] : stranded;
}
