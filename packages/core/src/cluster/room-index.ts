import { CPU, MEMORY, PODS, shortColumn, type Vector } from "../model/resources.ts";
import type { Filter } from "../predicates/filter.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Slot } from "./slot.ts";

/** An ordered list of slots under a tree of their most free CPU and memory, so that a search skips full ones. */
export class RoomIndex {
  readonly slots: Slot[] = [];
  private readonly sandbox: Sandbox;
  /** By slot index, plus one; zero for a slot that is not here. */
  private positions: Int32Array;
  private leaves = 0;
  private cpu = new Float64Array(0);
  private memory = new Float64Array(0);
  private readonly watcher = (slot: Slot) => {
    const position = this.positions[slot.index];
    if (position) this.refresh(position - 1);
  };

  constructor(sandbox: Sandbox, slots: readonly Slot[] = []) {
    this.sandbox = sandbox;
    this.positions = new Int32Array(sandbox.slots.length);
    for (const slot of slots) this.positions[slot.index] = this.slots.push(slot);
    this.rebuild();
    sandbox.watchers = [...sandbox.watchers, this.watcher];
  }

  /** Stops following the sandbox. */
  close(): void {
    this.sandbox.watchers = this.sandbox.watchers.filter((watcher) => watcher !== this.watcher);
  }

  has(slot: Slot): boolean {
    return this.slots[(this.positions[slot.index] ?? 0) - 1] === slot;
  }

  /** Appends a slot, until the sandbox is rolled back past this point. */
  push(slot: Slot): void {
    const position = this.slots.push(slot) - 1;
    if (slot.index >= this.positions.length) {
      const grown = new Int32Array(2 * slot.index + 1);
      grown.set(this.positions);
      this.positions = grown;
    }
    this.positions[slot.index] = position + 1;
    if (position < this.leaves) this.refresh(position);
    else this.rebuild();
    this.sandbox.onRollback(() => {
      this.slots.pop();
      this.positions[slot.index] = 0;
      this.refresh(position);
    });
  }

  /** The first position from `from` on whose slot has room for `need`, or -1. */
  next(need: Readonly<Vector>, from: number): number {
    if (from >= this.slots.length) return -1;
    const cpu = need[CPU] ?? 0;
    const memory = need[MEMORY] ?? 0;
    for (let at = from + this.leaves; ; ) {
      this.sandbox.meter.spent += 0.25;
      if ((this.cpu[at] ?? -1) >= cpu && (this.memory[at] ?? -1) >= memory) {
        if (at < this.leaves) {
          at *= 2;
          continue;
        }
        const slot = this.slots[at - this.leaves];
        if (slot && shortColumn(need, slot.free) < 0) return at - this.leaves;
      }
      while (at % 2 === 1) at >>= 1;
      if (at === 0) return -1;
      at++;
    }
  }

  /** The slots that have room for `need` and that the filter accepts, in order. */
  *accepting(filter: Filter, need = filter.need): Generator<Slot> {
    for (let at = this.next(need, 0); at >= 0; at = this.next(need, at + 1)) {
      const slot = this.slots[at];
      if (slot && filter.accepts(slot)) yield slot;
    }
  }

  private rebuild(): void {
    this.leaves = 2 ** Math.ceil(Math.log2(this.slots.length + 1));
    this.cpu = new Float64Array(2 * this.leaves).fill(-1);
    this.memory = new Float64Array(2 * this.leaves).fill(-1);
    for (let position = 0; position < this.slots.length; position++) this.refresh(position);
  }

  private refresh(position: number): void {
    const free = this.slots[position]?.free;
    const open = free !== undefined && (free[PODS] ?? 0) > 0;
    let cpu = open ? Math.max(0, free[CPU] ?? 0) : -1;
    let memory = open ? Math.max(0, free[MEMORY] ?? 0) : -1;
    for (let at = position + this.leaves; at >= 1; at >>= 1) {
      if (this.cpu[at] === cpu && this.memory[at] === memory) return;
      this.cpu[at] = cpu;
      this.memory[at] = memory;
      cpu = Math.max(cpu, this.cpu[at ^ 1] ?? -1);
      memory = Math.max(memory, this.memory[at ^ 1] ?? -1);
    }
  }
}

/** Finds room for one pod after another of the same kind, without looking at a refusing slot twice. */
export class Seeker {
  private readonly index: RoomIndex;
  private readonly filter: Filter;
  private readonly allowed: (slot: Slot) => boolean;
  private cursor = 0;
  /** Slots that may accept once further pods are placed elsewhere. */
  private blocked: Slot[] = [];

  /** It holds only while no pod is taken off the index's slots. */
  constructor(index: RoomIndex, filter: Filter, allowed: (slot: Slot) => boolean = () => true) {
    this.index = index;
    this.filter = filter;
    this.allowed = allowed;
  }

  find(): Slot | undefined {
    const { index, filter } = this;
    for (let at = index.next(filter.need, this.cursor); at >= 0; at = index.next(filter.need, at + 1)) {
      const slot = index.slots[at];
      if (!slot || !this.allowed(slot)) continue;
      const failed = filter.failing(slot);
      this.cursor = at;
      if (!failed) return slot;
      if (failed.mayClear) this.blocked.push(slot);
    }
    this.cursor = index.slots.length;
    for (let i = 0; i < this.blocked.length; i++) {
      const slot = this.blocked[i];
      const failed = slot && filter.failing(slot);
      if (!failed) return slot;
      if (!failed.mayClear) this.blocked.splice(i--, 1);
    }
    return undefined;
  }
}
