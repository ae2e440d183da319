/** Whether resource version `a` is older than `b`; `undefined` if they are not numbers, as no real server's are. */
export function isOlder(a: string, b: string): boolean | undefined {
  return /^\d+$/.test(a) && /^\d+$/.test(b) ? BigInt(a) < BigInt(b) : undefined;
}

const MOST_CHECKPOINTS = 16;

/**
 * The latest moment as of which a watch is known to have seen everything. Neither an open connection nor arriving
 * events prove that, since both go on behind a backlog. So each watch is preceded by a checkpoint, a consistent read
 * of the store's version, and only reaching a checkpoint counts.
 */
export class Freshness {
  currentAt = Number.NEGATIVE_INFINITY;
  #checkpoints: { at: number; version: string }[] = [];

  /** A listing that began at `at` is complete. */
  listed(at: number): void {
    this.currentAt = at;
    this.#checkpoints = [];
  }

  /** A read that was sent at `at` found the store at `version`. */
  checkpoint(at: number, version: string): void {
    if (this.#checkpoints.length === MOST_CHECKPOINTS) this.#checkpoints.pop();
    this.#checkpoints.push({ at, version });
  }

  /** Every change up to `version` has been delivered. */
  reached(version: string): void {
    for (
      let next = this.#checkpoints[0];
      next && isOlder(version, next.version) === false;
      next = this.#checkpoints[0]
    ) {
      this.currentAt = next.at;
      this.#checkpoints.shift();
    }
  }

  /**
   * The watch opened after the last checkpoint has no backlog left: it sent a bookmark, which queues behind all
   * earlier changes, or ran its full term with none. A quiet kind's version never reaches the store's.
   */
  drained(): void {
    this.listed(this.#checkpoints.at(-1)?.at ?? this.currentAt);
  }
}
