import type { ClusterView } from "../../groups/view.ts";
import { isWorkload, type Pod } from "../../model/pod.ts";
import type { Demand } from "./demand.ts";
import { leftAlone } from "./pending.ts";

/** The successors of the pods whose machine is being terminated under them. They will soon be pending. */
export function displacedDemand(view: ClusterView): Demand {
  const { sandbox } = view;
  const pods: Pod[] = [];
  for (const { node, status } of view.managedNodes.values()) {
    const simNode = status === "leaving" && sandbox.node(node.name);
    if (!simNode) continue;
    for (const pod of simNode.load.pods) {
      if (!isWorkload(pod) || !pod.evictionTraits.owner || leftAlone(pod, view)) continue;
      sandbox.remove(pod, simNode);
      pods.push(sandbox.successors.of(pod));
    }
  }
  return { pods };
}
