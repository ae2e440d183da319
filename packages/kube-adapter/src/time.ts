import type { Clock } from "@bellows/core";

/** Runs `action` after `ms`, unless the returned function is called first. */
export function after(clock: Clock, ms: number, action: () => void): () => void {
  const cancel = new AbortController();
  clock.sleep(ms, cancel.signal).then(
    () => cancel.signal.aborted || action(),
    () => {},
  );
  return () => cancel.abort(null);
}

/** Sleeps, and tells whether to go on: false once `signal` has aborted. */
export const rest = (clock: Clock, ms: number, signal: AbortSignal): Promise<boolean> =>
  clock.sleep(ms, signal).then(
    () => !signal.aborted,
    () => false,
  );

/** A controller that also aborts with `parent`. Unlike `AbortSignal.any`, it leaves nothing on a long-lived parent. */
export function childOf(parent: AbortSignal | undefined) {
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  if (parent?.aborted) follow();
  else parent?.addEventListener("abort", follow, { once: true });
  return {
    signal: controller.signal,
    abort: (reason?: unknown) => controller.abort(reason),
    detach: () => parent?.removeEventListener("abort", follow),
  };
}

/** Stops waiting for work that cannot itself be cancelled. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
