// The scheduler will not pack as the plan did. It sends small pods to large nodes, so that small nodes may stand
// empty while large pods wait for a second order. Where that would cost much, fewer of those nodes are bought.

import { bump, least, sum } from "../../util/collections.ts";
import type { Meter, Steps } from "../../util/steps.ts";
import type { Bin, Item, Pattern } from "./problem.ts";
import { type Solution, solve } from "./solve.ts";

/** The share of the cost that may stand idle, and the most that is paid over the least cost to lower it. */
const TOLERATED_IDLE = 0.05;
const PREMIUM = 0.026;
/** The most pods times nodes that are played through. */
const MOST_WORK = 3_000_000;

/** Deals the pods out as the scheduler would, to the least allocated node. Returns the cost of unused nodes, by bin. */
function* idleCost(
  items: readonly Item[],
  bins: readonly Bin[],
  patterns: readonly Pattern[],
  meter: Meter,
): Steps<Map<number, number>> {
  const nodes = patterns.map(({ bin }) => ({
    bin,
    room: (bins[bin] as Bin).room,
    free: (bins[bin] as Bin).room.slice(),
    used: false,
  }));
  // Kinds are interleaved, as pods of many owners are in the scheduler's queue.
  const queue = items.flatMap((item) =>
    Array.from({ length: item.count }, (_, i) => ({ item, turn: (i + 0.5) / item.count })),
  );
  for (const { item } of queue.sort((a, b) => a.turn - b.turn)) {
    const { size } = item;
    let best: (typeof nodes)[number] | undefined;
    let bestScore = -1;
    for (const node of nodes) {
      const score =
        ((node.free[0] as number) - (size[0] as number)) / (node.room[0] as number) +
        ((node.free[1] as number) - (size[1] as number)) / (node.room[1] as number);
      if (
        score <= bestScore ||
        !item.bins.includes(node.bin) ||
        size.some((amount, d) => amount > (node.free[d] as number))
      )
        continue;
      best = node;
      bestScore = score;
    }
    if (best) {
      for (const [d, amount] of size.entries()) best.free[d] = (best.free[d] as number) - amount;
      best.used = true;
    }
    if (meter.due(nodes.length / 2)) yield;
  }
  const idle = new Map<number, number>();
  for (const { bin, used } of nodes) if (!used) bump(idle, bin, (bins[bin] as Bin).price);
  return idle;
}

/** The solution, or one a little dearer that the scheduler uses better. CPU and memory must be the first dimensions. */
export function* hedge(
  items: readonly Item[],
  bins: readonly Bin[],
  { patterns, bound }: Solution,
  meter: Meter,
): Steps<readonly Pattern[]> {
  const costOf = (some: readonly Pattern[]) => sum(some, ({ bin }) => (bins[bin] as Bin).price);
  const cost = costOf(patterns);
  const mixed = patterns.some(({ bin }) => bin !== patterns[0]?.bin);
  if (!mixed || bound === undefined || sum(items, ({ count }) => count) * patterns.length > MOST_WORK) return patterns;
  const idle = yield* idleCost(items, bins, patterns, meter);
  const wasted = sum(idle.values(), (amount) => amount);
  const shunned = least(idle.keys(), (bin) => -(idle.get(bin) ?? 0));
  if (shunned === undefined || wasted < TOLERATED_IDLE * cost) return patterns;

  const own = patterns.filter(({ bin }) => bin === shunned);
  /** Keeps `count` of the shunned nodes, and packs the rest without any. */
  function* keeping(count: number): Steps<Pattern[]> {
    const kept = own.slice(0, count);
    const taken = new Map<number, number>();
    for (const pattern of kept) for (const [i, item] of pattern.items.entries()) bump(taken, item, pattern.counts[i]);
    const rest = items.map((item, at) => ({
      ...item,
      count: item.count - (taken.get(at) ?? 0),
      bins: item.bins.length > 1 ? item.bins.filter((bin) => bin !== shunned) : item.bins,
    }));
    return [...kept, ...(yield* solve(rest, bins, meter)).patterns];
  }
  const limit = bound * (1 + PREMIUM);
  let hedged = yield* keeping(0);
  for (let tries = 0, kept = 0; tries < 2 && costOf(hedged) > limit && cost < limit; tries++) {
    // The cost is about linear in the number given up.
    kept = own.length - Math.floor(((own.length - kept) * (limit - cost) * 0.97) / (costOf(hedged) - cost));
    hedged = yield* keeping(kept);
  }
  if (costOf(hedged) > limit) return patterns;
  const stillWasted = sum((yield* idleCost(items, bins, hedged, meter)).values(), (amount) => amount);
  return costOf(hedged) + stillWasted < cost + wasted ? hedged : patterns;
}
