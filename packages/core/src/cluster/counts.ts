// Counts of pods by topology domain, which a placement updates so that no filter has to scan.
import { bump, entry } from "../collections.ts";
import { labelOf } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import type { Slot } from "./slot.ts";

/** The values of one topology key over the nodes that a spread takes into account. */
export class Domains {
  /** The number of such nodes, by value. */
  readonly nodes = new Map<string, number>();
  readonly spreads: SpreadCounts[] = [];
  /** By slot index; `undefined` for a node that is left out. */
  readonly valueAt: (string | undefined)[] = [];
  private readonly domainOf: (node: Node) => string | undefined;

  constructor(domainOf: (node: Node) => string | undefined) {
    this.domainOf = domainOf;
  }

  /** Call it when a node comes, changes or goes. */
  update(slot: Slot, exists: boolean): void {
    const before = this.valueAt[slot.index];
    const after = exists ? this.domainOf(slot.node) : undefined;
    if (before === after) return;
    for (const spread of this.spreads) spread.add(slot, -spread.tally.on(slot));
    if (before !== undefined) bump(this.nodes, before, -1);
    if (after !== undefined) bump(this.nodes, after);
    this.valueAt[slot.index] = after;
    for (const spread of this.spreads) spread.add(slot, spread.tally.on(slot));
  }
}

export class SpreadCounts {
  readonly tally: Tally;
  readonly domains: Domains;
  readonly byValue = new Map<string, number>();
  /** The number of domains, by their count of pods. */
  private readonly histogram = new Map<number, number>();

  constructor(tally: Tally, domains: Domains) {
    this.tally = tally;
    this.domains = domains;
  }

  add(slot: Slot, by: number): void {
    const value = this.domains.valueAt[slot.index];
    if (value === undefined || by === 0) return;
    const count = bump(this.byValue, value, by);
    if (count !== by) bump(this.histogram, count - by, -1);
    if (count !== 0) bump(this.histogram, count);
  }

  /** The count of the emptiest domain; zero while there are fewer domains than `minDomains`. */
  minimum(minDomains: number): number {
    const domains = this.domains.nodes.size;
    if (domains < Math.max(1, minDomains) || this.byValue.size < domains) return 0;
    let lowest = Infinity;
    for (const count of this.histogram.keys()) if (count < lowest) lowest = count;
    return lowest;
  }
}

/** Counts one set of pods by node, and by domain for each topology that is asked about. */
export class Tally {
  /** Unique in its sandbox. */
  readonly id: number;
  readonly bySlot = new Map<Slot, number>();
  private readonly byKey = new Map<string, Map<string, number>>();
  private readonly bySpread = new Map<Domains, SpreadCounts>();

  constructor(id: number) {
    this.id = id;
  }

  on(slot: Slot): number {
    return this.bySlot.get(slot) ?? 0;
  }

  add(slot: Slot, by: number): void {
    bump(this.bySlot, slot, by);
    for (const [key, counts] of this.byKey) count(counts, key, slot, by);
    for (const spread of this.bySpread.values()) spread.add(slot, by);
  }

  /** Live counts by the value of a node label. Values without pods are absent. */
  by(topologyKey: string): ReadonlyMap<string, number> {
    return entry(this.byKey, topologyKey, () => {
      const counts = new Map<string, number>();
      for (const [slot, pods] of this.bySlot) count(counts, topologyKey, slot, pods);
      return counts;
    });
  }

  over(domains: Domains): SpreadCounts {
    return entry(this.bySpread, domains, () => {
      const spread = new SpreadCounts(this, domains);
      for (const [slot, pods] of this.bySlot) spread.add(slot, pods);
      domains.spreads.push(spread);
      return spread;
    });
  }
}

function count(counts: Map<string, number>, key: string, slot: Slot, by: number): void {
  const value = labelOf(slot.node.labels, key);
  if (value !== undefined) bump(counts, value, by);
}
