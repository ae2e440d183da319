// Small clusters, by the name of their golden file. Each is a simulation's config with how many `minutes` it runs
// (default: 3), and perhaps a `play` that disturbs it first.
import {
  agent,
  apart,
  app,
  budget,
  filling,
  fleet,
  GPU,
  group,
  HOST,
  KEEP,
  near,
  node,
  pod,
  podWithVolume,
  spread,
  taint,
  withMetadata,
  ZONE,
} from "./objects.ts";

const BRISK = { unneededMs: 60_000, unreadyMs: 120_000, delayAfterAddMs: 0 };
const LARGE = { cpu: "8", memory: "32Gi" };
const ZONES = ["a", "b", "c"];
const START = "2030-01-01T00:00:00Z";
const GPU_SIZE = { cpu: "4", memory: "16Gi", [GPU]: "1" };
const wantsGpu = { containers: [{ name: "main", resources: { requests: { cpu: "1", [GPU]: "1" } } }] };
const pending = (count) => Array(count).fill(null);
const small = (name, more = {}) => node(name, { group: "small", ...more });
const kept = (name) => withMetadata(small(name), { annotations: KEEP });
const newborn = (object) => withMetadata(object, { creationTimestamp: START });
const shrinking = (objects, { options = {}, ...more } = {}) => ({
  objects,
  minutes: 6,
  options: { scaleDown: BRISK, ...options },
  ...more,
});

const scaleUp = {
  "a GPU group without nodes": {
    objects: [
      group("gpu", { template: { allocatable: GPU_SIZE, labels: { pool: "gpu" }, taints: [taint(GPU, "true")] } }),
      fleet("small", ["n"]),
      filling("n"),
      app("train", [null], {
        ...wantsGpu,
        nodeSelector: { pool: "gpu" },
        tolerations: [{ key: GPU, operator: "Exists" }],
      }),
    ],
  },
  "a termination handler's taint on the only node": {
    objects: [
      fleet("small"),
      small("n", { taints: [taint("aws-node-termination-handler/rebalance-recommendation", "1")] }),
      filling("n"),
      app("web", [null]),
    ],
  },
  "an unknown taint on the only node": {
    objects: [fleet("small"), small("n", { taints: [taint("example.com/upkeep")] }), filling("n"), app("web", [null])],
  },
  "one of three like groups at its maximum": {
    objects: [
      fleet("x", ["x1", "x2"], { maxSize: 2 }),
      ["y", "z"].map((name) => fleet(name, [], { maxSize: 2 })),
      filling("x1", "x2"),
      app("web", pending(5), { cpu: "3" }),
    ],
  },
  "a volume in the zone without nodes": {
    objects: [
      fleet("small", ["a"], { zones: ZONES }),
      small("b", { zone: "b" }),
      filling("a", "b"),
      podWithVolume("c"),
    ],
  },
  "a volume that names its zone by a driver's label": {
    objects: [
      fleet("small", [], { zones: ZONES }),
      ["a", "b"].map((zone) => small(zone, { zone, labels: { "topology.ebs.csi.aws.com/zone": zone } })),
      filling("a", "b"),
      podWithVolume("c", "topology.ebs.csi.aws.com/zone"),
    ],
    // The fake cloud's machines lack that label, so the run ends before one boots.
    minutes: 0.5,
  },
  "a target size that already covers the pods": {
    objects: [fleet("large", [], LARGE), app("web", pending(3), apart("web"))],
    groups: [{ name: "small", zones: ["a"], targetSize: 3, launchMs: 20_000 }],
  },
  "a new node that is late with its GPU": {
    objects: [app("train", [null], wantsGpu)],
    groups: [{ name: "gpu", template: { allocatable: GPU_SIZE }, machine: { lateResources: [GPU] } }],
  },
  "a new node that its network agent has tainted": {
    objects: [
      fleet("small", ["old"]),
      newborn(small("n", { taints: [taint("node.cilium.io/agent-not-ready")] })),
      filling("old"),
      app("web", [null]),
    ],
  },
  "a spread over two zones": {
    objects: [
      fleet("a", ["a1"]),
      fleet("b", ["b1"], { zones: ["b"] }),
      filling("a1", "b1"),
      app("web", pending(8), { cpu: "2", ...spread("web", ZONE) }),
    ],
  },
  "a DaemonSet that leaves too little of a small node": {
    objects: [fleet("small"), fleet("large", [], LARGE), agent("1"), app("web", [null], { cpu: "3500m" })],
  },
  "a sidecar beside a large init container": {
    objects: [
      fleet("small"),
      fleet("large", [], LARGE),
      app("web", [null], {
        initContainers: [
          { name: "proxy", restartPolicy: "Always", resources: { requests: { cpu: "1" } } },
          { name: "migrate", resources: { requests: { cpu: "3500m" } } },
        ],
      }),
    ],
  },
  "a pod that may not preempt an expendable one": {
    objects: [
      fleet("small", ["n"]),
      app("spare", ["n"], { cpu: "4", priority: -20 }),
      app("web", [null], { preemptionPolicy: "Never" }),
    ],
  },
  "mixed pods over three sizes of node": {
    objects: [
      fleet("small"),
      fleet("large", [], { ...LARGE, pricePerHour: 0.38 }),
      fleet("roomy", [], { memory: "64Gi", pricePerHour: 0.3 }),
      app("web", pending(5), { cpu: "1500m" }),
      app("batch", pending(2), { cpu: "5" }),
      app("cache", pending(2), { memory: "28Gi" }),
      app("giant", [null], { cpu: "64" }),
    ],
  },
};

