import { labelOf } from "../../model/labels.ts";
import { describeSelector, matches } from "../../model/selector.ts";
import type { PodTerm } from "../../model/shape.ts";
import { compareText } from "../../util/collections.ts";
import type { SimulatedNode } from "../simulated-node.ts";
import type { Repeller } from "../topology.ts";
import type { Check, Prepare } from "./check.ts";

function occupied(counts: ReadonlyMap<string, number>, { topologyKey }: PodTerm, { node }: SimulatedNode): boolean {
  const value = labelOf(node.labels, topologyKey);
  return value !== undefined && counts.has(value);
}

/**
 * The scheduler also tries the incoming pod's namespace selector on no labels at all, so one that only excludes
 * (`NotIn`, `DoesNotExist`) takes in every namespace. The terms of pods that already run get no such treatment.
 */
const asIncoming = (term: PodTerm): PodTerm =>
  term.namespaceSelector?.length && matches(term.namespaceSelector, {}) ? { ...term, namespaceSelector: [] } : term;

/** A pod counts only if it matches all the terms. The first pod of a set that is tied to itself may go anywhere. */
export const podAffinity: Prepare = ({ shape, labelSet }, { topology }) => {
  if (shape.affinity.length === 0) return [];
  const affinity = shape.affinity.map(asIncoming);
  const tally = topology.tally(affinity, true);
  const matchesItself = affinity.every((term) => topology.picks(term, labelSet));
  const isFirst = () => matchesItself && affinity.every(({ topologyKey }) => tally.by(topologyKey).size === 0);
  return affinity.map((term): Check => {
    const counts = tally.by(term.topologyKey);
    return {
      mayClear: true,
      passes: (simNode) =>
        occupied(counts, term, simNode) || (labelOf(simNode.node.labels, term.topologyKey) !== undefined && isFirst()),
      explain() {
        const wanted = describeSelector(term.selector);
        const message = `the pod must share its ${term.topologyKey} with a pod that has ${wanted}, and none is there`;
        return { code: "pod-affinity", subject: term.topologyKey, wanted, found: "no such pod", message };
      },
    };
  });
};

export const podAntiAffinity: Prepare = ({ shape }, { topology }) => {
  // Makes the terms known before any such pod is placed, so that the pods which they repel can be told apart.
  topology.repellersOf(shape);
  return shape.antiAffinity.map((term): Check => {
    const counts = topology.tally([asIncoming(term)], true).by(term.topologyKey);
    return {
      passes: (simNode) => !occupied(counts, term, simNode),
      explain() {
        const found = describeSelector(term.selector);
        const message = `the pod must not share its ${term.topologyKey} with a pod that has ${found}, and one is there`;
        return { code: "pod-anti-affinity", subject: term.topologyKey, wanted: "no such pod", found, message };
      },
    };
  });
};

export const existingAntiAffinity: Prepare = ({ labelSet }, { topology, labelsMatter }) => {
  if (!labelsMatter) return [];
  const { repelledBy } = topology.profile(labelSet);
  const repels = ({ term, holders }: Repeller, simNode: SimulatedNode) =>
    occupied(holders.by(term.topologyKey), term, simNode);
  return [
    {
      passes: (simNode) => repelledBy.length === 0 || !repelledBy.some((repeller) => repels(repeller, simNode)),
      explain(simNode) {
        const [[subject, found] = ["", ""]] = repelledBy
          .filter((repeller) => repels(repeller, simNode))
          .map(({ term }) => [term.topologyKey, describeSelector(term.selector)])
          .sort((a, b) => compareText(a.join(), b.join()));
        const message = `a pod in the same ${subject} keeps away pods that have ${found}`;
        return { code: "existing-anti-affinity", subject, found, message };
      },
    },
  ];
};
