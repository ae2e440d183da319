import { groupBy } from "../collections.ts";
import type { OrderPurpose } from "../plan/types.ts";
import type { Steps } from "../steps.ts";
import { type Allowed, ANYWHERE, type Board, stillWaiting } from "./board.ts";
import { considerOffers, isPlain, type Kind } from "./kinds.ts";
import { packPlain } from "./pack-plain.ts";
import { packTied } from "./pack-tied.ts";

export function* considerAll({ pass, shop }: Board, kinds: readonly Kind[]): Steps {
  for (const kind of stillWaiting(kinds)) {
    considerOffers(pass, kind, shop.offers);
    if (pass.meter.due(shop.offers.length)) yield;
  }
}

function* packAll(board: Board, kinds: readonly Kind[], purpose: OrderPurpose, allowed: Allowed): Steps {
  const byPlainness = groupBy(stillWaiting(kinds), (kind) => isPlain(board.pass, kind));
  const plain = byPlainness.get(true) ?? [];
  yield* packTied(board, byPlainness.get(false) ?? [], plain, purpose, allowed);
  yield* packPlain(board, plain, purpose, allowed);
}

/** Places the kinds on nodes that are on their way, and buys nodes for the rest. `considerAll` must have run. */
export function* pack(board: Board, kinds: readonly Kind[], purpose: OrderPurpose, allowed = ANYWHERE): Steps {
  const { sandbox } = board.pass;
  const mark = sandbox.mark();
  const bands = [...groupBy(stillWaiting(kinds), ({ pod }) => pod.shape.priority).values()];
  yield* packAll(board, kinds, purpose, allowed);
  const crowdedOut = (kind: Kind) => kind.offers.some((offer) => !offer.block && board.shop.limit(offer));
  if (!bands.slice(0, -1).some((band) => stillWaiting(band).some(crowdedOut))) return;
  // The limits do not allow for all, and the scheduler will serve higher priorities first.
  sandbox.rollback(mark);
  for (const band of bands) yield* packAll(board, band, purpose, allowed);
}
