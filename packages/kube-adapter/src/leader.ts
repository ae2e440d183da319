import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { BellowsError, type Clock, type Logger } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { ApiClient } from "./api/client.ts";
import type { KubeConfigLike } from "./api/credentials.ts";
import { leaseRecord } from "./lease.ts";
import { safeLog } from "./log.ts";
import { type ConnectionOptions, checkOptions, is, required } from "./options.ts";
import { after, childOf, rest } from "./time.ts";

/** What `runAsLeader` takes. The defaults are Cluster Autoscaler's, so that the two exclude each other. */
export interface LeaderOptions extends ConnectionOptions {
  /** Ends the wait for the Lease, or the work. */
  signal: AbortSignal;
  /** The Lease's namespace. Default: `kube-system`. */
  namespace?: string;
  /** The Lease's name. Default: `cluster-autoscaler`. */
  name?: string;
  /** Must differ between processes. Default: the host's name and a random suffix. */
  identity?: string;
  /** How long others must see the Lease unchanged before they take it, in milliseconds. Default: 15,000. */
  leaseDurationMs?: number;
  /** How long the leader goes on without a renewal, in milliseconds. Below `leaseDurationMs`. Default: 10,000. */
  renewDeadlineMs?: number;
  /** The pause between tries to take or renew, in milliseconds. Below `renewDeadlineMs`. Default: 2,000. */
  retryPeriodMs?: number;
  /** Awaited each time that the Lease is found free, before it is claimed. A rejection gives up that try. Default: none. */
  beforeClaim?(signal: AbortSignal): Promise<unknown>;
  /** Hears of changes of leader and of failed tries. Default: none. */
  logger?: Logger;
}

/**
 * Waits for the Lease, then runs `work` once while renewing it. The signal given to `work` aborts when `signal` does,
 * and as soon as the Lease is found taken or goes unrenewed for `renewDeadlineMs`; the call then rejects with
 * `leadership-lost` once `work` has ended, and can be made again. Otherwise the Lease is held until `work` ends, and
 * is then released. Resolves without running `work` if `signal` aborts first.
 */
export async function runAsLeader(
  kubeConfig: KubeConfigLike,
  options: LeaderOptions,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const election = prepare(kubeConfig, options);
  if (typeof work !== "function") throw new BellowsError("invalid-option", "runAsLeader: work must be a function");
  const { clock, lease, log, renewDeadlineMs } = election;
  const term = new Term(clock, renewDeadlineMs, election.label);
  const working = childOf(options.signal);
  term.signal.addEventListener("abort", () => working.abort(term.signal.reason));
  let renewing: Promise<void> | undefined;
  try {
    if (!(await acquire(election, term, options))) return;
    log("info", "Became the leader");
    renewing = keepRenewing(election, term);
    if (!working.signal.aborted) await work(working.signal);
  } catch (error) {
    if (!term.lost && !(options.signal.aborted && error === options.signal.reason)) throw error;
  } finally {
    working.detach();
    term.end();
    await renewing;
    if (term.claimed && !term.lost) {
      const limit = new AbortController();
      const cancel = after(clock, renewDeadlineMs, () => limit.abort(new Error("no answer in time")));
      await lease
        .release(limit.signal)
        .catch((error) => log("warn", `The Lease was not released, and will expire: ${messageOf(error)}`))
        .finally(cancel);
    }
  }
  if (term.lost) throw term.lost;
}

function prepare(kubeConfig: KubeConfigLike, options: LeaderOptions) {
  checkOptions("runAsLeader", options, {
    signal: required(is.signal),
    namespace: is.namespace,
    name: is.name,
    identity: is.text,
    leaseDurationMs: is.atLeast(1),
    renewDeadlineMs: is.atLeast(1),
    retryPeriodMs: is.atLeast(1),
    beforeClaim: is.function,
    logger: is.logger,
  });
  const {
    namespace = "kube-system",
    name = "cluster-autoscaler",
    identity = `${hostname()}_${randomUUID()}`,
  } = options;
  const { leaseDurationMs = 15_000, renewDeadlineMs = 10_000, retryPeriodMs = 2000 } = options;
  if (retryPeriodMs >= renewDeadlineMs || renewDeadlineMs >= leaseDurationMs) {
    const order = `retryPeriodMs (${retryPeriodMs}) < renewDeadlineMs (${renewDeadlineMs}) < leaseDurationMs (${leaseDurationMs})`;
    throw new BellowsError("invalid-option", `runAsLeader: it must hold that ${order}`);
  }
  // One hung request must not use up the whole deadline.
  const requestTimeoutMs = Math.min(options.requestTimeoutMs ?? 30_000, renewDeadlineMs / 2);
  const api = new ApiClient(kubeConfig, { clock: options.clock, requestTimeoutMs });
  const label = `${namespace}/${name}`;
  const lease = leaseRecord(api, namespace, name, identity, leaseDurationMs);
  const log = safeLog(options.logger, { lease: label, identity });
  return { clock: api.clock, lease, label, log, leaseDurationMs, renewDeadlineMs, retryPeriodMs };
}
type Election = ReturnType<typeof prepare>;

