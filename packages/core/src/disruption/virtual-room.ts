import type { Pod } from "../model/pod.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { virtualPodsOn } from "../scheduler/simulated-node.ts";
import { inEvictionOrder } from "./eviction-rules.ts";
import { isClosed } from "./usage-tracker.ts";

/** The scheduler does not know of virtual pods, and puts real ones in their room. Returns where each was. */
export function liftVirtual(sandbox: Sandbox, simNodes: readonly SimulatedNode[]): Map<Pod, SimulatedNode> {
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
export function putBack(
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
