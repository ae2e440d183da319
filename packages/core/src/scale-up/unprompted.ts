// Orders that no pod is packed for.
import { least } from "../collections.ts";
import type { Group } from "../groups/group.ts";
import type { Board } from "./board.ts";
import { refusalOf } from "./explain.ts";
import type { Kind } from "./kinds.ts";

export function growToMinimum(board: Board): void {
  const { pass, shop } = board;
  for (const group of pass.settings.scaleUp.enforceMinSize ? pass.groups : []) {
    const own = shop.offers.filter((offer) => offer.group === group);
    while (group.size + shop.basket(group).total < group.source.minSize) {
      const open = own.filter(
        (offer) => (!offer.block || offer.block.code === "template-unknown") && !shop.limit(offer),
      );
      const offer = least(open, (each) => shop.crowding(each));
      if (!offer) break;
      board.buy(offer, "min-size");
    }
  }
}

/** Orders one node of each group that might suit the kind if its labels were known. Returns one that is being probed. */
export function probeFor(board: Board, kind: Kind): Group | undefined {
  const { pass, shop } = board;
  if (!pass.settings.scaleUp.probeUnknownGroups) return undefined;
  let probed: Group | undefined;
  for (const offer of shop.offers) {
    const { group, block, sample } = offer;
    if (group.memory.learned) continue;
    const refusal = refusalOf(board, kind, offer);
    const unlabelled = refusal?.found === "no such label" && !group.source.template.labelsComplete;
    const tooSmall =
      !block && kind.filter.need.some((amount, column) => amount > Math.max(0, sample.free[column] ?? 0));
    if (!(refusal?.code === "template-unknown" || (unlabelled && !tooSmall))) continue;
    const underWay = group.expected.length + shop.basket(group).count > 0;
    const open = (!block || block.code === "template-unknown") && !shop.limit(offer);
    if (!underWay && (group.memory.probed || !open)) continue;
    if (!underWay) board.buy(offer, "probe");
    probed ??= group;
  }
  return probed;
}
