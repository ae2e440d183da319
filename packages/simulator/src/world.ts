import type { Clock } from "@bellows/core";
import { seededRandom } from "@bellows/core/internal";
import { Store } from "./api/store.ts";

/** How long a controller or the scheduler takes to react to a change, in milliseconds. */
const REACTION_MS = 100;

/** What the parts of the simulated cluster share: storage, chance, and an agenda of work on virtual time. */
export class World {
  readonly store: Store;
  readonly #clock: Clock;
  readonly #agenda = new Map<number, (() => void)[]>();
  readonly #failures: unknown[] = [];
  readonly #draw: () => number;

  constructor(clock: Clock, seed: number) {
    this.#clock = clock;
    this.store = new Store(clock);
    this.#draw = seededRandom(seed);
  }

  now(): number {
    return this.#clock.now();
  }

  /** A seeded whole number from 0 up to, but not including, `bound`. */
  random(bound: number): number {
    return Math.floor(this.#draw() * bound);
  }

  /** Runs `task` later, in the order given among tasks of the same moment. */
  after(ms: number, task: () => void): void {
    const delay = Math.max(1, Math.ceil(ms));
    const at = this.now() + delay;
    const tasks = this.#agenda.get(at);
    if (tasks) return void tasks.push(task);
    this.#agenda.set(at, [task]);
    this.#clock
      .sleep(delay)
      .then(() => {
        const due = this.#agenda.get(at) ?? [];
        this.#agenda.delete(at);
        for (const run of due) run();
      })
      .catch((error) => this.fail(error));
  }

  /** A work queue: each key that is added, however often, is handled once a moment later. */
  queue(handle: (key: string) => void): (key?: string) => void {
    let waiting = new Set<string>();
    const drain = () => {
      const keys = waiting;
      waiting = new Set();
      for (const key of keys) handle(key);
    };
    return (key = "") => {
      if (waiting.size === 0) this.after(REACTION_MS, drain);
      waiting.add(key);
    };
  }

  /** Keeps an error from the background for `rethrow`. */
  fail(error: unknown): void {
    this.#failures.push(error);
  }

  rethrow(): void {
    if (this.#failures.length > 0) throw this.#failures.splice(0)[0];
  }
}
