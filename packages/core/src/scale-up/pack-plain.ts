// Buys nodes for pods that only their size constrains, by handing the sizes to the solver.
import { compareText, entry, groupBy, sum } from "../collections.ts";
import { dollars } from "../groups/price.ts";
import { addInto, CPU, MEMORY, shortColumn } from "../model/resources.ts";
import type { OrderPurpose } from "../plan/types.ts";
import type { Steps } from "../steps.ts";
import { type Allowed, type Board, stillWaiting } from "./board.ts";
import { pickOffer } from "./families.ts";
import { bestTier, type Kind } from "./kinds.ts";
import type { Offer } from "./offer.ts";
import { hedge } from "./packing/hedge.ts";
import type { Bin, Item, Pattern } from "./packing/problem.ts";
import { solve } from "./packing/solve.ts";
import { isProven } from "./platforms.ts";

/** A tiny charge for each node breaks ties toward fewer nodes, and keeps a free node from costing nothing. */
const PER_NODE = 1e-6;

interface Demand {
  readonly kind: Kind;
  /** The best offers that are open to it. Kinds with the same ones share the list. */
  readonly offers: readonly Offer[];
}

interface Packing {
  readonly nodes: { offers: readonly Offer[]; content: [Demand, number][]; worth: number }[];
  readonly cost: number;
}

/** Packs with each set of offers as one kind of bin, as small as its smallest and as dear as its cheapest. */
function* pack(
  { pass }: Board,
  demands: readonly Demand[],
  sets: readonly (readonly Offer[])[],
): Steps<Packing | undefined> {
  const { names } = pass.sandbox.columns;
  const total = demands.reduce<number[]>((all, { kind }) => addInto(all, kind.filter.need), []);
  const others = [...total.keys()].filter((c) => c > MEMORY && total[c]);
  const columns = [CPU, MEMORY, ...others.sort((a, b) => compareText(names[a] ?? "", names[b] ?? ""))];
  const bins = sets.map(
    (offers): Bin => ({
      room: Float64Array.from(columns, (c) =>
        Math.max(1e-9, Math.min(...offers.map(({ sample }) => sample.free[c] ?? 0))),
      ),
      price: Math.min(...offers.map(({ group }) => group.price)) + PER_NODE,
    }),
  );
  const binsByOffers = new Map<readonly Offer[], number[]>();
  const items: Item[] = [];
  for (const { kind, offers } of demands) {
    const size = Float64Array.from(columns, (column) => kind.filter.need[column] ?? 0);
    const open = entry(binsByOffers, offers, () =>
      [...sets.keys()].filter((bin) => sets[bin]?.every((o) => offers.includes(o))),
    );
    if (open.length === 0) return undefined;
    items.push({ size, bins: open, count: kind.waiting.length, worth: kind.worth });
    if (pass.meter.due(10)) yield;
  }
  const patterns = yield* hedge(items, bins, yield* solve(items, bins, pass.meter), pass.meter);
  const nodeOf = ({ bin, items, counts }: Pattern) => {
    const content = items.map((item, i): [Demand, number] => [demands[item] as Demand, counts[i] ?? 0]);
    return {
      offers: sets[bin] ?? [],
      content,
      worth: sum(content, ([{ kind }, n]) => kind.worth * n) / (bins[bin]?.price ?? 1),
    };
  };
  return { nodes: patterns.map(nodeOf), cost: sum(patterns, ({ bin }) => bins[bin]?.price ?? 0) };
}

