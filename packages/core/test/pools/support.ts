import { nodeGroup } from "@bellows/core/testing";

export const TYPE = "node.kubernetes.io/instance-type";

export const type = (name, cpu, gib, pricePerHour, more = {}) => ({
  name,
  pricePerHour,
  ...more,
  allocatable: { cpu, memory: `${gib}Gi`, ...more.allocatable },
});

export const TYPES = [
  type("c4", 4, 8, 0.17),
  type("m4", 4, 16, 0.2),
  type("r4", 4, 32, 0.26),
  type("m16", 16, 64, 0.76),
];

/** The type, also as spot at this share of its price. */
export const withSpot = (each, share = 0.4) => ({
  ...each,
  offerings: [{ capacityType: "on-demand" }, { capacityType: "spot", pricePerHour: each.pricePerHour * share }],
});

/** For `plan`. */
export const poolOf = (instanceTypes = TYPES, more = {}) => ({
  ...nodeGroup("pool", { zones: ["a"] }),
  targetSize: undefined,
  template: {},
  instanceTypes,
  ...more,
});

/** For the simulator. */
export const fakePool = (instanceTypes = TYPES, more = {}) => ({ name: "pool", zones: ["a"], instanceTypes, ...more });

export function typesIn({ scaleUp }) {
  const counts = {};
  for (const { instanceType, count } of scaleUp) counts[instanceType] = (counts[instanceType] ?? 0) + count;
  return counts;
}

export const running = (sim) =>
  sim.cloud
    .groups()
    .flatMap(({ instances }) => instances)
    .filter(({ state }) => state !== "stopping")
    .map(({ instanceType, capacityType }) => (capacityType === "spot" ? `spot ${instanceType}` : instanceType))
    .sort();
