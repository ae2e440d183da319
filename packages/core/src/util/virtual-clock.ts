import { type Clock, systemClock } from "../api/clock.ts";
import { BellowsError } from "../api/errors.ts";

/** A clock that moves only when told to. Time stands while `held` gives a promise. */
export function virtualClock(
  start = Date.UTC(2030, 0, 1),
  held?: () => Promise<unknown> | undefined,
): Clock & { advance(ms: number): Promise<void> } {
  let now = start;
  const sleepers: { at: number; wake(): void }[] = [];
  return {
    now: () => now,
    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        if (signal?.aborted) return reject(signal.reason);
        if (ms <= 0) return resolve();
        const abort = () => {
          sleepers.splice(sleepers.indexOf(sleeper), 1);
          reject(signal?.reason);
        };
        const sleeper = {
          at: now + ms,
          wake() {
            signal?.removeEventListener("abort", abort);
            resolve();
          },
        };
        sleepers.splice(sleepers.findLastIndex(({ at }) => at <= sleeper.at) + 1, 0, sleeper);
        signal?.addEventListener("abort", abort, { once: true });
      }),
    async advance(ms) {
      if (!(Number.isFinite(ms) && ms >= 0))
        throw new BellowsError("invalid-option", `advance: expected milliseconds, found ${ms}`);
      const end = now + ms;
      for (;;) {
        await systemClock.sleep(0);
        const hold = held?.();
        if (hold) {
          await hold;
          continue;
        }
        const next = sleepers[0];
        if (!next || next.at > end) break;
        sleepers.shift();
        now = next.at;
        next.wake();
      }
      now = end;
    },
  };
}
