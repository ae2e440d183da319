import type { Slot } from "../cluster/slot.ts";
import { sum } from "../collections.ts";
import type { Member } from "../groups/group.ts";
import type { Pod } from "../model/pod.ts";
import { heldBy } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import { type Candidate, screen } from "../scale-down/candidates.ts";
import { brakeOn, nodeHoldKey } from "../scale-down/drains.ts";
import type { Evictions } from "../scale-down/evictions.ts";
import { Floors } from "../scale-down/floors.ts";
import { rehearse } from "../scale-down/rehearsal.ts";
import { closeSlot } from "../scale-down/usage-tracker.ts";
import { type Board, stillWaiting } from "../scale-up/board.ts";
import { rankOffers } from "../scale-up/expanders.ts";
import { kindsOf } from "../scale-up/kinds.ts";
import { considerAll, pack } from "../scale-up/pack.ts";
import { isExpendable } from "../scale-up/triage.ts";
import type { Steps } from "../steps.ts";
import { needOf } from "./search.ts";

export interface FoundSwap {
  readonly old: readonly Member[];
  readonly bought: number;
  readonly saving: number;
}

/** The work of one search. */
const BUDGET = 12_000_000;
/** How often a node is added for pods that the scheduler's spreading would strand. */
const MOST_MARGINS = 3;

export function isWorthwhile(
  { settings: { replacement } }: Pass,
  before: number,
  after: number,
  evictions: number,
): boolean {
  const least = Math.max((before * replacement.minSavingPercent) / 100, evictions * replacement.minSavingPerEviction);
  return before - after > Math.max(least, 1e-9);
}

/** What the node's pods would cost on a perfectly filled node of the best offer, as a share of its own price. */
function efficiencyOf({ shop, pass }: Board, { member, pods }: Candidate): number {
  const need = needOf(pods);
  const filter = pods[0] && pass.sandbox.filter(pods[0]);
  const costs = shop.offers
    .filter((offer) => !offer.block && filter?.suits(offer.sample))
    .map(
      ({ sample, group }) =>
        group.price * Math.max(...need.map((amount, c) => (amount ? amount / Math.max(0, sample.free[c] ?? 0) : 0))),
    );
  return Math.min(member.group.price, ...costs) / (member.group.price || 1);
}

/** The nodes that could be swapped, the most wasteful first. */
function* swappable(board: Board, evictions: Evictions, ready: readonly Slot[]): Steps<Candidate[]> {
  const { pass } = board;
  const floors = new Floors(pass);
  const scores = new Map<Candidate, number>();
  for (const slot of ready) {
    const member = pass.members.get(slot.node.name);
    if (pass.meter.due(20 + 5 * slot.load.pods.length)) yield;
    if (!member || brakeOn(pass, member.node.name) || heldBy(pass.memory, nodeHoldKey(member.node.uid), pass.now))
      continue;
    if (pass.now - member.node.createdAt < pass.settings.replacement.minNodeAgeMs || slot.added.length > 0) continue;
    const candidate = screen(pass, evictions, member, slot, true);
    if ("code" in candidate || candidate.pods.length === 0 || evictions.budgets.refusal(candidate.pods)) continue;
    scores.set(candidate, efficiencyOf(board, candidate));
  }
  return [...scores.keys()]
    .sort((a, b) => (scores.get(a) ?? 0) - (scores.get(b) ?? 0))
    .filter(({ member }) => !floors.refusal(member) && floors.take(member) === undefined);
}

/** Plays the nodes' drains in the sandbox, and returns the pods that would be left pending. */
function* rehearseAll({ sandbox, settings, meter }: Pass, old: readonly Slot[], destinations: readonly Slot[]) {
  const stranded: Pod[] = [];
  for (const slot of old) closeSlot(sandbox, slot);
  for (const slot of old) {
    stranded.push(...rehearse(sandbox, slot, destinations, new Set(), settings.expendablePriorityCutoff));
    if (meter.due()) yield;
  }
  return stranded;
}

