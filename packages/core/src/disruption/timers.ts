import type { Timer } from "../memory/stored.ts";

/** Since when each node has been unneeded. A timer ends only when its node is found needed or is gone. */
export class Timers {
  private readonly byNode: Map<string, Timer>;

  constructor(timers: readonly Timer[] = []) {
    this.byNode = new Map(timers.map((timer) => [timer.node, timer]));
  }

  get(node: string): Timer | undefined {
    return this.byNode.get(node);
  }

  /** The node's timer, started now if it has none. */
  start(node: string, uid: string, now: number): Timer {
    const timer = this.byNode.get(node) ?? { node, uid, since: now };
    this.byNode.set(node, timer);
    return timer;
  }

  /** Returns whether it had one. */
  stop(node: string): boolean {
    return this.byNode.delete(node);
  }

  /** Longest waiting first; among equals, in the order in which they started. */
  all(): Timer[] {
    return [...this.byNode.values()].sort((a, b) => a.since - b.since);
  }
}
