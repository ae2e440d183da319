// Nodes that are on their way count as room, and first for the pods that they were ordered for.
import type { Slot } from "../cluster/slot.ts";
import { bump, groupBy } from "../collections.ts";
import type { Expected, Group } from "../groups/group.ts";
import type { Pod } from "../model/pod.ts";
import type { Steps } from "../steps.ts";
import { daemonKey } from "../template/daemons.ts";
import { type Board, stillWaiting } from "./board.ts";
import type { Kind } from "./kinds.ts";
import { addNodeOf, type Offer } from "./offer.ts";

export interface Arrival {
  readonly expected: Expected;
  readonly offer: Offer;
}

export function arrivalsOf({ shop }: Board): Arrival[] {
  const offers = groupBy(shop.offers, ({ group }) => group);
  return [...offers].flatMap(([group, own]: [Group, Offer[]]) =>
    group.expected.flatMap((expected) => {
      const offer = own.find(({ zone }) => zone === expected.zone) ?? own[0];
      return offer ? [{ expected, offer }] : [];
    }),
  );
}

export function addArrival(board: Board, { expected, offer }: Arrival): Slot {
  const { sandbox } = board.pass;
  const registered = sandbox.slot(expected.member?.node.name);
  const slot = registered ?? addNodeOf(offer, sandbox);
  const present = new Set(slot.load.others.map(daemonKey));
  if (registered) for (const daemon of offer.daemons) if (!present.has(daemon.key)) sandbox.add(daemon, slot);
  board.expect(slot, offer);
  return slot;
}

/** Puts pods back on the nodes that were packed for their shapes. Packing them afresh would strand some. */
export function* replayOrders(board: Board, kinds: readonly Kind[], slots: ReadonlyMap<Slot, Expected>): Steps {
  const byShape = groupBy(stillWaiting(kinds), ({ pod }) => pod.shape.id);
  let owed = [...slots].flatMap(([slot, { ordered }]) =>
    (ordered?.shapes ?? []).map(([shape, count]) => ({ slot, shape, count })),
  );
  // Spreads and affinities may only accept a pod once others are placed.
  for (let before = -1; before < board.placements.size && owed.length > 0; ) {
    before = board.placements.size;
    for (const debt of owed) {
      for (const kind of byShape.get(debt.shape) ?? []) debt.count -= board.placeOn(kind, debt.slot, debt.count);
      if (board.pass.meter.due(2)) yield;
    }
    owed = owed.filter(
      ({ shape, count }) => count > 0 && byShape.get(shape)?.some(({ waiting }) => waiting.length > 0),
    );
  }
}

/** How long after one of a batch's nodes came up its displaced pods wait for the rest of the batch. */
const BATCH_MS = 90_000;

/**
 * The scheduler fills each new node with other pods than it was packed for. While the rest of the batch is coming
 * up, the pods that it displaced may yet fit there. Takes those pods out of their kinds, and returns them.
 */
export function holdDisplaced({ pass }: Board, kinds: readonly Kind[]): Pod[] {
  const held: Pod[] = [];
  const orders = pass.memory.orders.filter(({ purpose }) => purpose === "pending-pods");
  for (const [createdAt, batch] of groupBy(orders, (order) => order.createdAt)) {
    const nodes = batch.flatMap((order) => order.nodes);
    const settled = nodes.filter(({ settledAt }) => settledAt !== undefined);
    if (settled.length === nodes.length || !settled.some(({ settledAt = 0 }) => pass.now - settledAt < BATCH_MS))
      continue;
    const covered = new Map<string, number>();
    for (const [shape, count] of settled.flatMap(({ shapes }) => shapes)) bump(covered, shape, count);
    for (const {
      pod: { shape },
      waiting,
    } of stillWaiting(kinds)) {
      const kept = waiting.filter((pod) => {
        if (pod.createdAt > createdAt || !covered.has(shape.id)) return true;
        bump(covered, shape.id, -1);
        held.push(pod);
        return false;
      });
      waiting.length = 0;
      for (const pod of kept) waiting.push(pod);
    }
  }
  return held;
}
