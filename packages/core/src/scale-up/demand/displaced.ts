import type { ClusterView } from "../../groups/view.ts";
import type { Pod } from "../../model/pod.ts";
import { needsRoom } from "../../model/pod.ts";
import type { Demand } from "./demand.ts";
import { leftAlone } from "./pending.ts";

/** The successors of the pods whose machine is being terminated under them, or soon will be. */
export function displacedDemand(view: ClusterView): Demand {
  const { sandbox, notices } = view;
  const pods: Pod[] = [];
  for (const { node, status } of view.managedNodes.values()) {
    const simNode = (status === "leaving" || notices.has(node.name)) && sandbox.node(node.name);
    if (!simNode) continue;
    for (const pod of simNode.load.pods) {
      if (!needsRoom(pod) || !pod.evictionTraits.owner || leftAlone(pod, view)) continue;
      sandbox.remove(pod, simNode);
      pods.push(sandbox.successors.of(pod));
    }
  }
  return { pods };
}