/** The time for which this process may act. It runs on timers, which a step of the wall clock does not move. */
class Term {
  lost: BellowsError | undefined;
  /** Whether the Lease may name this process. */
  claimed = false;
  readonly #over = new AbortController();
  readonly signal = this.#over.signal;
  readonly #clock: Clock;
  readonly #deadlineMs: number;
  readonly #label: string;
  #cancelDeadline = () => {};

  constructor(clock: Clock, deadlineMs: number, label: string) {
    this.#clock = clock;
    this.#deadlineMs = deadlineMs;
    this.#label = label;
  }

  /** Makes a claim. The new deadline counts from before it is sent, since others may see it from then on. */
  async extendBy(claim: () => Promise<boolean>): Promise<boolean> {
    let state: "sent" | "late" | "held" = "sent";
    const cancel = after(this.#clock, this.#deadlineMs, () => {
      if (state === "held") this.lose(`it could not be renewed within ${this.#deadlineMs} ms`);
      state = "late";
    });
    this.claimed = true;
    try {
      if (!(await claim()) || state !== "sent" || this.signal.aborted) return false;
      state = "held";
      this.#cancelDeadline();
      this.#cancelDeadline = cancel;
      return true;
    } finally {
      if (state !== "held") cancel();
    }
  }

  lose(why: string): void {
    if (this.signal.aborted) return;
    this.lost = new BellowsError("leadership-lost", `Lease ${this.#label} is lost: ${why}`);
    this.end();
  }

  end(): void {
    this.#cancelDeadline();
    this.#over.abort(this.lost);
  }
}

/** The holder's timestamps are never read: clocks differ, so only how long the record stays unchanged counts. */
async function acquire(election: Election, term: Term, options: LeaderOptions): Promise<boolean> {
  const { signal } = options;
  const { clock, lease, log, retryPeriodMs } = election;
  let held: { record: string; holder: string; expired: boolean; cancel(): void } | undefined;
  try {
    do {
      try {
        const seen = await lease.read(signal);
        const holder = lease.isOurs(seen) ? undefined : seen?.spec?.holderIdentity;
        const record = JSON.stringify(seen?.spec);
        if (holder && held?.record !== record) {
          if (holder !== held?.holder) log("info", `Standing by: ${holder} is the leader`);
          held?.cancel();
          const durationMs = (seen?.spec?.leaseDurationSeconds ?? 0) * 1000 || election.leaseDurationMs;
          const expire = () => Object.assign(observed, { expired: true });
          const observed = { record, holder, expired: false, cancel: after(clock, durationMs, expire) };
          held = observed;
        }
        // Deleting a Lease does not stop its holder, so a vanished one is waited out too.
        const free = (seen && !holder) || !held || held.expired;
        // However long this takes, the claim holds only if the Lease is still as it was seen.
        if (free) await options.beforeClaim?.(signal);
        if (free && (await term.extendBy(() => lease.claim(seen, signal)))) return true;
      } catch (error) {
        if (!signal.aborted) log("warn", messageOf(error));
      }
    } while (await rest(clock, retryPeriodMs * (1 + Math.random() / 5), signal));
    return false;
  } finally {
    held?.cancel();
  }
}

async function keepRenewing({ clock, lease, log, retryPeriodMs }: Election, term: Term): Promise<void> {
  while (await rest(clock, retryPeriodMs, term.signal)) {
    try {
      const seen = await lease.read(term.signal);
      if (!seen) term.lose("it was deleted");
      else if (!lease.isOurs(seen)) term.lose(`it is held by ${seen.spec?.holderIdentity || "nobody"}`);
      else await term.extendBy(() => lease.claim(seen, term.signal));
    } catch (error) {
      if (!term.signal.aborted) log("warn", messageOf(error));
    }
  }
}
