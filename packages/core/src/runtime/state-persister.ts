import { BellowsError } from "../api/errors.ts";
import type { StateStore } from "../api/state-store.ts";
import { emptyMemory, type PlannerMemory, readMemory, writeMemory } from "../memory/stored.ts";
import type { Call } from "./calls.ts";

/** How often the state is written when only its times have changed, so that a successor can trust the timers. */
const HEARTBEAT_MS = 60_000;
const IDLE_HEARTBEAT_MS = 15 * 60_000;

/** Fields to leave out, each set with those before it, for as long as the store finds the state too large. */
const SHEDDING: Record<string, unknown>[] = [
  { claims: undefined },
  { shapes: [] },
  { learned: undefined, misfits: [], timers: [], newborns: [], holds: [] },
];

const TIMES = { plannedAt: undefined, listedAt: undefined, seenAt: undefined, swapSearch: undefined };

const serialize = (held: PlannerMemory, replaced: Record<string, unknown>): string => {
  const memory = writeMemory(held);
  const keys = Object.keys(replaced);
  const replace = (part: object) => {
    const copy: Record<string, unknown> = { ...part };
    for (const key of keys) if (key in copy) copy[key] = replaced[key];
    return copy;
  };
  return JSON.stringify(
    replace({
      ...memory,
      groups: memory.groups.map((group) => replace({ ...group, learned: group.learned && replace(group.learned) })),
      orders: memory.orders.map((order) => ({ ...order, nodes: order.nodes.map(replace) })),
      timers: memory.timers.map(replace),
    }),
  );
};

/** Holds the memory between passes, and writes it to the store by compare-and-swap. */
export class StatePersister {
  /** `undefined` until it is loaded, and again once another writer has been noticed. */
  memory: PlannerMemory | undefined;
  /** Whether the last write had to leave out more than a pass can rebuild. */
  trimmed = false;
  private readonly store: StateStore;
  private revision: string | undefined;
  private saved = { content: "", at: -Infinity };
  /** A write whose reply was lost. */
  private inDoubt: string | undefined;

  constructor(store: StateStore) {
    this.store = store;
  }

  async load(call: Call): Promise<PlannerMemory> {
    const stored = await this.read(call);
    // What is held here is newer than what this process last stored, and has the claims.
    if (this.memory && stored?.revision === this.revision) return this.memory;
    this.memory = undefined;
    let parsed: unknown;
    try {
      parsed = stored && JSON.parse(stored.text);
    } catch (cause) {
      throw new BellowsError("unreadable-state", "the stored state is not JSON", { cause });
    }
    this.memory = stored ? readMemory(parsed) : emptyMemory();
    this.revision = stored?.revision;
    this.saved = { content: "", at: -Infinity };
    return this.memory;
  }

  /** Writes the memory if it has changed. Once it resolves, the memory is this process's to act on. */
  async save(memory: PlannerMemory, call: Call, now: number): Promise<void> {
    const content = serialize(memory, { ...SHEDDING[0], ...TIMES });
    const heartbeat = memory.timers.length > 0 ? HEARTBEAT_MS : IDLE_HEARTBEAT_MS;
    if (content === this.saved.content && Math.abs(now - this.saved.at) < heartbeat) return;
    if (this.inDoubt !== undefined) await this.read(call);
    for (const level of SHEDDING.keys()) {
      const text = serialize(memory, Object.assign({}, ...SHEDDING.slice(0, level + 1)));
      this.inDoubt = text;
      this.saved.content = "";
      const result = await call("storing the state", "cluster-failed", (signal) =>
        this.store.save(text, this.revision, signal),
      );
      this.inDoubt = undefined;
      if (result.outcome === "saved") {
        this.revision = result.revision;
        this.saved = { content, at: now };
        this.trimmed = level > 0;
        return;
      }
      if (result.outcome === "conflict") {
        this.memory = undefined;
        throw new BellowsError(
          "state-conflict",
          "another process wrote the stored state; is a second autoscaler acting?",
        );
      }
    }
    throw new BellowsError("cluster-failed", "the state is too large for its store, even without what can be rebuilt");
  }

  /** A state that cannot be read counts, so that it can still be cleared. */
  isStored(call: Call): Promise<boolean> {
    return this.read(call).then(Boolean, () => true);
  }

  async clear(call: Call): Promise<void> {
    await call("deleting the stored state", "cluster-failed", (signal) => this.store.clear(signal));
    this.memory = this.revision = undefined;
  }

  private async read(call: Call) {
    const stored = await call("reading the stored state", "cluster-failed", (signal) => this.store.load(signal));
    if (stored && stored.text === this.inDoubt) this.revision = stored.revision;
    this.inDoubt = undefined;
    return stored;
  }
}
