import { bump, entry } from "../collections.ts";
import type { Extensions, Resources } from "../extensions.ts";
import type { LabelSet } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { addInto, type Columns } from "../model/resources.ts";
import { attaches, type Shape } from "../model/shape.ts";
import type { Taint } from "../ports/cluster.ts";
import { Filter } from "../predicates/filter.ts";
import type { Meter, Steps } from "../steps.ts";
import { type Load, NO_LOAD } from "./load.ts";
import type { Slot } from "./slot.ts";
import type { LiveSnapshot } from "./snapshot.ts";
import type { ClusterState } from "./state.ts";
import { Storage } from "./storage.ts";
import { Topology } from "./topology.ts";

/** A cluster to try placements on. It leaves the state untouched, and any run of changes can be rolled back. */
export class Sandbox {
  readonly state: ClusterState;
  readonly columns: Columns;
  readonly extensions: Extensions;
  readonly meter: Meter;
  readonly slots: Slot[] = [];
  readonly topology: Topology;
  readonly storage: Storage;
  readonly labelsMatter: boolean;
  /** Told whenever a slot's free room changes. */
  watchers: readonly ((slot: Slot) => void)[] = [];
  /** What extensions threw, by extension. */
  readonly faults = new Map<string, unknown>();
  private readonly positions: ReadonlyMap<string | undefined, number>;
  private readonly filters = new Map<Shape, Map<LabelSet, Filter>>();
  private readonly unlabelledFilters = new Map<Shape, Filter>();
  private readonly undo: (() => void)[] = [];

  /** The snapshot must have caught up, and must not change while the sandbox is in use. */
  constructor(snapshot: LiveSnapshot, meter: Meter) {
    this.state = snapshot.state;
    this.positions = snapshot.state.positions();
    this.labelsMatter = snapshot.state.labelsMatter();
    this.columns = snapshot.reader.columns;
    this.extensions = snapshot.extensions;
    this.meter = meter;
    this.topology = new Topology(this);
    this.storage = new Storage(this.state);
  }

  /** Adds the real nodes with their pods, each as `view` presents it. Call it once, first. */
  *populate(view: (node: Node) => Node = (node) => node): Steps {
    for (const node of this.state.sortedNodes()) {
      const load = this.state.load(node.name);
      this.append(view(node), load, undefined);
      if (this.meter.due(10 + load.pods.length)) yield;
    }
  }

  /** A real node's slot. */
  slot(name: string | undefined): Slot | undefined {
    const position = this.positions.get(name);
    return position === undefined ? undefined : this.slots[position];
  }

  filter(pod: Pod): Filter {
    if (!this.labelsMatter)
      return (
        this.unlabelledFilters.get(pod.shape) ?? entry(this.unlabelledFilters, pod.shape, () => new Filter(pod, this))
      );
    const byLabels = entry(this.filters, pod.shape, () => new Map<LabelSet, Filter>());
    return entry(byLabels, pod.labelSet, () => new Filter(pod, this));
  }

  /** A point to roll back to. */
  mark(): number {
    return this.undo.length;
  }

  rollback(mark: number): void {
    while (this.undo.length > mark) this.undo.pop()?.();
  }

  /** Has `undo` run when the sandbox is rolled back past this point. */
  onRollback(undo: () => void): void {
    this.undo.push(undo);
  }

  /** Runs `attempt`, and rolls back whatever it changed. */
  trial<T>(attempt: () => T): T {
    const mark = this.mark();
    const result = attempt();
    this.rollback(mark);
    return result;
  }

  addNode(node: Node, volumeLimits: Resources): Slot {
    const slot = this.append(node, NO_LOAD, volumeLimits);
    this.topology.nodeChanged(slot, true);
    this.undo.push(() => {
      this.topology.nodeChanged(slot, false);
      this.slots.pop();
    });
    return slot;
  }

  setTaints(slot: Slot, taints: readonly Taint[]): void {
    const set = (node: Node) => {
      slot.node = node;
      this.topology.nodeChanged(slot, true);
    };
    const before = slot.node;
    set({ ...before, taints });
    this.undo.push(() => set(before));
  }

  /** Puts a pod on a node, without asking the filters. */
  add(pod: Pod, slot: Slot): void {
    if (pod.shape.claims.length > 0) this.undo.push(this.storage.bind(pod, slot));
    this.move(pod, slot, 1);
    this.undo.push(() => this.move(pod, slot, -1));
  }

  /** Takes a pod off the node that it is on. */
  remove(pod: Pod, slot: Slot): void {
    this.move(pod, slot, -1);
    this.undo.push(() => this.move(pod, slot, 1));
  }

  /** Calls an extension. If it throws, the fault is noted and `fallback` is its answer. */
  guarded<T>(extension: string, call: () => T, fallback: T): T {
    try {
      return call();
    } catch (error) {
      this.faults.set(extension, error);
      return fallback;
    }
  }

  private append(node: Node, load: Load, volumeLimits: Resources | undefined): Slot {
    const free = [...node.room];
    addInto(free, load.used, -1);
    const index = this.slots.length;
    const slot = { index, node, load, free, added: [], removed: undefined, attached: load.attached, volumeLimits };
    this.slots.push(slot);
    return slot;
  }

  private move(pod: Pod, slot: Slot, by: 1 | -1): void {
    this.meter.spent += 4;
    if (by === 1) {
      if (!slot.removed?.delete(pod)) slot.added.push(pod);
    } else {
      const at = slot.added.lastIndexOf(pod);
      if (at >= 0) slot.added.splice(at, 1);
      else slot.removed = (slot.removed ?? new Set<Pod>()).add(pod);
    }
    addInto(slot.free, pod.shape.need, -by);
    if (attaches(pod.shape)) {
      slot.attached = by === 1 ? [...slot.attached, pod] : slot.attached.filter((other) => other !== pod);
      for (const claim of pod.shape.claims) bump(this.storage.movedUsers, claim, by);
    }
    if (this.labelsMatter) this.topology.podMoved(pod, slot, by);
    for (let i = 0; i < this.watchers.length; i++) this.watchers[i]?.(slot);
  }
}
