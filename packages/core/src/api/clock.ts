/** The source of time. Inject one to run on virtual time. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Resolves after `ms`; 0 only lets other work run. Rejects with the signal's reason on abort. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** The machine's own time. */
export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(signal.reason);
      const wake = () => {
        signal?.removeEventListener("abort", abort);
        resolve();
      };
      const abort = () => {
        clearTimeout(timer);
        reject(signal?.reason);
      };
      // A longer delay overflows Node's timers, which then fire at once.
      const timer = ms > 0 ? setTimeout(wake, Math.min(ms, 2 ** 31 - 1)) : void setImmediate(wake);
      signal?.addEventListener("abort", abort, { once: true });
    }),
};
