import type { Clock } from "../api/clock.ts";
import type { ClusterWatch } from "../api/cluster.ts";
import type { Warning } from "../api/plan.ts";
import { formatDuration } from "../util/duration.ts";

/** Clocks this close count as one. An HTTP date is only good to a second, and arrives late. */
const TOLERANCE_MS = 10_000;
/** A sleep that seems this much longer than was asked for shows a step of the clock. */
const OVERSLEPT_MS = 60_000;

/**
 * The time that decisions go by. Objects' ages and grace periods are the API server's, so its clock wins over the
 * host's. Where the cluster does not tell its time, the host's steps are noticed between passes.
 */
export class ClusterTime {
  watch: ClusterWatch | undefined;
  /** What to add to a time of the host's. It changes only by a step, so that the order of close times holds. */
  offsetMs = 0;
  private steppedMs = 0;
  private readonly host: Clock;

  constructor(host: Clock) {
    this.host = host;
  }

  now(): number {
    const now = this.host.now();
    const offset = (this.watch?.now?.() ?? now) - now;
    if (Math.abs(offset - this.offsetMs) > TOLERANCE_MS) this.offsetMs = Math.abs(offset) > TOLERANCE_MS ? offset : 0;
    return now + this.offsetMs;
  }

  /** Runs a wait of at most `ms`, and notes how much further the time has gone. */
  async during(ms: number, wait: () => Promise<void>): Promise<void> {
    const start = this.now();
    await wait();
    const excess = this.now() - start - ms;
    if (excess > OVERSLEPT_MS) this.steppedMs += excess;
  }

  /** How far the time has stepped forward since the last call. */
  takeStep(): number {
    const step = this.steppedMs;
    this.steppedMs = 0;
    return step;
  }

  warnings(): Warning[] {
    if (this.offsetMs === 0) return [];
    const skew = `${formatDuration(Math.abs(this.offsetMs))} ${this.offsetMs > 0 ? "behind" : "ahead of"}`;
    return [{ code: "clock-skew", message: `this host's clock is ${skew} the API server's, whose time is used` }];
  }
}
