import type { ClusterView } from "../../groups/view.ts";
import type { Pod } from "../../model/pod.ts";
import { needsRoom } from "../../model/pod.ts";
import type { Demand } from "./demand.ts";
import { leftAlone } from "./pending.ts";

/** The successors of the pods whose machine is being terminated under them, or soon will be. */
export function displacedDemand(view: ClusterView): Demand {
  const { sandbox, state, notices, managedNodes, memory } = view;
  const doomed = new Set(notices.keys());
  for (const { node, status } of managedNodes.values()) if (status === "leaving") doomed.add(node.name);
  // A view that lags still shows pods on a node that we have emptied and ended, and not the room that they took.
  for (const { name, uid } of memory.commands
    .filter(({ steps }) => steps[0] === "await-deletion")
    .flatMap(({ nodes }) => nodes))
    if (!managedNodes.has(name) && state.nodes.get(name)?.uid === uid) doomed.add(name);
  const pods: Pod[] = [];
  for (const simNode of [...doomed].flatMap((name) => sandbox.node(name) ?? [])) {
    for (const pod of simNode.load.pods) {
      if (!needsRoom(pod) || !pod.evictionTraits.owner || leftAlone(pod, view)) continue;
      sandbox.remove(pod, simNode);
      pods.push(sandbox.successors.of(pod));
    }
  }
  return { pods };
}
