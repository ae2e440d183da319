// Pods that must share a node are placed as one, so that the node bought for the anchor holds its followers too.
import type { Slot } from "../cluster/slot.ts";
import { least, sum } from "../collections.ts";
import { addInto } from "../model/resources.ts";
import type { OrderPurpose } from "../plan/types.ts";
import type { Allowed, Board } from "./board.ts";
import { bestTier, isTiedToHost, type Kind } from "./kinds.ts";
import { addNodeOf, type Offer } from "./offer.ts";
import { platformPenalty } from "./platforms.ts";

/** So many pods of each kind, anchors before their followers. */
export type Bundle = readonly (readonly [Kind, number])[];

export const leadsFamily = ({ followers }: Kind): boolean =>
  followers.some(({ pod, waiting }) => waiting.length > 0 && isTiedToHost(pod.shape));

/** One anchor with its share of the followers, and of theirs. A kind that is tied to itself goes whole. */
export function familyOf(anchor: Kind): Bundle {
  const whole = anchor.followers.includes(anchor) && isTiedToHost(anchor.pod.shape);
  const family = new Map([[anchor, whole ? anchor.waiting.length : 1]]);
  for (const member of family.keys()) {
    for (const follower of member.followers.filter(({ pod }) => isTiedToHost(pod.shape))) {
      if (!family.has(follower))
        family.set(follower, Math.ceil(follower.waiting.length / (whole ? 1 : anchor.waiting.length)));
    }
  }
  return [...family].filter(([, count]) => count > 0);
}

/** Places as much of the bundle as the node takes, and returns how many pods that was. */
function placeOn(board: Board, bundle: Bundle, slot: Slot): number {
  const left = new Map(bundle);
  let placed = 0;
  for (let before = -1; before < placed; ) {
    before = placed;
    for (const [kind, count] of left) {
      const more = board.mayUse(kind, slot) ? board.placeOn(kind, slot, count) : 0;
      left.set(kind, count - more);
      placed += more;
    }
  }
  return placed;
}

/** How many nodes with room for the anchor are tried before one is bought. */
const MOST_TRIED = 500;

/**
 * Puts the whole bundle on one node, buying one if need be. With `orPart`, when no node holds it all, it settles for
 * the new node that holds the most.
 */
export function placeTogether(
  board: Board,
  bundle: Bundle,
  purpose: OrderPurpose,
  allowed: Allowed,
  orPart = false,
): Slot | undefined {
  const { shop, pass } = board;
  const anchor = bundle[0]?.[0];
  if (!anchor) return undefined;
  const size = sum(bundle, ([, count]) => count);
  const held = (slot: () => Slot) => pass.sandbox.trial(() => placeOn(board, bundle, slot()));
  const need = bundle.reduce<number[]>((total, [{ filter }, count]) => addInto(total, filter.need, count), []);
  let tried = 0;
  for (const slot of board.room.accepting(anchor.filter, need)) {
    if (!allowed(slot)) continue;
    if (held(() => slot) === size) {
      placeOn(board, bundle, slot);
      return slot;
    }
    if (++tried === MOST_TRIED) break;
  }

  const isPinned = ({ group }: Offer) => bundle.some(([kind]) => kind.pinnedIn.has(group));
  const holds = new Map(
    anchor.offers
      .filter((offer) => !shop.refusal(offer, isPinned(offer)) && allowed(offer.sample))
      .map((offer) => [offer, held(() => addNodeOf(offer, pass.sandbox))]),
  );
  const most = Math.max(0, ...holds.values());
  if (most < (orPart ? 1 : size)) return undefined;
  const best = bestTier(
    anchor,
    [...holds.keys()].filter((offer) => holds.get(offer) === most),
  );
  const offer = pickOffer(
    board,
    best,
    (each) => each.group.price * Math.max(1, shop.extra(each, isPinned(each))) * platformPenalty(anchor, each),
  );
  if (!offer) return undefined;
  const slot = board.buy(offer, purpose, isPinned(offer));
  placeOn(board, bundle, slot);
  return slot;
}

/** The offer of lowest cost, or the similar one whose turn it is if that costs little more. */
export function pickOffer(
  { shop, pass }: Board,
  offers: readonly Offer[],
  cost: (offer: Offer) => number,
): Offer | undefined {
  const costs = new Map(offers.map((offer) => [offer, cost(offer)]));
  const best = least(offers, (offer) => costs.get(offer) ?? 0);
  if (!best) return undefined;
  const limit = (costs.get(best) ?? 0) * (1 + 2 * pass.settings.scaleUp.similarityTolerance);
  const twins = shop.similarTo(best).filter((offer) => (costs.get(offer) ?? Infinity) <= limit);
  return least(twins, (offer) => shop.crowding(offer));
}
