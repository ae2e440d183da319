import type { Taint } from "@bellows/core";
import type { LabelSelector, Labels, Node, NodeTerm, PodSpec, Requirement, Toleration } from "./objects.ts";

function meets({ key, operator, values = [] }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator === "Gt") return Number(value) > Number(values[0]);
  if (operator === "Lt") return Number(value) < Number(values[0]);
  return operator === "Exists";
}

/** An absent selector selects nothing, an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  if (!selector) return false;
  for (const key in selector.matchLabels) if (labels[key] !== selector.matchLabels[key]) return false;
  return selector.matchExpressions?.every((requirement) => meets(requirement, labels)) ?? true;
}

/** An empty term matches no node. */
export function termMatches({ matchExpressions = [], matchFields = [] }: NodeTerm, { metadata }: Node): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => meets(requirement, metadata.labels ?? {})) &&
    matchFields.every((requirement) => meets(requirement, { "metadata.name": metadata.name }))
  );
}

/** Whether the pod's node selector and required node affinity allow the node. */
export function wantsNode(spec: PodSpec, node: Node): boolean {
  if (spec.nodeSelector && !selects({ matchLabels: spec.nodeSelector }, node.metadata.labels)) return false;
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return required?.nodeSelectorTerms.some((term) => termMatches(term, node)) ?? true;
}

export const tolerationOf = (spec: PodSpec, taint: Taint): Toleration | undefined =>
  spec.tolerations?.find(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || (value ?? "") === (taint.value ?? "")),
  );
