import type { LabelSet, Labels } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import type { Selector } from "../model/selector.ts";
import { addTo, entry, removeFrom, sum } from "../util/collections.ts";

/** Label sets by label, so that a selector looks only at those that could match. */
export class LabelIndex {
  private readonly all = new Set<LabelSet>();
  private readonly byLabel = new Map<string, Set<LabelSet>>();

  add(labelSet: LabelSet): void {
    this.all.add(labelSet);
    for (const key in labelSet.labels) addTo(this.byLabel, `${key}=${labelSet.labels[key]}`, labelSet);
  }

  remove(labelSet: LabelSet): void {
    this.all.delete(labelSet);
    for (const key in labelSet.labels) removeFrom(this.byLabel, `${key}=${labelSet.labels[key]}`, labelSet);
  }

  /** A superset of the label sets that match. */
  candidates(selector: Selector | undefined): LabelSet[] {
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
  candidates(labels: Labels): T[] {
    let found = this.unindexed;
    if (this.byLabel.size === 0) return found;
    for (const key in labels) {
      const more = this.byLabel.get(`${key}=${labels[key]}`);
      if (more) found = found.concat(more);
    }
    return found;
  }
}
