import type { Clock, InstanceRemoval, OrderResult } from "@bellows/core";
import { type Call, isServersAnswer } from "./client.ts";
import { isLive, type Roster, RosterReader } from "./roster.ts";
import { traitsReader } from "./traits.ts";
import type { Calls } from "./wire.ts";

/** A group as the server has it now. */
export interface View extends Roster {
  minSize: number;
  maxSize: number;
  targetSize: number;
}

/** `done`: the server said so. `failed`: it said not. `lost`: nobody knows. `after` is absent if it could not be read. */
export interface Written {
  reply: "done" | "failed" | "lost";
  error?: unknown;
  after?: View;
}

type Write = "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" | "NodeGroupDeleteNodes";

export const IN_DOUBT = { outcome: "unknown", message: "an earlier write to the group may yet take effect" } as const;

/**
 * One of the server's groups. Every write of the protocol is relative and has no key, so a write is sent only after a
 * fresh read, and only once the write before it has shown in the target size or has had its time.
 */
export class RemoteGroup {
  readonly id: string;
  readonly traits: ReturnType<typeof traitsReader>;
  /** The answers to recent orders, by key. */
  readonly orders = new Map<string, OrderResult>();
  bounds = { minSize: 0, maxSize: 0 };
  readonly #call: Call;
  readonly #clock: Clock;
  readonly #inDoubtMs: number;
  readonly #roster = new RosterReader();
  #unseenWrite: { at: number; sizeBefore: number } | undefined;
  #surplusSince: number | undefined;

  constructor(id: string, call: Call, clock: Clock, inDoubtMs: number) {
    this.id = id;
    this.traits = traitsReader(id, call);
    this.#call = call;
    this.#clock = clock;
    this.#inDoubtMs = inDoubtMs;
  }

  /** Whether, as of the last read, a write may still be on its way. */
  get inDoubt(): boolean {
    return this.#recent(this.#unseenWrite?.at);
  }

  /** Whether the group lists more instances than its target, as after a deletion that the server does not show. */
  get mayHideDeletion(): boolean {
    return this.#recent(this.#surplusSince);
  }

  async read(signal: AbortSignal): Promise<View> {
    const { id } = this;
    const { instances = [] } = await this.#call("NodeGroupNodes", { id }, signal);
    const { targetSize = 0 } = await this.#call("NodeGroupTargetSize", { id }, signal);
    const now = this.#clock.now();
    const roster = this.#roster.read(instances, now);
    const live = roster.instances.filter(isLive).length;
    this.#surplusSince = live > targetSize ? (this.#surplusSince ?? now) : undefined;
    if (this.#unseenWrite?.sizeBefore !== targetSize) this.#unseenWrite = undefined;
    return { ...roster, ...this.bounds, targetSize };
  }

  resize(before: View, delta: number, signal: AbortSignal): Promise<Written> {
    const name = delta > 0 ? "NodeGroupIncreaseSize" : "NodeGroupDecreaseTargetSize";
    return this.#write(before, name, { id: this.id, delta }, signal);
  }

  delete(before: View, instances: InstanceRemoval["instances"], signal: AbortSignal): Promise<Written> {
    // Servers expect an instance that has no node under its id. Some find the machine by its node's labels.
    const nodes = instances.map(({ id, nodeName = id, labels, annotations }) => ({
      providerId: id,
      name: nodeName,
      labels,
      annotations,
    }));
    const machines = instances.map(({ id }) => id).filter((id) => before.instances.some((it) => it.id === id));
    const remember = () => this.#roster.deleted(machines, this.#clock.now());
    return this.#write(before, "NodeGroupDeleteNodes", { id: this.id, nodes }, signal, remember);
  }

  async #write<Name extends Write>(
    before: View,
    name: Name,
    request: Calls[Name][0],
    signal: AbortSignal,
    onDone?: () => void,
  ): Promise<Written> {
    signal.throwIfAborted();
    this.#unseenWrite = { at: this.#clock.now(), sizeBefore: before.targetSize };
    let written: Written = { reply: "done" };
    try {
      await this.#call(name, request, signal);
      onDone?.();
    } catch (error) {
      written = { reply: isServersAnswer(error) ? "failed" : "lost", error };
      if (written.reply === "failed") this.#unseenWrite = undefined;
    }
    // Even a write that failed may have been carried out in part.
    return { ...written, after: await this.read(signal).catch(() => undefined) };
  }

  #recent(at: number | undefined): boolean {
    return at !== undefined && this.#clock.now() - at < this.#inDoubtMs;
  }
}
