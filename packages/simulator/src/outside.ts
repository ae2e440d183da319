import { type Clock, systemClock } from "@bellows/core";

/** Holds virtual time while a hook or a provider waits for the real world, so that real I/O takes none of it. */
export class OutsideCalls {
  readonly #patienceMs: number;
  #open = 0;
  /** Open calls that wait for virtual time, which must then go on. */
  #asleep = 0;
  #changed = () => {};

  constructor(patienceMs: number) {
    this.#patienceMs = patienceMs;
  }

  /** A promise of the next change, if time must stand. */
  readonly held = (): Promise<void> | undefined => {
    if (this.#open <= this.#asleep) return undefined;
    return new Promise((resolve) => {
      this.#changed = resolve;
    });
  };

  /** Time stands until the result has settled, or patience has run out. */
  track<T>(result: T): T {
    if (!(result instanceof Promise)) return result;
    const over = new AbortController();
    this.#open++;
    void Promise.allSettled([Promise.race([result, systemClock.sleep(this.#patienceMs, over.signal)])]).then(() => {
      over.abort("finished");
      this.#open--;
      this.#changed();
    });
    return result;
  }

  /** The clock to give to those who make such calls. */
  clockFor({ now, sleep }: Clock): Clock {
    return {
      now,
      sleep: (ms, signal) => {
        this.#asleep++;
        this.#changed();
        return sleep(ms, signal).finally(() => this.#asleep--);
      },
    };
  }
}