const orders = {
  "a lost reply": {
    objects: [fleet("small"), app("web", pending(2), { cpu: "3" })],
    play: (sim) => sim.cloud.failNext("addNodes", "lose-after"),
  },
  "a stockout that is told at once": {
    objects: [fleet("small"), fleet("large", [], LARGE), app("web", pending(2), { cpu: "2" })],
    play: (sim) => sim.cloud.stockout({ group: "small" }),
  },
  "a silent stockout": {
    objects: [fleet("small"), fleet("large", [], LARGE), app("web", pending(2), { cpu: "2" })],
    options: { scaleUp: { bootTimeoutMs: 120_000 } },
    minutes: 5,
    play: (sim) => sim.cloud.stockout({ group: "small", report: "silent" }),
  },
  "an instance that never registers": {
    objects: [fleet("large", [], LARGE), app("web", [null])],
    groups: [{ name: "small", zones: ["a"], pricePerHour: 0.2, machine: { neverRegisters: true } }],
    options: { scaleUp: { bootTimeoutMs: 120_000 } },
    minutes: 5,
  },
  "a node with a taint that its template lacks": {
    objects: [fleet("large", [], LARGE), app("web", [null])],
    groups: [{ name: "small", zones: ["a"], pricePerHour: 0.2, machine: { taints: [taint("team", "other")] } }],
    options: { scaleUp: { bootTimeoutMs: 120_000 }, scaleDown: BRISK },
    minutes: 8,
  },
  "a group below its minimum": {
    objects: [fleet("small", [], { minSize: 2, zones: ["a", "b"] })],
    options: { scaleUp: { enforceMinSize: true } },
  },
  "a limit on the cluster's nodes": {
    objects: [fleet("small"), app("web", pending(3), { cpu: "3" })],
    options: { limits: { maxNodes: 2 } },
  },
};

