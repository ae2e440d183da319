import type { LabelSet, Labels } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import type { Selector } from "../model/selector.ts";
import type { PodQuery } from "../model/shape.ts";
import { addTo, entry, removeFrom, sum } from "../util/collections.ts";

/** The indexes take a pod's namespace for one more label. No real label has this key. */
const NAMESPACE = " namespace";

/** A selector for the indexes that says in which namespaces the query looks, if it names them all. */
export const scoped = ({ selector, namespaces, namespaceSelector }: PodQuery): Selector | undefined =>
  selector && !namespaceSelector ? [...selector, { key: NAMESPACE, operator: "In", values: namespaces }] : selector;

const keysOf = ({ labels, namespace }: Pick<LabelSet, "labels"> & { namespace?: string }): string[] => [
  ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
  `${NAMESPACE}=${namespace}`,
];

/** Label sets by label, so that a selector looks only at those that could match. */
export class LabelIndex {
  private readonly all = new Set<LabelSet>();
  private readonly byLabel = new Map<string, Set<LabelSet>>();

  add(labelSet: LabelSet): void {
    this.all.add(labelSet);
    for (const key of keysOf(labelSet)) addTo(this.byLabel, key, labelSet);
  }

  remove(labelSet: LabelSet): void {
    this.all.delete(labelSet);
    for (const key of keysOf(labelSet)) removeFrom(this.byLabel, key, labelSet);
  }

  /** A superset of the label sets that match. */
  candidates(query: PodQuery | undefined): LabelSet[] {
    const selector = query && scoped(query);
    if (!selector) return [];
    let best = [this.all];
    for (const { key, operator, values } of selector) {
      if (operator !== "In") continue;
      const sets = [...new Set(values)].flatMap((value) => this.byLabel.get(`${key}=${value}`) ?? []);
      if (sum(sets, (set) => set.size) < sum(best, (set) => set.size)) best = sets;
    }
    return best.flatMap((set) => [...set]);
  }
}

/** Pods by label set, and those label sets by label. */
export class PodsByLabel {
  readonly index = new LabelIndex();
  readonly pods = new Map<LabelSet, Set<Pod>>();

  add(pod: Pod): void {
    if (!this.pods.has(pod.labelSet)) this.index.add(pod.labelSet);
    addTo(this.pods, pod.labelSet, pod);
  }

  remove(pod: Pod): void {
    removeFrom(this.pods, pod.labelSet, pod);
    if (!this.pods.has(pod.labelSet)) this.index.remove(pod.labelSet);
  }
}

/** Things that have a selector, by a label that it requires, so that a pod looks only at those that could match. */
export class SelectorIndex<T> {
  private readonly unindexed: T[] = [];
  private readonly byLabel = new Map<string, T[]>();

  add(selector: Selector | undefined, item: T): void {
    if (!selector) return;
    let best: T[][] | undefined;
    for (const { key, operator, values } of selector) {
      if (operator !== "In") continue;
      const lists = [...new Set(values)].map((value) => entry(this.byLabel, `${key}=${value}`, () => []));
      if (!best || sum(lists, (list) => list.length) < sum(best, (list) => list.length)) best = lists;
    }
    for (const list of best ?? [this.unindexed]) list.push(item);
  }

  /** A superset of the items whose selector matches. */
  candidates(labels: Labels, namespace?: string): T[] {
    let found = this.unindexed;
    if (this.byLabel.size === 0) return found;
    for (const key of keysOf({ labels, namespace })) {
      const more = this.byLabel.get(key);
      if (more) found = found.concat(more);
    }
    return found;
  }
}