/** Buys what the set's pods need, in the sandbox, and returns the swap if it is worthwhile. */
function* trySwap(board: Board, set: readonly Candidate[], ready: readonly Slot[]): Steps<FoundSwap | undefined> {
  const { pass, shop } = board;
  const { sandbox } = pass;
  const before = sum(set, ({ member }) => member.group.price);
  const pods = set.flatMap((candidate) => candidate.pods).filter((pod) => !isExpendable(pod, pass));
  const staying = new Set(ready);
  const cost = () => sum(shop.purchases, ({ offer }) => offer.group.price);
  /** The offers of the nodes that hold `homeless`, with the sandbox as it was afterwards. */
  function* shopFor(homeless: typeof pods, useFreeRoom: boolean) {
    const kinds = yield* kindsOf(pass, homeless);
    const already = shop.purchases.length;
    if (useFreeRoom) yield* board.fill(kinds, (slot) => staying.has(slot));
    yield* considerAll(board, kinds);
    yield* pack(board, kinds, "replacement");
    return stillWaiting(kinds).length > 0 ? undefined : shop.purchases.slice(already);
  }

  let mark = sandbox.mark();
  for (const { slot, pods: own } of set) {
    closeSlot(sandbox, slot);
    for (const pod of own) sandbox.remove(pod, slot);
  }
  let purchases = yield* shopFor(pods, true);
  for (let margins = 0; purchases && margins <= MOST_MARGINS; margins++) {
    sandbox.rollback(mark);
    for (const { offer, pinned } of purchases) board.buy(offer, "replacement", pinned);
    if (!isWorthwhile(pass, before, cost(), pods.length)) return undefined;
    mark = sandbox.mark();
    const destinations = [...ready, ...shop.purchases.map(({ slot }) => slot)];
    const old = set.map(({ slot }) => slot);
    // The scheduler breaks ties by chance, and drains overlap: a swap that works in only one order is not sound.
    let stranded = yield* rehearseAll(pass, old.toReversed(), destinations.toReversed());
    if (stranded.length === 0) {
      sandbox.rollback(mark);
      stranded = yield* rehearseAll(pass, old, destinations.toReversed());
    }
    if (stranded.length === 0) {
      sandbox.rollback(mark);
      stranded = yield* rehearseAll(pass, old, destinations);
    }
    const used = shop.purchases.filter(({ slot, offer }) => slot.added.length > offer.daemons.length);
    if (stranded.length === 0) {
      const bought = sum(
        new Set(used.map(({ offer }) => offer.group)),
        (group) => shop.basket(group).total - shop.basket(group).count,
      );
      return {
        old: set.map(({ member }) => member),
        bought: used.length + bought,
        saving: before - sum(used, ({ offer }) => offer.group.price),
      };
    }
    purchases = yield* shopFor(stranded, false);
  }
  return undefined;
}

/** Tries runs of the most wasteful nodes, and further runs from round to round. Applies the best in the sandbox. */
export function* findSwap(
  board: Board,
  evictions: Evictions,
  ready: readonly Slot[],
  round: number,
  maxNodes: number,
): Steps<FoundSwap | undefined> {
  const { sandbox, meter, settings } = board.pass;
  const deadline = meter.spent + BUDGET;
  // Pending pods avoid a group that failed lately. No pod waits for a swap, so it may try once the backoff is over.
  for (const offer of board.shop.offers) Object.assign(offer, { failedAt: undefined });
  const nodes = yield* swappable(board, evictions, ready);
  const kinds = yield* kindsOf(
    board.pass,
    nodes.slice(0, maxNodes).flatMap(({ pods }) => pods),
  );
  yield* considerAll(board, kinds);
  yield* rankOffers(board.pass, board.shop, kinds);
  const most = Math.min(nodes.length, maxNodes);
  const lengths = [...new Set([most, 1, 2, 3, 4, 6, 9, 13].filter((length) => length > 0 && length <= most))];
  let best: { set: Candidate[]; gain: number } | undefined;
  for (const start of new Set([0, round % Math.max(1, nodes.length)])) {
    for (const length of lengths) {
      if (meter.spent > deadline || start + length > nodes.length) continue;
      const set = nodes.slice(start, start + length);
      const mark = sandbox.mark();
      const found = yield* trySwap(board, set, ready);
      sandbox.rollback(mark);
      const gain =
        (found?.saving ?? 0) - settings.replacement.minSavingPerEviction * sum(set, ({ pods }) => pods.length);
      if (found && gain > (best?.gain ?? 0)) best = { set, gain };
    }
    if (best) break;
  }
  return best && (yield* trySwap(board, best.set, ready));
}
