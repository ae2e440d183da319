/** An answer that took longer says too little about when its date was written. */
const SLOW_MS = 5_000;
/** A host's clock that is this close to the server's counts as right. */
const TOLERANCE_MS = 10_000;

/** Follows the API server's time by the dates of its answers, and by a timer that no step of the clock disturbs. */
export class ServerTime {
  #last: { date: number; at: number } | undefined;

  /** `sentAt` is by `performance.now`. */
  heard(header: string | undefined, sentAt: number): void {
    const [date, at] = [Date.parse(header ?? ""), performance.now()];
    if (!Number.isNaN(date) && at - sentAt < SLOW_MS) this.#last = { date, at };
  }

  /** The server's time, if the host's is not the same. */
  now(): number | undefined {
    const now = this.#last && Math.round(this.#last.date + performance.now() - this.#last.at);
    return now !== undefined && Math.abs(now - Date.now()) > TOLERANCE_MS ? now : undefined;
  }
}
