import type { Clock } from "../api/clock.ts";
import { virtualClock } from "../util/virtual-clock.ts";

/** A clock that moves only when told to. */
export interface ManualClock extends Clock {
  /** Moves time on by `ms`, waking sleepers in order and letting each one's promises settle before the next. */
  advance(ms: number): Promise<void>;
}

/** Makes a clock that stands at `start`, in epoch milliseconds. Default: the start of 2030, UTC. */
export const manualClock = (start?: number): ManualClock => virtualClock(start);
