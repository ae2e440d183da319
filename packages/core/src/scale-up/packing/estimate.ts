// Rough packing by size, to compare offerings. What is really placed goes through the filters.

import type { ClusterView } from "../../groups/view.ts";
import { HOSTNAME } from "../../model/labels.ts";
import { addInto, timesFitting, type Vector } from "../../model/resources.ts";
import type { PodEquivalenceGroup } from "../pod-groups.ts";

export interface Batch {
  readonly podGroup: PodEquivalenceGroup;
  count: number;
  /** The most of them that one node can take. */
  readonly most: number;
}

export function mostPerNode(
  { sandbox, state }: ClusterView,
  { pod: { shape, labelSet }, waiting, offerings }: PodEquivalenceGroup,
): number {
  const { topology } = sandbox;
  if (shape.ports.length > 0 || shape.antiAffinity.some((term) => topology.picks(term, labelSet))) return 1;
  let most = Infinity;
  for (const spread of shape.spreads.filter((each) => topology.picks(each, labelSet))) {
    const domains = new Set(offerings.map(({ template }) => template.labels[spread.topologyKey])).size;
    // Nodes that are full hold a host spread's minimum at zero.
    if (spread.topologyKey === HOSTNAME && state.nodes.size > 0) most = Math.min(most, spread.maxSkew);
    else most = Math.min(most, Math.ceil(waiting.length / Math.max(1, domains)));
  }
  return Math.max(1, most);
}

/** How many of each batch, taken in order, one node with this room would hold. */
export function fillEstimate(room: Readonly<Vector>, batches: readonly Batch[]): [Batch, number][] {
  const free = [...room];
  const taken: [Batch, number][] = [];
  for (const batch of batches) {
    const { need } = batch.podGroup.filter;
    const count = Math.min(batch.count, batch.most, timesFitting(need, free));
    if (count === 0) continue;
    addInto(free, need, -count);
    taken.push([batch, count]);
  }
  return taken;
}
