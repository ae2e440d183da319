import { least } from "../../util/collections.ts";
import type { Meter, Steps } from "../../util/steps.ts";
import { Knapsack } from "./knapsack.ts";
import { type Bin, clip, type Item, type Pattern, take, totalWorth } from "./problem.ts";

/** How many items one bin is filled from, which keeps the time linear in their number. */
const WINDOW = 80;

/** Packs what is `left`, one bin at a time: the bin that gives most for its price around the hardest item. */
export function* packGreedily(
  items: readonly Item[],
  bins: readonly Bin[],
  left: Int32Array,
  meter: Meter,
): Steps<Pattern[]> {
  // A slight bias to large items leaves the small ones for the gaps.
  const values = Float64Array.from(items, ({ worth }) => worth ** 1.03);
  const item = (at: number) => items[at] as Item;
  const hardestFirst = (a: number, b: number) =>
    item(a).bins.length - item(b).bins.length || item(b).worth - item(a).worth || a - b;
  const sorted = [...items.keys()].filter((at) => left[at]).sort(hardestFirst);
  // Dealt like cards, so that every window is a fair sample.
  const hands = Math.ceil(sorted.length / 32);
  const queue = Array.from({ length: hands }, (_, hand) =>
    Array.from({ length: 32 }, (_, i) => sorted[hand + i * hands] ?? []).flat(),
  ).reverse();
  const holds = new Uint8Array(bins.length * items.length);
  for (const at of sorted) for (const bin of item(at).bins) holds[bin * items.length + at] = 1;
  const costOf = (pattern: Pattern) => (bins[pattern.bin] as Bin).price / totalWorth(pattern, values);
  const packed: Pattern[] = [];
  for (let window: number[] = []; ; window = window.filter((at) => left[at])) {
    while (window.length < WINDOW && queue.length > 0) window.push(...(queue.pop() ?? []));
    const [first] = window.sort(hardestFirst);
    if (first === undefined) return packed;
    const rough = item(first).bins.map((bin) => {
      const choices = window.filter((at) => holds[bin * items.length + at]);
      const knapsack = new Knapsack(bin, bins[bin] as Bin, items, choices, values, left, meter);
      return { knapsack, cost: costOf(knapsack.fill(0, 0)) };
    });
    // Swaps cost more than filling does, so only the best two bins get them.
    const finalists = rough.sort((a, b) => a.cost - b.cost).slice(0, 2);
    const best = least(
      finalists.map(({ knapsack }) => knapsack.fill(0, 3)),
      costOf,
    ) as Pattern;
    if (meter.due(window.length)) yield;
    for (; clip(best, left) === best; take(best, left)) packed.push(best);
  }
}