const light = [fleet("small", ["x"]), kept("target"), app("web", ["x", "x"], { cpu: "500m" }), agent()];
const drains = {
  "an empty node": shrinking([fleet("small", ["busy", "idle"]), filling("busy"), agent("0")]),
  "a node with pods and a DaemonSet": shrinking(light),
  "a cordon, and a restart in the middle": shrinking(light, {
    options: { drain: { cordon: true } },
    async play(sim) {
      await sim.advance("75s");
      sim.restart({ downMs: 20_000 });
    },
  }),
  "an unready node": shrinking(
    [
      fleet("small", ["busy"]),
      fleet("far", ["x"], { zones: ["b"] }),
      app("base", ["busy"], { cpu: "3" }),
      app("web", ["x"]),
    ],
    {
      minutes: 8,
      play: (sim) => sim.cloud.zoneOutage("b"),
    },
  ),
  "a hook that delays and then vetoes": shrinking(light, {
    extensions: {
      beforeDrain: ({ elapsedMs }) =>
        elapsedMs < 20_000 ? { action: "delay", forMs: 30_000 } : { action: "veto", reason: "a backup runs" },
    },
    minutes: 3,
  }),
  "a budget of one for two nodes": shrinking([
    fleet("small", ["x", "y"], { options: { maxDrainPercent: 100 } }),
    kept("target"),
    app("web", ["x", "y"]),
    budget("web", "web", { maxUnavailable: 1 }),
  ]),
  "two nodes that want the same free room": shrinking([
    fleet("small", ["x", "y"]),
    kept("target"),
    app("base", ["target"], { cpu: "2" }),
    app("web", ["x", "y"], { cpu: "1500m", ...apart("web") }),
  ]),
  "pods that hold their nodes": shrinking([
    fleet("small", ["bare", "disk", "protected", "budgets"]),
    kept("target"),
    pod("bare", { on: "bare" }),
    app("disk", ["disk"], { volumes: [{ name: "scratch", emptyDir: {} }] }),
    app("protected", ["protected"], { annotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" } }),
    app("web", ["budgets"]),
    ["one", "two"].map((name) => budget(name, "web", { maxUnavailable: 1 })),
  ]),
  "a spread over hosts": shrinking([fleet("small", ["x", "y", "z"]), app("web", ["x", "y", "z"], spread("web", HOST))]),
  "a node with a finished pod": shrinking([
    fleet("small", ["busy", "n"]),
    filling("busy"),
    { ...pod("done", { on: "n", cpu: "3500m" }), status: { phase: "Succeeded" } },
  ]),
  "a group at its minimum": shrinking([fleet("small", ["x", "y", "z"], { minSize: 2 })]),
};

const outgrown = [
  fleet("small", ["home"]),
  fleet("large", [], LARGE),
  app("red", ["home"], { cpu: "100m", memory: "8Gi" }),
  app("red-near", ["home", "home", "home", null, null], near("red")),
];
// The scheduler likes this node best for the anchor, and it holds only one follower.
const decoy = fleet("decoy", ["decoy"], { cpu: "1500m", memory: "256Gi", minSize: 1, maxSize: 1, pricePerHour: 1 });
const relocation = {
  "making room": {
    objects: [
      fleet("small", ["home"]),
      app("red", ["home"]),
      app("red-near", ["home", null], near("red")),
      app("web", ["home"], { cpu: "2" }),
    ],
    minutes: 5,
  },
  "moving a family": { objects: outgrown, minutes: 5 },
  "moving a family past a decoy": { objects: [outgrown, decoy], minutes: 5 },
  "moving a family at the second try": {
    objects: [outgrown, decoy],
    options: { relocation: { maxBystanders: 0 } },
    minutes: 6,
  },
  "two families on a full node": {
    objects: [
      fleet("small", ["n"]),
      ["red", "blue"].map((name) => [app(name, ["n"]), app(`${name}-near`, ["n", null], near(name))]),
    ],
    minutes: 5,
  },
  "a family that no node can hold": {
    objects: [
      fleet("small", ["n"]),
      app("red", ["n"], { cpu: "3" }),
      app("red-near", [null], { cpu: "2", ...near("red") }),
    ],
  },
};

const dear = [
  fleet("dear", ["d1", "d2"]),
  fleet("cheap", [], { ...LARGE, pricePerHour: 0.25 }),
  app("web", ["d1", "d1", "d2", "d2"], { cpu: "2" }),
];
const replacing = (more = {}) =>
  shrinking(dear, { options: { replacement: { enabled: true, minNodeAgeMs: 0 } }, minutes: 8, ...more });
const replacement = {
  "two dear nodes for a cheap one": replacing(),
  "a new node that never comes": replacing({
    minutes: 3,
    play: (sim) => sim.cloud.stockout({ group: "cheap", report: "later" }),
  }),
  "a saving that is gone before the new node is ready": replacing({
    async play(sim) {
      await sim.advance("30s");
      sim.cloud.updateGroup("cheap", { pricePerHour: 0.5 });
    },
  }),
};

export const CLUSTERS = { "scale-up": scaleUp, orders, drains, relocation, replacement };
