import type { RetryAfter } from "../memory/memory.ts";
import { backoffMs } from "../util/backoff.ts";
import { formatDuration } from "../util/duration.ts";
import type { Moment } from "../util/moment.ts";
import { type Blocker, forNow } from "./blocker.ts";

const DAY_MS = 24 * 3600_000;
const MOST_KEPT = 1000;

export const nodeKey = (uid: string): string => `node ${uid}`;

export const renewalKey = (group: string): string => `renewal ${group}`;

export interface Setback {
  readonly key: string;
  readonly initialMs: number;
  readonly message: string;
  readonly vetoed?: boolean;
}

/** The nodes and families that are left alone for a while. */
export class RetryTimes {
  private readonly byKey: Map<string, RetryAfter>;

  constructor(records: readonly RetryAfter[]) {
    this.byKey = new Map(records.map((record) => [record.key, record]));
  }

  /** Each further failure doubles the wait. A veto costs no eviction, so asking again soon does no harm. */
  add({ key, initialMs, message, vetoed = false }: Setback, now: number): void {
    const count = this.byKey.get(key)?.count ?? 0;
    const until = now + backoffMs({ initialMs, maxMs: DAY_MS }, vetoed ? 0 : count);
    this.byKey.delete(key);
    this.byKey.set(key, { key, until, count: vetoed ? count : count + 1, vetoed, message });
  }

  /** Whether it has failed lately, even if its wait is over. */
  has(key: string): boolean {
    return this.byKey.has(key);
  }

  blocker(key: string, now: number): Blocker | undefined {
    const record = this.byKey.get(key);
    if (!record || record.until <= now) return undefined;
    const message = `${record.message}; it is tried again in ${formatDuration(record.until - now)}`;
    return { ...forNow(record.vetoed ? "vetoed" : "drain-failed", message), until: record.until };
  }

  /** A failure counts toward the next wait for a day after its own. */
  records(time: Moment): RetryAfter[] {
    return [...this.byKey.values()].filter(({ until }) => !time.hasReached(until + DAY_MS)).slice(-MOST_KEPT);
  }
}