/** Prefers a packing that fits all of a set of similar groups, so that it can be balanced, unless that costs much. */
function* choosePacking(board: Board, demands: readonly Demand[]): Steps<Packing | undefined> {
  const { shop, pass } = board;
  const lists = [...new Set(demands.map(({ offers }) => offers))];
  const offers = shop.offers.filter((offer) => lists.some((list) => list.includes(offer)));
  const users = new Map(offers.map((offer) => [offer, lists.map((list) => +list.includes(offer)).join("")]));
  const setsBy = (key: (offer: Offer) => unknown) => [
    ...groupBy(offers, (offer) => `${users.get(offer)} ${key(offer)}`).values(),
  ];
  const exact = setsBy(({ sample, group }) => [group.price, ...sample.free]);
  const tight = yield* pack(board, demands, exact);
  const leaders = new Map<Offer, number>();
  for (const [at, offer] of offers.entries()) for (const twin of shop.similarTo(offer)) entry(leaders, twin, () => at);
  const levelled = setsBy((offer) => leaders.get(offer));
  if (!tight || levelled.length >= exact.length) return tight;
  const even = yield* pack(board, demands, levelled);
  return even && even.cost <= tight.cost * (1 + 2 * pass.settings.scaleUp.similarityTolerance) ? even : tight;
}

/** Keeps pods on the platforms that they are known to run on, unless another is cheaper. */
function* packOnPlatforms(board: Board, demands: readonly Demand[]): Steps<Packing | undefined> {
  const cheapest = yield* choosePacking(board, demands);
  if (demands.every(({ kind, offers }) => offers.every((offer) => isProven(kind, offer)))) return cheapest;
  const lists = new Map<string, readonly Offer[]>();
  const cautious = demands.map(({ kind, offers }) => {
    const proven = offers.filter((offer) => isProven(kind, offer));
    const kept = proven.length > 0 ? proven : offers;
    return { kind, offers: entry(lists, kept.map(({ group, zone }) => `${group.name} ${zone}`).join(), () => kept) };
  });
  const familiar = yield* choosePacking(board, cautious);
  const bill = ({ cost, nodes }: Packing) => dollars(cost - nodes.length * PER_NODE);
  return familiar && cheapest && bill(familiar) <= bill(cheapest) ? familiar : cheapest;
}

/** Goes round again for the pods left over whenever a group or a limit runs out. */
export function* packPlain(board: Board, kinds: readonly Kind[], purpose: OrderPurpose, allowed: Allowed): Steps {
  const { shop, pass } = board;
  const position = new Map(shop.offers.map((offer, at) => [offer, at]));
  for (let bought = -1; bought < shop.purchases.length; ) {
    bought = shop.purchases.length;
    yield* board.fill(kinds, (slot) => board.future.has(slot) && allowed(slot));
    const open = new Set(shop.offers.filter((offer) => !shop.refusal(offer) && allowed(offer.sample)));
    const lists = new Map<string, Offer[]>();
    const demands: Demand[] = [];
    for (const kind of stillWaiting(kinds)) {
      const offers = bestTier(
        kind,
        kind.offers.filter((offer) => open.has(offer)),
      );
      if (offers.length > 0)
        demands.push({ kind, offers: entry(lists, offers.map((o) => position.get(o)).join(), () => offers) });
      if (pass.meter.due(kind.offers.length)) yield;
    }
    const packing = demands.length > 0 ? yield* packOnPlatforms(board, demands) : undefined;
    // The best-filled first, in case there is not room in the limits for all.
    for (const { offers, content } of packing?.nodes.sort((a, b) => b.worth - a.worth) ?? []) {
      const need = content.reduce<number[]>((all, [{ kind }, count]) => addInto(all, kind.filter.need, count), []);
      const twins = [...new Set([...offers, ...offers.slice(0, 1).flatMap((offer) => shop.similarTo(offer))])].filter(
        (twin) => shortColumn(need, twin.sample.free) < 0 && content.every(([demand]) => demand.offers.includes(twin)),
      );
      const offer = pickOffer(
        board,
        twins.filter((twin) => !shop.refusal(twin)),
        ({ group }) => group.price,
      );
      if (!offer) continue;
      const slot = board.buy(offer, purpose);
      for (const [{ kind }, count] of content) board.placeOn(kind, slot, count);
      if (pass.meter.due(twins.length * content.length)) yield;
    }
  }
}
