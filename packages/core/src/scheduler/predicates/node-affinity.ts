import type { Node } from "../../model/node.ts";
import { matches, matchesAnyTerm } from "../../model/selector.ts";
import type { Constraints } from "../../model/shape.ts";
import { type Prepare, unmet, unmetTerms } from "./check.ts";

export const wantsNode = ({ nodeSelector, nodeAffinity }: Constraints, { labels, name }: Node): boolean =>
  matches(nodeSelector, labels) && (!nodeAffinity || matchesAnyTerm(nodeAffinity, labels, name));

export const nodeAffinity: Prepare = ({ shape }) => {
  if (shape.nodeSelector.length === 0 && !shape.nodeAffinity) return [];
  return [
    {
      nodeOnly: true,
      passes: ({ node }) => wantsNode(shape, node),
      explain: (simNode) =>
        matches(shape.nodeSelector, simNode.node.labels)
          ? unmetTerms("node-affinity", "the pod's node affinity", shape.nodeAffinity ?? [], simNode)
          : unmet("node-selector", "the pod's node selector", shape.nodeSelector, simNode),
    },
  ];
};
