import type { ClusterState } from "../cluster/state.ts";
import { compareText } from "../collections.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { untolerated } from "../model/taints.ts";
import { wantsNode } from "../predicates/node-affinity.ts";

/** The pods that DaemonSets would put on the node. */
export function daemonsFor(state: ClusterState, node: Node): Pod[] {
  return [...state.daemonSets.values()]
    .filter(
      ({ shape, deletionAt }) =>
        deletionAt === undefined && wantsNode(shape, node) && !untolerated(node.taints, shape.tolerations),
    )
    .sort((a, b) => compareText(a.key, b.key));
}
