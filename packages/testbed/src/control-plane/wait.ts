import { setTimeout as sleep } from "node:timers/promises";
import type { RawApi, Stored } from "./api.ts";

type Truthy<T> = Exclude<T, false | 0 | "" | null | undefined>;

/** Polls until `check` gives something truthy, and returns that. A throw counts as "not yet" until time is up. */
export async function waitFor<T>(
  what: string,
  check: () => T | Promise<T>,
  { timeoutMs = 60_000, everyMs = 50 } = {},
): Promise<Truthy<T>> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(everyMs)) {
    let cause: unknown;
    try {
      const value = await check();
      if (value) return value as Truthy<T>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Waited ${timeoutMs} ms in vain for ${what}${cause ? `: ${cause}` : ""}`, { cause });
    }
  }
}

/** The pods labelled `app: APP` that run and are not being deleted. */
export async function runningPods(api: RawApi, app: string): Promise<Stored[]> {
  const pods = await api.list("Pod", { labelSelector: `app=${app}`, fieldSelector: "status.phase=Running" });
  return pods.filter((pod) => !pod.metadata.deletionTimestamp);
}
