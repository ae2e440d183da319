import { needsRoom } from "../model/pod.ts";
import { liftVirtual, putBack } from "./virtual-room.ts";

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
