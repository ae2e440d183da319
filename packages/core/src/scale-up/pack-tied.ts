// Buys nodes one at a time for pods whose place depends on more than their size.
import { sum } from "../collections.ts";
import type { OrderPurpose } from "../plan/types.ts";
import type { Steps } from "../steps.ts";
import { type Allowed, type Board, dependsOnOthers, stillWaiting } from "./board.ts";
import { type Demand, fillEstimate, mostPerNode } from "./estimate.ts";
import { familyOf, leadsFamily, pickOffer, placeTogether } from "./families.ts";
import { bestTier, isTiedToHost, type Kind } from "./kinds.ts";
import { addNodeOf, type Offer } from "./offer.ts";
import { platformPenalty } from "./platforms.ts";

/** How many other kinds are considered for the rest of a node's room. */
const LOOK_AHEAD = 48;

/** Buys the node that takes the kind's next pod and, with the pods to come, gives the most for its price. */
function buyFor(board: Board, kind: Kind, others: readonly Kind[], purpose: OrderPurpose, allowed: Allowed): boolean {
  const { shop, pass } = board;
  const pinned = ({ group }: Offer) => kind.pinnedIn.has(group);
  const accepting = kind.offers.filter(
    (offer) =>
      !shop.refusal(offer, pinned(offer)) &&
      allowed(offer.sample) &&
      pass.sandbox.trial(() => kind.filter.accepts(addNodeOf(offer, pass.sandbox))),
  );
  // An anchor draws its followers into its zone, so that zone must have nodes for them.
  const zonal = stillWaiting(kind.followers).filter(({ pod }) => !isTiedToHost(pod.shape));
  const shared = accepting.filter(({ zone }) =>
    zonal.every(({ offers }) => offers.some((o) => o.zone === zone && !shop.refusal(o))),
  );
  const offers = bestTier(kind, shared.length > 0 ? shared : accepting);
  const demands = [kind, ...others].map(
    (each): Demand => ({ kind: each, count: each.waiting.length, most: mostPerNode(pass, each) }),
  );
  const offer = pickOffer(board, offers, (each) => {
    const fitting = demands.filter((demand) => demand.kind.offers.includes(each));
    pass.meter.spent += 2 * demands.length;
    const worth = sum(fillEstimate(each.sample.free, fitting), ([demand, count]) => demand.kind.worth * count);
    return (each.group.price * Math.max(1, shop.extra(each, pinned(each))) * platformPenalty(kind, each)) / worth;
  });
  return offer !== undefined && board.placeOn(kind, board.buy(offer, purpose, pinned(offer)), 1) > 0;
}

/** `plain` are the kinds that will fill the room left over. */
export function* packTied(
  board: Board,
  kinds: readonly Kind[],
  plain: readonly Kind[],
  purpose: OrderPurpose,
  allowed: Allowed,
): Steps {
  const stride = Math.ceil(plain.length / LOOK_AHEAD);
  const fillers = plain.filter((_, i) => i % stride === 0);
  // Anchors go before followers, and the choosy before those that can fill any gap.
  const ordered = kinds.toSorted((a, b) => +leadsFamily(b) - +leadsFamily(a) || a.offers.length - b.offers.length);
  for (let left = stillWaiting(ordered); left.length > 0; ) {
    const before = board.placements.size;
    for (const [at, kind] of left.entries()) {
      while (
        kind.waiting.length > 0 &&
        leadsFamily(kind) &&
        placeTogether(board, familyOf(kind), purpose, allowed, true)
      ) {
        if (board.pass.meter.due()) yield;
      }
      const seeker = board.seeker(kind, allowed);
      while (kind.waiting.length > 0) {
        const slot = seeker.find();
        if (slot) board.place(kind, slot);
        else if (!buyFor(board, kind, [...left.slice(at + 1, at + LOOK_AHEAD), ...fillers], purpose, allowed)) break;
        if (board.pass.meter.due()) yield;
      }
    }
    left = board.placements.size > before ? stillWaiting(left).filter(dependsOnOthers) : [];
  }
}
