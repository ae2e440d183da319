// Orders that no pod is packed for.

import type { Group } from "../groups/group.ts";
import { least } from "../util/collections.ts";
import { refusalOf } from "./explain.ts";
import type { Placements } from "./placements.ts";
import type { PodEquivalenceGroup } from "./pod-groups.ts";

export function growToMinimum(placements: Placements): void {
  const { view, builder } = placements;
  for (const group of view.settings.scaleUp.enforceMinSize ? view.groups : []) {
    const own = builder.offerings.filter((offering) => offering.group === group);
    while (group.size + builder.delta(group).total < group.source.minSize) {
      const open = own.filter(
        (offering) => (!offering.block || offering.block.code === "template-unknown") && !builder.limit(offering),
      );
      const offering = least(open, (each) => builder.crowding(each));
      if (!offering) break;
      placements.buy(offering, "min-size");
    }
  }
}

/** Orders one node of each group that might suit the kind if its labels were known. Returns one that is being probed. */
export function probeFor(placements: Placements, podGroup: PodEquivalenceGroup): Group | undefined {
  const { view, builder } = placements;
  if (!view.settings.scaleUp.probeUnknownGroups) return undefined;
  let probed: Group | undefined;
  for (const offering of builder.offerings) {
    const { group, block, sample } = offering;
    if (group.memory.learned) continue;
    const refusal = refusalOf(placements, podGroup, offering);
    const unlabelled = refusal?.found === "no such label" && !group.source.template.labelsComplete;
    const tooSmall =
      !block && podGroup.filter.need.some((amount, column) => amount > Math.max(0, sample.free[column] ?? 0));
    if (!(refusal?.code === "template-unknown" || (unlabelled && !tooSmall))) continue;
    const underWay = group.upcoming.length + builder.delta(group).count > 0;
    const open = (!block || block.code === "template-unknown") && !builder.limit(offering);
    if (!underWay && (group.memory.probed || !open)) continue;
    if (!underWay) placements.buy(offering, "probe");
    probed ??= group;
  }
  return probed;
}
