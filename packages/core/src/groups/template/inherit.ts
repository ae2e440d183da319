import type { Learned } from "../../memory/group-records.ts";
import { isExtended } from "../../model/resources.ts";
import { resourcesOf } from "../../model/settings.ts";
import { entry, filterRecord, own } from "../../util/collections.ts";
import type { Immutable } from "../../util/immutable.ts";
import { isSame } from "../../util/immutable.ts";
import type { GroupType } from "../instance-types.ts";
import { sameTaint } from "./temporary.ts";

// A pool may have hundreds of types. What its nodes have shown must carry over, or each mistake would be bought once for each.

/** What goes with the hardware, and so with one type. */
const OF_THE_TYPE = /instance|arch$|gpu|nvidia|neuron|accelerator|^feature\.node\./;
/** One type's label or taint may be its own. This many types that agree speak for the pool. */
const QUORUM = 2;

export interface Seen {
  readonly type: GroupType;
  readonly learned: Immutable<Learned>;
}

/** By resource and declared amount, the least that such nodes really offer. */
function realSizes(seen: readonly Seen[]): Map<string, Map<number | undefined, number>> {
  const sizes = new Map<string, Map<number | undefined, number>>();
  for (const { type, learned } of seen) {
    const declared = resourcesOf(type.declared.allocatable);
    for (const [name, amount] of Object.entries(learned.allocatable)) {
      const claimed = own(declared, name);
      if (isExtended(name) || amount >= (claimed ?? Infinity)) continue;
      const byClaim = entry(sizes, name, () => new Map<number | undefined, number>());
      byClaim.set(claimed, Math.min(amount, byClaim.get(claimed) ?? amount));
    }
  }
  return sizes;
}

/** Returns what to expect of a type that has had no node, from the types that have. */
export function inheritance(seen: readonly Seen[]): (type: GroupType) => Immutable<Learned> | undefined {
  const all = seen.map(({ learned }) => learned);
  const [first] = all;
  if (!first) return () => undefined;
  const everywhere = <T>(
    of: (learned: Immutable<Learned>) => readonly T[] | undefined,
    same: (a: T, b: T) => boolean = isSame,
  ) => (of(first) ?? []).filter((item) => all.every((each) => of(each)?.some((other) => same(item, other))));
  const isGeneral = (key: string) => !OF_THE_TYPE.test(key) && all.length >= QUORUM;
  const isAgreed = (key: string, value: string) =>
    isGeneral(key) &&
    seen.every(
      ({ type, learned }) => own(learned.labels, key) === value && own(type.declared.labels, key) === undefined,
    );
  const shared = {
    seenAt: Math.max(...all.map(({ seenAt }) => seenAt)),
    labels: filterRecord(first.labels, isAgreed),
    zoneKeys: everywhere(({ zoneKeys }) => zoneKeys),
    nameKeys: everywhere(({ nameKeys }) => nameKeys),
    zoneLabels: Object.fromEntries(all.flatMap(({ zoneLabels }) => Object.entries(zoneLabels))),
    taints: everywhere(({ taints }) => taints, sameTaint).filter(({ key }) => isGeneral(key)),
    taintsSince: 0,
    shed: all.flatMap(({ shed = [] }) => shed),
    features: everywhere(({ features }) => features),
    nodePods: everywhere(
      ({ nodePods }) => nodePods,
      (a, b) => a.key === b.key,
    ),
    capacity: {},
    volumeLimits: {},
  };
  const sizes = [...realSizes(seen)];
  return (type) => {
    const declared = resourcesOf(type.declared.allocatable);
    const corrected = sizes.flatMap(([name, byClaim]) => {
      const amount = byClaim.get(own(declared, name));
      return amount === undefined ? [] : [[name, amount] as const];
    });
    return { ...shared, allocatable: Object.fromEntries(corrected) };
  };
}
