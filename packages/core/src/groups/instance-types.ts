import type { CapacityType, InstanceType, NodeGroup, NodeTemplate } from "../api/provider.ts";
import { INSTANCE_TYPE, saysSpot } from "../model/labels.ts";
import { CAPACITY_TYPES } from "./fields.ts";

// A group as a list of the types that it launches. A plain group is one type without a name.

/** One way to buy a type. */
export interface Listing {
  readonly zone: string;
  /** Absent in a plain group. */
  readonly capacityType: CapacityType | undefined;
  readonly price: number | undefined;
}

export interface GroupType {
  /** Empty for a plain group. In a pool, that stands for a type that is not known, and is never bought. */
  readonly name: string;
  /** All that the provider declares of it. */
  readonly declared: NodeTemplate;
  readonly listings: readonly Listing[];
}

function listingsOf(source: NodeGroup, zones: readonly string[], type: InstanceType): Listing[] {
  const { pricePerHour = source.pricePerHour, offerings } = type;
  const usual = source.capacityType ?? (saysSpot({ ...source.template.labels, ...type.labels }) ? "spot" : "on-demand");
  const ways: NonNullable<InstanceType["offerings"]> = offerings ?? [{ capacityType: usual }];
  return zones
    .filter((zone) => type.zones?.includes(zone) ?? true)
    .flatMap((zone) =>
      CAPACITY_TYPES.flatMap((capacityType) => {
        const own = ways.filter((way) => way.capacityType === capacityType);
        const way = own.find((each) => each.zone === zone) ?? own.find((each) => each.zone === undefined);
        return way
          ? { zone, capacityType, price: way.pricePerHour ?? (capacityType === usual ? pricePerHour : undefined) }
          : [];
      }),
    );
}

const declaredOf = (shared: NodeTemplate, type: InstanceType): NodeTemplate => ({
  ...shared,
  labels: { ...shared.labels, ...type.labels, [INSTANCE_TYPE]: type.name },
  taints: [...(shared.taints ?? []), ...(type.taints ?? [])],
  allocatable: { ...shared.allocatable, ...type.allocatable },
  uncertainResources: [...(shared.uncertainResources ?? []), ...(type.uncertainResources ?? [])],
  volumeLimits: { ...shared.volumeLimits, ...type.volumeLimits },
  devices: type.devices ?? shared.devices,
  mixedSizes: false,
});

/** The group's types by name. `zones` has one empty name if the group has none. */
export function typesOf(source: NodeGroup, zones: readonly string[]): Map<string, GroupType> {
  const { template, instanceTypes = [], pricePerHour: price } = source;
  const types = instanceTypes.map((type) => ({
    name: type.name,
    declared: declaredOf(template, type),
    listings: listingsOf(source, zones, type),
  }));
  const nameless = {
    name: "",
    declared: template,
    listings: zones.map((zone) => ({ zone, capacityType: undefined, price })),
  };
  return new Map([nameless, ...types].map((type) => [type.name, type]));
}
