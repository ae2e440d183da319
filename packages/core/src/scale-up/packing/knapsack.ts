import type { Meter } from "../../util/steps.ts";
import type { Bin, Item, Pattern } from "./problem.ts";

/** Fills one bin with the most valuable of some items. It is a heuristic: greedy, then improved by swaps. */
export class Knapsack {
  /** The numbers of the items that it chooses from. */
  readonly choices: readonly number[];
  private readonly bin: number;
  private readonly room: Float64Array;
  private readonly dimensions: number;
  private readonly meter: Meter;
  // By choice; `sizes` has one row for each.
  private readonly sizes: Float64Array;
  private readonly values: Float64Array;
  private readonly limits: Int32Array;
  private readonly counts: Int32Array;
  private readonly open: Int32Array;
  private readonly free: Float64Array;
  private readonly scarcity: Float64Array;

  constructor(
    bin: number,
    { room }: Bin,
    items: readonly Item[],
    choices: readonly number[],
    values: Float64Array,
    left: Int32Array,
    meter: Meter,
  ) {
    this.choices = choices;
    this.bin = bin;
    this.room = room;
    this.dimensions = room.length;
    this.meter = meter;
    this.sizes = new Float64Array(choices.length * room.length);
    this.values = new Float64Array(choices.length);
    this.limits = new Int32Array(choices.length);
    for (let choice = 0; choice < choices.length; choice++) {
      const item = choices[choice] as number;
      const { size } = items[item] as Item;
      for (let d = 0; d < room.length; d++) this.sizes[choice * room.length + d] = size[d] as number;
      this.values[choice] = values[item] as number;
      this.limits[choice] = left[item] as number;
    }
    this.counts = new Int32Array(choices.length);
    this.open = new Int32Array(choices.length);
    this.free = new Float64Array(room.length);
    this.scarcity = new Float64Array(room.length);
    meter.spent += 10 + choices.length / 2;
  }

  /** A pattern that holds at least one of the choice `first`, improved by up to `mostSwaps` swaps. */
  fill(first: number, mostSwaps = 8): Pattern {
    this.counts.fill(0);
    this.free.set(this.room);
    this.add(first, 1);
    this.greedy();
    for (let swaps = 0; swaps < mostSwaps && this.swap(first); swaps++) this.greedy();
    const items: number[] = [];
    const counts: number[] = [];
    for (let choice = 0; choice < this.counts.length; choice++) {
      if (this.counts[choice] === 0) continue;
      items.push(this.choices[choice] as number);
      counts.push(this.counts[choice] as number);
    }
    return { bin: this.bin, items, counts };
  }

  private add(choice: number, count: number): void {
    const { free, sizes, dimensions } = this;
    this.counts[choice] = (this.counts[choice] as number) + count;
    for (let d = 0; d < dimensions; d++)
      free[d] = (free[d] as number) - count * (sizes[choice * dimensions + d] as number);
  }

  /** How many more of the choice fit and are left. */
  private most(choice: number): number {
    const { free, sizes, dimensions } = this;
    let most = (this.limits[choice] as number) - (this.counts[choice] as number);
    for (let d = 0; d < dimensions && most > 0; d++) {
      const size = sizes[choice * dimensions + d] as number;
      if (size * most > (free[d] as number)) most = Math.floor((free[d] as number) / size);
    }
    return most;
  }

  /** Adds what gives most value for its share of the room that is left, which keeps the dimensions in step. */
  private greedy(): void {
    const { free, sizes, values, limits, counts, open, scarcity, dimensions } = this;
    let length = counts.length;
    for (let choice = 0; choice < length; choice++) open[choice] = choice;
    for (;;) {
      for (let d = 0; d < dimensions; d++) scarcity[d] = 1 / Math.max(free[d] as number, 1e-9);
      let best = -1;
      let bestScore = 0;
      let kept = 0;
      this.meter.spent += length / 8;
      for (let at = 0; at < length; at++) {
        const choice = open[at] as number;
        let squares = 0;
        let fits = (counts[choice] as number) < (limits[choice] as number);
        for (let d = 0; d < dimensions && fits; d++) {
          const size = sizes[choice * dimensions + d] as number;
          const share = size * (scarcity[d] as number);
          fits = size <= (free[d] as number);
          squares += share * share;
        }
        if (!fits) continue;
        open[kept++] = choice;
        const score = ((values[choice] as number) * (values[choice] as number)) / squares;
        if (score > bestScore) {
          best = choice;
          bestScore = score;
        }
      }
      if (best < 0) return;
      length = kept;
      this.add(best, Math.max(1, this.most(best) >> 2));
    }
  }

  /** Makes the best trade of one item for as many as fit of another. Returns whether any gained. */
  private swap(kept: number): boolean {
    const { counts, values } = this;
    let [bestGain, bestOut, bestIn] = [1e-12, -1, -1];
    for (let out = 0; out < counts.length; out++) {
      if ((counts[out] as number) <= (out === kept ? 1 : 0)) continue;
      this.add(out, -1);
      this.meter.spent += counts.length / 8;
      for (let into = 0; into < counts.length; into++) {
        const gain = this.most(into) * (values[into] as number) - (values[out] as number);
        if (gain <= bestGain) continue;
        bestGain = gain;
        bestOut = out;
        bestIn = into;
      }
      this.add(out, 1);
    }
    if (bestOut < 0) return false;
    this.add(bestOut, -1);
    this.add(bestIn, this.most(bestIn));
    return true;
  }
}
