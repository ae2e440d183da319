import type { Clock } from "@bellows/core";
import { statusCodeOf } from "@bellows/kube-adapter/internal";
import type { Management } from "./management.ts";
import type { Selector } from "./options.ts";

/** What every part of the provider works with. */
export interface Context {
  readonly management: Management;
  readonly selectors: readonly Selector[];
  readonly clock: Clock;
  readonly settleMs: number;
  readonly poolLagMs: number;
}

/** How often a write is tried that keeps meeting other people's. Controllers update a status several times in a row. */
export const MOST_TRIES = 6;

/** Whether the API server turned the request down, so that it had no effect. */
export function wasRefused(error: unknown): boolean {
  const code = statusCodeOf(error);
  return code !== undefined && code < 500 && code !== 408;
}
