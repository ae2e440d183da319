import type { OrderPurpose, ScaleUp } from "../api/plan.ts";
import { canOnlyBalance, type Group, targetOf } from "../groups/group.ts";
import { dollars } from "../groups/price.ts";
import type { Order } from "../memory/stored.ts";
import type { Pod } from "../model/pod.ts";
import { bump, digest, groupBy, least } from "../util/collections.ts";
import type { Placements } from "./placements.ts";

interface Line {
  readonly zone: string;
  readonly purpose: OrderPurpose;
  readonly pinned: boolean;
  readonly pods: readonly Pod[];
}

function linesOf({ builder }: Placements, group: Group, purchases: Placements["builder"]["purchases"]): Line[] {
  const lines = purchases
    .map(({ offering, simNode, purpose, pinned }) => ({
      zone: offering.zone,
      purpose,
      pinned,
      pods: simNode.added.slice(offering.daemons.length),
    }))
    .filter(({ pods, purpose }) => pods.length > 0 || purpose === "min-size" || purpose === "probe");
  const { present, bought, count, total } = builder.delta(group);
  const counts = new Map(group.zones.map((zone) => [zone, (present.get(zone) ?? 0) + (bought.get(zone) ?? 0)]));
  const purpose = lines.find(({ pinned }) => pinned)?.purpose;
  for (let surplus = purpose ? total - count : 0; purpose && surplus > 0; surplus--) {
    const zone = least(group.zones, (each) => counts.get(each) ?? 0) ?? "";
    bump(counts, zone);
    lines.push({ zone, purpose, pinned: false, pods: [] });
  }
  return lines;
}

function shapesOf(pods: readonly Pod[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const { shape } of pods) bump(counts, shape.id);
  return [...counts];
}

/** Turns the purchases into orders in the memory. Returns them for the plan, and each order's pods by its key. */
export function writeOrders(placements: Placements): { scaleUp: ScaleUp[]; orderedFor: Map<string, Pod[]> } {
  const { memory, now, seed, groups } = placements.view;
  const scaleUp: ScaleUp[] = [];
  const orderedFor = new Map<string, Pod[]>();
  const byGroup = groupBy(placements.builder.purchases, ({ offering }) => offering.group);
  for (const group of groups) {
    const lines = linesOf(placements, group, byGroup.get(group) ?? []).sort(
      (a, b) => group.zones.indexOf(a.zone) - group.zones.indexOf(b.zone),
    );
    const parts = [...groupBy(lines, ({ zone, purpose }) => `${zone} ${purpose}`).values()];
    for (const part of parts) {
      const [{ zone, purpose }] = part as [Line];
      const nodes = part.map(({ pods }) => pods.map(({ key }) => key));
      const dollarsPerHour = dollars(part.length * group.price);
      scaleUp.push({
        group: group.name,
        zone,
        count: part.length,
        purpose,
        dollarsPerHour,
        estimated: !group.priced,
        nodes,
      });
    }
    const target = targetOf(group);
    let expectedSize = target === undefined ? undefined : target - group.cancel;
    for (const part of canOnlyBalance(group) && lines.length > 0 ? [lines] : parts) {
      const [{ zone, purpose }] = part as [Line];
      const order: Order = {
        key: `bellows-${Math.floor(now).toString(36)}-${++memory.sequence}-${digest(`${seed} ${group.name}`)}`,
        group: group.name,
        zone: group.source.placement === "balanced" ? undefined : zone || undefined,
        count: part.length,
        expectedSize,
        purpose,
        status: "unknown",
        attempts: 0,
        createdAt: now,
        answeredAt: now,
        nodes: part.map(({ zone, pinned, pods }) => ({ zone, pinned, shapes: shapesOf(pods) })),
      };
      if (expectedSize !== undefined) expectedSize += order.count;
      memory.orders.push(order);
      orderedFor.set(
        order.key,
        part.flatMap(({ pods }) => pods),
      );
    }
    if (lines.length > 0) group.memory.grewAt = now;
  }
  return { scaleUp, orderedFor };
}
