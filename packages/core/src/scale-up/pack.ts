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

/** How often the pods are placed again after the nodes bought for them have added domains to a spread. */
const MOST_REPAIRS = 8;

/** Whether a spread that held when its pod was placed is broken by the domains that later nodes added. */
function* isSkewed(board: Board, kind: Kind, pods: Kind["waiting"]): Steps<boolean> {
  const { sandbox, meter } = board.pass;
  for (const [slot, [pod]] of groupBy(pods, (each) => board.placements.get(each))) {
    if (!slot || !pod) continue;
    const refusal = sandbox.trial(() => {
      sandbox.remove(pod, slot);
      return kind.filter.refusal(slot);
    });
    if (refusal?.code === "topology-spread") return true;
    if (meter.due()) yield;
  }
  return false;
}

function* packAll(board: Board, kinds: readonly Kind[], purpose: OrderPurpose, allowed: Allowed): Steps {
  const { shop, pass } = board;
  const waiting = stillWaiting(kinds);
  const byPlainness = groupBy(waiting, (kind) => isPlain(pass, kind));
  const plain = byPlainness.get(true) ?? [];
  const spread = waiting
    .filter(({ pod }) => pod.shape.spreads.length > 0)
    .map((kind) => ({ kind, pods: [...kind.waiting] }));
  const [mark, already] = [pass.sandbox.mark(), shop.purchases.length];
  for (let repairs = 0; ; repairs++) {
    yield* packTied(board, byPlainness.get(false) ?? [], plain, purpose, allowed);
    yield* packPlain(board, plain, purpose, allowed);
    const bought = shop.purchases.slice(already);
    const used = bought.filter(({ slot, offer }) => slot.added.length > offer.daemons.length);
    let sound = used.length === bought.length;
    for (const { kind, pods } of bought.length > 0 ? spread : []) sound &&= !(yield* isSkewed(board, kind, pods));
    if (sound || repairs === MOST_REPAIRS) return;
    // The nodes will come up together, so the pods are placed again with all of them there.
    pass.sandbox.rollback(mark);
    for (const { offer, pinned } of used) board.buy(offer, purpose, pinned);
  }
}

/** Places the kinds on nodes that are on their way, and buys nodes for the rest. `considerAll` must have run. */
export function* pack(board: Board, kinds: readonly Kind[], purpose: OrderPurpose, allowed = ANYWHERE): Steps {
  const { pass, shop, placements } = board;
  const mark = pass.sandbox.mark();
  const waiting = stillWaiting(kinds);
  yield* packAll(board, waiting, purpose, allowed);
  const wanted = new Set(stillWaiting(waiting).flatMap(({ offers }) => offers));
  const exhausted = new Set([...wanted].filter((offer) => !offer.block && shop.limit(offer)));
  if (exhausted.size === 0) return;

  // A group has run out. Pods that have a choice leave it to those that have none, and higher priorities go first.
  const full = new Set(
    [...exhausted].filter((offer) => shop.limit(offer)?.code === "max-size").map(({ group }) => group),
  );
  const hasChoice = ({ offers }: Kind) => offers.some((offer) => !full.has(offer.group) && !offer.block);
  const bands = [...groupBy(waiting, ({ pod }) => pod.shape.priority).values()];
  const outranked = bands
    .slice(0, -1)
    .some((band) => stillWaiting(band).some(({ offers }) => offers.some((o) => exhausted.has(o))));
  if (!outranked && (full.size === 0 || !waiting.some(hasChoice))) return;
  const served = placements.size;
  pass.sandbox.rollback(mark);
  for (const offer of shop.offers) offer.scarce = full.has(offer.group);
  for (const band of outranked ? bands : [waiting]) {
    yield* packAll(
      board,
      band.filter((kind) => !hasChoice(kind)),
      purpose,
      allowed,
    );
    yield* packAll(board, band, purpose, allowed);
  }
  for (const offer of shop.offers) offer.scarce = false;
  if (outranked || placements.size > served) return;
  pass.sandbox.rollback(mark);
  yield* packAll(board, waiting, purpose, allowed);
}
