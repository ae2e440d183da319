import type { Price } from "../api/extensions.ts";
import type { Instance, NodeGroup } from "../api/provider.ts";
import { resourcesOf } from "../model/settings.ts";
import { least, sum } from "../util/collections.ts";
import type { Group, OfferingId } from "./group.ts";
import { isActive, isPool, templateOf } from "./group.ts";
import { typesOf } from "./instance-types.ts";
import { estimatePrice } from "./price.ts";

// What a group's machines cost, in dollars an hour.

/** A machine whose type is not known counts as the cheapest. */
function priceOf(group: Group, id: OfferingId): number {
  const template = templateOf(group, id);
  return template && (template.instanceType || !isPool(group)) ? template.price : cheapestIn(group);
}

const cheapestIn = ({ templates }: Group) => least(templates, ({ price }) => price)?.price ?? 0;

/** The machines that are being paid for now, and how many they are. */
export function runningCost(group: Group): { dollars: number; machines: number } {
  const active = group.managedNodes.filter(isActive);
  const joined = new Set(active.length < group.live.length ? active.map(({ instance }) => instance) : group.live);
  const others = group.live.filter((instance) => !joined.has(instance));
  return {
    dollars: sum(active, ({ price }) => price) + sum(others, (instance) => priceOf(group, instance)),
    machines: active.length + others.length,
  };
}

/** The same, once all that is ordered has come. */
export const committedCost = (group: Group): number =>
  sum(group.managedNodes.filter(isActive), ({ price }) => price) +
  sum([...group.upcoming.filter(({ managed }) => !managed), ...group.overdue], (id) => priceOf(group, id));

/** One node's price: the mean of those that run, or else the lowest. */
export function usualPrice(group: Group, { dollars, machines } = runningCost(group)): number {
  return machines > 0 ? dollars / machines : cheapestIn(group);
}

/** Whether an amount that counts the group's nodes, or its next, is an estimate. */
export const isEstimated = ({ templates, managedNodes }: Group): boolean =>
  templates.some(({ priced }) => !priced) || managedNodes.some(({ priced }) => !priced);

/** Prices a pool's instances as a plan would, but for what real nodes teach an estimate. */
export function poolPrices(pool: NodeGroup, extension?: Price): (instance: Instance) => number {
  const types = typesOf(pool, pool.zones.length > 0 ? pool.zones : [""]);
  return ({ instanceType = "", capacityType = "on-demand", zone = "" }) => {
    const type = types.get(instanceType);
    const listed = type?.listings.find((each) => each.zone === zone && each.capacityType === capacityType)?.price;
    const price = extension?.(pool, { instanceType, capacityType, zone }) ?? listed;
    return price ?? estimatePrice(resourcesOf(type?.declared.allocatable), capacityType === "spot");
  };
}
