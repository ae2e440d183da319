import type { Meter, Steps } from "../../util/steps.ts";
import { type Pattern, totalWorth } from "./problem.ts";

const EPSILON = 1e-9;
const LEAST_GAIN = 1e-6;

/** The linear program "cover each item's demand at least cost with fractions of patterns", by revised simplex. */
export class Cover {
  /** What one more of each item would cost at the present solution, by item number. */
  readonly duals: Float64Array;
  private readonly rows: readonly number[];
  private readonly rowOf: Int32Array;
  private readonly priceOf: (pattern: Pattern) => number;
  private readonly meter: Meter;
  /** `undefined` stands for covering an item more than is needed. */
  private readonly basis: (Pattern | undefined)[];
  private readonly amounts: Float64Array;
  private readonly inverse: Float64Array;
  private readonly direction: Float64Array;

  /** Starts from one pattern for each item that is left, holding that item alone. */
  constructor(start: readonly Pattern[], left: Int32Array, priceOf: (pattern: Pattern) => number, meter: Meter) {
    const size = start.length;
    this.rows = start.map(({ items }) => items[0] as number);
    this.rowOf = new Int32Array(left.length);
    this.priceOf = priceOf;
    this.meter = meter;
    this.basis = [...start];
    this.duals = new Float64Array(left.length);
    this.amounts = new Float64Array(size);
    this.inverse = new Float64Array(size * size);
    this.direction = new Float64Array(size);
    for (const [row, pattern] of start.entries()) {
      const [item, count] = [this.rows[row] as number, pattern.counts[0] as number];
      this.rowOf[item] = row;
      this.inverse[row * size + row] = 1 / count;
      // Slightly uneven demands keep the method from stalling on ties.
      this.amounts[row] = ((left[item] as number) + 1e-7 * (row + 1)) / count;
      this.duals[item] = priceOf(pattern) / count;
    }
  }

  /** The patterns in use, with how many of each. */
  solution(): { pattern: Pattern; amount: number }[] {
    return this.basis.flatMap((pattern, row) => {
      const amount = this.amounts[row] as number;
      return pattern && amount > 1e-4 ? [{ pattern, amount }] : [];
    });
  }

  cost(): number {
    return this.solution().reduce((total, { pattern, amount }) => total + this.priceOf(pattern) * amount, 0);
  }

  /** Pivots until no pattern of the pool lowers the cost. */
  *optimize(pool: readonly Pattern[]): Steps {
    const { duals } = this;
    // The whole pool is priced only when a shortlist of its best is used up.
    for (let rounds = 0; rounds < 60; rounds++) {
      const shortlist = this.shortlistOf(pool);
      if (this.meter.due(pool.length / 2)) yield;
      if (shortlist.length === 0) return;
      for (let pivots = 0; pivots < 200; pivots++) {
        const surplus = this.rows.find((item) => (duals[item] as number) < -EPSILON);
        const best = surplus === undefined ? this.bestOf(shortlist) : undefined;
        if (surplus !== undefined) this.pivot({ bin: -1, items: [surplus], counts: [-1] }, undefined);
        else if (best) this.pivot(best, best);
        else break;
        if (this.meter.due(shortlist.length / 2 + this.inverse.length / 40)) yield;
      }
    }
  }

  private gainOf(pattern: Pattern): number {
    return totalWorth(pattern, this.duals) / this.priceOf(pattern) - 1;
  }

  private shortlistOf(pool: readonly Pattern[]): Pattern[] {
    const gaining: { pattern: Pattern; gain: number }[] = [];
    for (const pattern of pool) {
      const gain = this.gainOf(pattern);
      if (gain > LEAST_GAIN) gaining.push({ pattern, gain });
    }
    return gaining
      .sort((a, b) => b.gain - a.gain)
      .slice(0, 60)
      .map(({ pattern }) => pattern);
  }

  private bestOf(shortlist: readonly Pattern[]): Pattern | undefined {
    let best: Pattern | undefined;
    let bestGain = LEAST_GAIN;
    for (const pattern of shortlist) {
      const gain = this.gainOf(pattern);
      if (gain <= bestGain) continue;
      best = pattern;
      bestGain = gain;
    }
    return best;
  }

  private pivot(column: Pattern, entering: Pattern | undefined): void {
    const { inverse, direction, amounts, rows, duals } = this;
    const size = rows.length;
    direction.fill(0);
    for (let i = 0; i < column.items.length; i++) {
      const at = this.rowOf[column.items[i] as number] as number;
      const count = column.counts[i] as number;
      for (let row = 0; row < size; row++)
        direction[row] = (direction[row] as number) + (inverse[row * size + at] as number) * count;
    }
    let leaving = -1;
    let step = Infinity;
    for (let row = 0; row < size; row++) {
      const ratio =
        (direction[row] as number) > 1e-7 ? (amounts[row] as number) / (direction[row] as number) : Infinity;
      if (ratio >= step) continue;
      leaving = row;
      step = ratio;
    }
    if (leaving < 0) return;
    const reduced = (entering ? this.priceOf(entering) : 0) - totalWorth(column, duals);
    const base = leaving * size;
    const scale = 1 / (direction[leaving] as number);
    for (let at = 0; at < size; at++) {
      const value = (inverse[base + at] as number) * scale;
      const item = rows[at] as number;
      inverse[base + at] = value;
      duals[item] = (duals[item] as number) + reduced * value;
    }
    for (let row = 0; row < size; row++) {
      const factor = direction[row] as number;
      if (row === leaving || factor === 0) continue;
      amounts[row] = Math.max(0, (amounts[row] as number) - factor * step);
      for (let at = 0, to = row * size; at < size; at++, to++)
        inverse[to] = (inverse[to] as number) - factor * (inverse[base + at] as number);
    }
    amounts[leaving] = step;
    this.basis[leaving] = entering;
  }
}
