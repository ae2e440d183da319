import { entry } from "../collections.ts";
import type { LabelSet } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { matches } from "../model/selector.ts";
import type { PodQuery, PodTerm, Shape } from "../model/shape.ts";
import type { Meter } from "../steps.ts";
import { Domains, Tally } from "./counts.ts";
import { LabelIndex, SelectorIndex } from "./label-index.ts";
import type { Slot } from "./slot.ts";
import { type ClusterState, termKey } from "./state.ts";

/** An anti-affinity term with the pods that hold it. */
export interface Repeller {
  readonly term: PodTerm;
  readonly holders: Tally;
}

/** How one label set figures in the topology. The lists grow as the sandbox meets further terms. */
export interface Profile {
  readonly countedIn: Tally[];
  readonly repelledBy: Repeller[];
  /** The nodes that the simulation added such a pod to, and took one from. */
  readonly added: Slot[];
  readonly removed: Slot[];
  /** The nodes that it took such a pod from that was terminating. */
  readonly ended: Slot[];
}

interface Surroundings {
  readonly state: ClusterState;
  readonly meter: Meter;
  readonly slots: readonly Slot[];
  slot(name: string | undefined): Slot | undefined;
}

/** The tallies behind affinity and spread. Each is built when first asked for, from the label index. */
export class Topology {
  private readonly world: Surroundings;
  private readonly profiles = new Map<LabelSet, Profile>();
  private readonly profileIndex = new LabelIndex();
  /** Label sets that join `profileIndex` when a term next needs it. */
  private readonly unindexed: LabelSet[] = [];
  private readonly tallies = new Map<string, Tally>();
  private readonly countingTerminating = new Set<Tally>();
  private readonly tallyIndex = new SelectorIndex<{ queries: readonly PodQuery[]; tally: Tally }>();
  private readonly repellers = new Map<string, Repeller>();
  private readonly termIndex = new SelectorIndex<PodTerm>();
  private readonly repellersByShape = new Map<Shape, Repeller[]>();
  private readonly domainSets = new Map<string, Domains>();
  private nextId = 0;

  constructor(world: Surroundings) {
    this.world = world;
    for (const { term } of world.state.repellers.values()) this.termIndex.add(term.selector, term);
  }

  picks({ selector, namespaces, namespaceSelector }: PodQuery, { namespace, labels }: LabelSet): boolean {
    if (!matches(selector, labels)) return false;
    if (namespaces.includes(namespace)) return true;
    if (!namespaceSelector) return false;
    const stated = this.world.state.plain.Namespace.get(namespace)?.metadata.labels;
    return matches(namespaceSelector, { "kubernetes.io/metadata.name": namespace, ...stated });
  }

  profile(labelSet: LabelSet): Profile {
    return entry(this.profiles, labelSet, () => {
      const countedIn = this.tallyIndex
        .candidates(labelSet.labels)
        .filter(({ queries }) => queries.every((query) => this.picks(query, labelSet)))
        .map(({ tally }) => tally);
      const terms = this.termIndex.candidates(labelSet.labels).filter((term) => this.picks(term, labelSet));
      this.unindexed.push(labelSet);
      return { countedIn, repelledBy: terms.map((term) => this.repeller(term)), added: [], removed: [], ended: [] };
    });
  }

  /** The pods that match all the queries. */
  tally(queries: readonly PodQuery[], countTerminating: boolean): Tally {
    const key = JSON.stringify([countTerminating, queries.map((q) => [q.selector, q.namespaces, q.namespaceSelector])]);
    return entry(this.tallies, key, () => {
      const { state, meter } = this.world;
      const tally = new Tally(this.nextId++);
      if (countTerminating) this.countingTerminating.add(tally);
      const selector = queries[0]?.selector;
      const matching = (index: LabelIndex) =>
        index.candidates(selector).filter((labelSet) => queries.every((query) => this.picks(query, labelSet)));
      const bound = state.byLabel();
      for (const labelSet of matching(bound.index)) {
        for (const pod of bound.pods.get(labelSet) ?? []) {
          const slot = this.world.slot(pod.nodeName);
          if (slot && (countTerminating || pod.deletionAt === undefined)) tally.add(slot, 1);
          meter.spent++;
        }
      }
      for (const labelSet of matching(this.profiled())) {
        const { countedIn, added, removed, ended } = this.profile(labelSet);
        countedIn.push(tally);
        for (const slot of added) tally.add(slot, 1);
        for (const slot of removed) tally.add(slot, -1);
        if (countTerminating) for (const slot of ended) tally.add(slot, -1);
      }
      this.tallyIndex.add(selector, { queries, tally });
      return tally;
    });
  }

  /** The shape's own anti-affinity terms. From now on they repel the pods that they match. */
  repellersOf(shape: Shape): readonly Repeller[] {
    if (shape.antiAffinity.length === 0) return [];
    return entry(this.repellersByShape, shape, () => [
      ...new Set(shape.antiAffinity.map((term) => this.repeller(term))),
    ]);
  }

  /** `key` must name what `domainOf` does. */
  domains(key: string, domainOf: (node: Node) => string | undefined): Domains {
    return entry(this.domainSets, key, () => {
      const domains = new Domains(domainOf);
      for (const slot of this.world.slots) domains.update(slot, true);
      this.world.meter.spent += this.world.slots.length;
      return domains;
    });
  }

  nodeChanged(slot: Slot, exists: boolean): void {
    for (const domains of this.domainSets.values()) domains.update(slot, exists);
  }

  /** A terminating pod is only ever taken off its node, and put back there. */
  podMoved(pod: Pod, slot: Slot, by: 1 | -1): void {
    if (pod.shape.antiAffinity.length > 0) for (const { holders } of this.repellersOf(pod.shape)) holders.add(slot, by);
    const { countedIn, added, removed, ended } = this.profiles.get(pod.labelSet) ?? this.profile(pod.labelSet);
    if (pod.deletionAt !== undefined) {
      if (by === -1) ended.push(slot);
      else ended.splice(ended.lastIndexOf(slot), 1);
      for (const tally of countedIn) if (this.countingTerminating.has(tally)) tally.add(slot, by);
      return;
    }
    // A rollback undoes the latest move, so the lists do not grow with trials.
    const opposite = by === 1 ? removed : added;
    if (opposite.at(-1) === slot) opposite.pop();
    else (by === 1 ? added : removed).push(slot);
    for (const tally of countedIn) tally.add(slot, by);
  }

  private profiled(): LabelIndex {
    for (const labelSet of this.unindexed.splice(0)) this.profileIndex.add(labelSet);
    return this.profileIndex;
  }

  private repeller(term: PodTerm): Repeller {
    const key = termKey(term);
    return entry(this.repellers, key, () => {
      const repeller = { term, holders: new Tally(this.nextId++) };
      const bound = this.world.state.repellers.get(key);
      for (const pod of bound?.pods ?? []) {
        const slot = this.world.slot(pod.nodeName);
        if (slot) repeller.holders.add(slot, 1);
      }
      if (bound) return repeller;
      this.termIndex.add(term.selector, term);
      for (const labelSet of this.profiled().candidates(term.selector)) {
        if (this.picks(term, labelSet)) this.profile(labelSet).repelledBy.push(repeller);
      }
      return repeller;
    });
  }
}
