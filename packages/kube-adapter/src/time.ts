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
export async function rest(clock: Clock, ms: number, signal: AbortSignal | undefined): Promise<boolean> {
  const child = childOf(signal);
  await clock.sleep(ms, child.signal).catch(() => {});
  child.detach();
  return !child.signal.aborted;
}

/** Node warns of a leak at a signal's eleventh listener, so the children of one signal share theirs. */
const families = new WeakMap<AbortSignal, Set<AbortController>>();

function childrenOf(parent: AbortSignal): Set<AbortController> {
  const known = families.get(parent);
  if (known) return known;
  const children = new Set<AbortController>();
  families.set(parent, children);
  const abortAll = () => {
    for (const child of children) child.abort(parent.reason);
  };
  parent.addEventListener("abort", abortAll, { once: true });
  return children;
}

/** A controller that also aborts with `parent`. Unlike `AbortSignal.any`, it can be detached from a long-lived one. */
export function childOf(parent: AbortSignal | undefined): {
  signal: AbortSignal;
  abort(reason?: unknown): void;
  detach(): void;
} {
  const controller = new AbortController();
  if (parent?.aborted) controller.abort(parent.reason);
  const siblings = parent && childrenOf(parent).add(controller);
  return {
    signal: controller.signal,
    abort: (reason?: unknown) => controller.abort(reason),
    detach: () => void siblings?.delete(controller),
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
