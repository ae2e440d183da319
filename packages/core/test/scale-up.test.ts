import { node, nodeGroup, pod } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import {
  apart,
  app,
  bought,
  CA,
  daemonSet,
  fullNode,
  GPU,
  HOST,
  MINUTE,
  mounts,
  NOW,
  near,
  noSchedule,
  planOf,
  replicas,
  sized,
  spread,
  times,
  unneeded,
  volumeIn,
  ZONE,
  ZONES,
} from "./support.ts";

const small = (more = {}) => sized("small", 4, more);
const large = (more = {}) => sized("large", 8, more);
const gpus = (more = {}) =>
  sized("gpu", 4, { template: { allocatable: { [GPU]: 1 }, labels: { pool: "gpu" } }, ...more });
const young = (more) => node("new", { createdAt: NOW - MINUTE / 2, ...more });
const outcomes = (result) => result.pending.map(({ outcome, reason }) => `${outcome} ${reason.code}`);

describe("what is bought", () => {
  const sidecar = { name: "proxy", restartPolicy: "Always", resources: { requests: { cpu: 1 } } };
  const migration = { name: "migrate", resources: { requests: { cpu: 3.5 } } };
  const agent = { resources: { limits: { cpu: 1 } } };
  const port = { name: "c", ports: [{ containerPort: 80, hostPort: 80 }] };
  it.each([
    [
      "a GPU group grows from zero",
      [small(), gpus(), pod("p", { requests: { [GPU]: 1 }, spec: { nodeSelector: { pool: "gpu" } } })],
      { gpu: 1 },
    ],
    ["a plain pod does not buy a GPU", [small(), gpus(), pod("p")], { small: 1 }],
    [
      "the usual os selector needs no declared label",
      [small(), pod("p", { spec: { nodeSelector: { "kubernetes.io/os": "linux" } } })],
      { small: 1 },
    ],
    ...["aws-node-termination-handler/rebalance-recommendation", "example.com/draining"].map((key) => [
      `${key} on the last node does not block its group`,
      [
        small({ nodes: ["n"], template: { taintsComplete: false } }),
        fullNode("n", { taints: [noSchedule(key)] }),
        pod("p"),
      ],
      { small: 1 },
    ]),
    [
      "empty groups take what a full one cannot",
      [
        sized("a", 4, { maxSize: 1, nodes: ["n"] }),
        fullNode("n"),
        sized("b", 4, { maxSize: 2 }),
        sized("c", 4),
        replicas("web", 5, 3),
      ],
      { b: 2, c: 3 },
    ],
    [
      "a DaemonSet's limit counts though no node runs it",
      [small(), large(), daemonSet("agent", agent), app("p", 3.5)],
      { large: 1 },
    ],
    [
      "but not where it does not run",
      [small(), large(), daemonSet("agent", agent, { nodeSelector: { a: "b" } }), app("p", 3.5)],
      { small: 1 },
    ],
    [
      "a DaemonSet's host port is taken",
      [
        small(),
        daemonSet("proxy", { ports: [{ containerPort: 80 }] }, { hostNetwork: true }),
        pod("p", { spec: { containers: [port] } }),
      ],
      {},
    ],
    [
      "pods with one host port get a node each",
      [small(), replicas("p", 3, 1, { spec: { containers: [port] } })],
      { small: 3 },
    ],
    [
      "a sidecar adds to the init container after it",
      [small(), large(), app("p", 1, { spec: { initContainers: [sidecar, migration] } })],
      { large: 1 },
    ],
    [
      "disk counts",
      [
        small({ template: { allocatable: { "ephemeral-storage": "90Gi" } } }),
        replicas("p", 3, 0.1, { requests: { "ephemeral-storage": "40Gi" } }),
      ],
      { small: 2 },
    ],
    [
      "so does the number of pods",
      [small({ template: { allocatable: { pods: 3 } } }), daemonSet("agent", {}), replicas("p", 5, 0.1)],
      { small: 3 },
    ],
    [
      "and the number of volumes",
      [
        small({ template: { volumeLimits: { "disk.example.com": 2 } } }),
        times(5, (i) => [volumeIn(`v${i}`, "zone-a"), pod(`p${i}`, { spec: mounts(`v${i}`) })]),
      ],
      { small: 3 },
    ],
    [
      "a node's real size overrules the declared one",
      [
        small({ nodes: ["n"] }),
        large(),
        fullNode("n", { allocatable: { memory: "14Gi" } }),
        pod("p", { requests: { memory: "15Gi" } }),
      ],
      { large: 1 },
    ],
    [
      "pods that keep apart get the smallest nodes",
      [small(), large(), replicas("web", 3, 1, { spec: apart("web") })],
      { small: 3 },
    ],
    [
      "others fill those nodes up",
      [small(), replicas("web", 3, 1, { spec: apart("web") }), replicas("job", 9, 1)],
      { small: 3 },
    ],
    [
      "a pending family is sized as one",
      [small(), large(), app("db", 2), replicas("side", 4, 1, { spec: near("db") })],
      { large: 1 },
    ],
    [
      "pods tied to each other share a node",
      [small(), large(), replicas("ring", 3, 2, { spec: near("ring") })],
      { large: 1 },
    ],
    [
      "groups are mixed for the least cost",
      [small({ pricePerHour: 0.2 }), large({ pricePerHour: 0.3 }), replicas("web", 5, 4)],
      { large: 2, small: 1 },
    ],
    [
      "spot is the cheaper of two alike",
      [sized("a", 4), sized("b", 4, { capacityType: "spot" }), replicas("web", 2, 3)],
      { b: 2 },
    ],
    [
      "a group that cannot launch is passed over",
      [sized("a", 4, { cannotGrow: "suspended", targetSize: 2 }), sized("b", 4), app("p", 3)],
      { b: 1 },
    ],
    [
      "a failing minimum does not count as booting",
      [
        sized("a", 4, {
          minSize: 2,
          targetSize: 2,
          failures: [{ kind: "capacity", at: NOW - MINUTE, message: "none" }],
        }),
        large(),
        app("p", 3),
      ],
      { large: 1 },
    ],
    [
      "the pods of a machine that is being terminated are provided for",
      [small({ instances: [{ id: "n", nodeName: "n", state: "stopping" }] }), fullNode("n")],
      { small: 1 },
    ],
  ])("%s", (_, world, right) => expect(bought(planOf(world))).toEqual(right));
});

describe("zones", () => {
  const twoOfThree = (more = {}, labels = (_) => ({})) => [
    small({ zones: ZONES, nodes: ["a", "b"], ...more }),
    ["a", "b"].map((name) => fullNode(name, { zone: `zone-${name}`, labels: labels(`zone-${name}`) })),
  ];
  const database = (zone, key?) => [volumeIn("data", zone, key), app("db", 1, { spec: mounts("data") })];
  const csi = "topology.ebs.csi.aws.com/zone";
  const zonal = ZONES.map((zone) => sized(zone.at(-1), 4, { zones: [zone] }));
  it.each([
    ["a volume gets a node in its empty zone", [twoOfThree(), database("zone-c")], { "small@zone-c": 1 }],
    [
      "also by a label that only real nodes show",
      [twoOfThree({}, (zone) => ({ [csi]: zone })), database("zone-c", csi)],
      { "small@zone-c": 1 },
    ],
    [
      "or that only other groups' nodes show",
      [zonal, fullNode("n", { labels: { [csi]: "zone-a" } }), database("zone-c", csi)],
      { "c@zone-c": 1 },
    ],
    [
      "a selector names the zone",
      [twoOfThree(), pod("p", { spec: { nodeSelector: { [ZONE]: "zone-b" } } })],
      { "small@zone-b": 1 },
    ],
    ["otherwise the emptiest zone is filled", [twoOfThree(), pod("p")], { "small@zone-c": 1 }],
    [
      "a spread is met in one plan",
      [twoOfThree({ zones: ["zone-a", "zone-b"] }), replicas("web", 12, 2, { spec: spread("web", ZONE) })],
      { "small@zone-a": 3, "small@zone-b": 3 },
    ],
    [
      "minDomains opens every zone",
      [zonal, replicas("web", 3, 0.1, { spec: spread("web", ZONE, { minDomains: 3 }) })],
      { "a@zone-a": 1, "b@zone-b": 1, "c@zone-c": 1 },
    ],
    [
      "a zone that cannot grow caps the spread",
      [twoOfThree({ zones: ["zone-a"], nodes: ["a"] }), replicas("web", 6, 3, { spec: spread("web", ZONE) })],
      { "small@zone-a": 1 },
    ],
    [
      "anti-affinity by zone takes one node in each",
      [zonal, replicas("web", 4, 1, { spec: apart("web", ZONE) })],
      { "a@zone-a": 1, "b@zone-b": 1, "c@zone-c": 1 },
    ],
    [
      "an anchor goes where its followers can",
      [zonal, gpus({ zones: ["zone-c"] }), app("db", 4), pod("p", { requests: { [GPU]: 1 }, spec: near("db", ZONE) })],
      { "c@zone-c": 1, "gpu@zone-c": 1 },
    ],
    [
      "a balancing group reaches its emptiest zone with one node",
      [twoOfThree({ placement: "balanced" }), database("zone-c")],
      { "small@zone-c": 1 },
    ],
    [
      "and a fuller zone with a surplus",
      [twoOfThree({ placement: "balanced" }), database("zone-a")],
      { "small@zone-a": 1, "small@zone-b": 1, "small@zone-c": 2 },
    ],
    [
      "which a pod that does not mind never pays for",
      [small({ zones: ZONES, placement: "balanced" }), pod("p")],
      { "small@zone-a": 1 },
    ],
  ])("%s", (_, world, right) => expect(bought(planOf(world), true)).toEqual(right));

  it("says why a balancing group cannot reach a zone", () => {
    const result = planOf([twoOfThree({ placement: "balanced" }), database("zone-a")], {
      options: { scaleUp: { maxSurplusNodes: 2 } },
    });
    expect(result.scaleUp).toEqual([]);
    expect(result.pending[0].groups).toContainEqual(
      expect.objectContaining({ code: "zone-unreachable", zones: ["zone-a"] }),
    );
  });

  const unready = (zone) => times(4, (i) => node(`down-${i}`, { zone, ready: false }));
  const down = times(4, (i) => `down-${i}`);
  it("a zone in an outage gets no orders and no removals", () => {
    const result = planOf([
      twoOfThree({ nodes: ["a", "b", ...down] }),
      unready("zone-c"),
      sized("other", 4, { zones: ["zone-c"] }),
      database("zone-c"),
    ]);
    expect([result.scaleUp, result.unneeded, result.status.zonesInOutage]).toEqual([[], [], ["zone-c"]]);
    expect(outcomes(result)).toEqual(["waiting no-group-fits"]);
  });

  it("reclaimed spot nodes do not stop another group in their zone", () => {
    const spot = sized("spot", 4, { capacityType: "spot", nodes: down });
    expect(bought(planOf([spot, unready("zone-a"), fullNode("b", { zone: "zone-b" }), small(), pod("p")]))).toEqual({
      small: 1,
    });
  });
});

describe("nodes that are on their way", () => {
  const late = { labels: { driver: "ready" } };
  it.each([
    ["ordered, each its own host", [small({ targetSize: 5 }), large(), replicas("web", 5, 1, { spec: apart("web") })]],
    ["without its GPU yet", [gpus({ nodes: ["new"] }), young(), pod("p", { requests: { [GPU]: 1 } })]],
    ["not ready", [small({ nodes: ["new"] }), young({ ready: false }), pod("p")]],
    [
      "with a well-known start-up taint",
      [small({ nodes: ["new"] }), young({ taints: [noSchedule("node.cilium.io/agent-not-ready")] }), pod("p")],
    ],
    [
      "with an unknown one",
      [small({ nodes: ["new"] }), young({ taints: [noSchedule("example.com/warming")] }), pod("p")],
    ],
    [
      "without a label that comes late",
      [
        small({ nodes: ["old", "new"] }),
        fullNode("old", late),
        young(),
        pod("p", { spec: { nodeSelector: late.labels } }),
      ],
    ],
  ])("are waited for when %s", (_, world) => {
    const result = planOf(world);
    expect([result.scaleUp, result.unneeded]).toEqual([[], []]);
    expect(new Set(outcomes(result))).toEqual(new Set(["booting node-booting"]));
  });

  it("are given up at their deadline", () => {
    const world = [
      gpus({ nodes: ["new"] }),
      young({ createdAt: NOW - 16 * MINUTE }),
      pod("p", { requests: { [GPU]: 1 } }),
    ];
    expect(bought(planOf(world))).toEqual({ gpu: 1 });
  });

  it("cover only what they can hold", () =>
    expect(bought(planOf([small({ targetSize: 2 }), replicas("web", 5, 3)]))).toEqual({ small: 3 }));

  it("do not include a young node that was tainted after it took pods", () => {
    const world = [
      small({ nodes: ["new"] }),
      young({ taints: [noSchedule("example.com/draining")] }),
      pod("old", { on: "new" }),
      pod("p"),
    ];
    expect(bought(planOf(world))).toEqual({ small: 1 });
  });
});

describe("pods that buy nothing", () => {
  const spare = [small({ nodes: ["n"] }), node("n"), app("spare", 4, { on: "n", spec: { priority: -15 } })];
  it.each([
    ["ignored gated", { spec: { schedulingGates: [{ name: "quota" }] } }],
    ["ignored expendable", { spec: { priority: -11 } }],
    ["ignored unknown-scheduler", { spec: { schedulerName: "volcano" } }],
    ["ignored resource-claims", { spec: { resourceClaims: [{ name: "gpu" }] } }],
    ["ignored daemon-set", { owner: { kind: "DaemonSet", name: "agent" } }],
    ["waiting awaiting-scheduler", { status: { conditions: [] } }],
    ["waiting too-young", { createdAt: NOW - MINUTE, annotations: { [`${CA}pod-scale-up-delay`]: "2m" } }],
    ["waiting nominated", { status: { nominatedNodeName: "n" } }],
    ["fits preempts-expendable", {}],
  ])("%s", (outcome, more) => {
    const result = planOf([spare, app("p", 2, more)]);
    expect([outcomes(result), result.scaleUp]).toEqual([[outcome], []]);
  });

  it("one that may not preempt does buy", () => {
    expect(bought(planOf([spare, app("p", 2, { spec: { preemptionPolicy: "Never" } })]))).toEqual({ small: 1 });
  });

  it("a nominated pod's room is not counted on twice", () => {
    expect(
      bought(
        planOf([
          small({ nodes: ["n"] }),
          node("n"),
          app("first", 3, { status: { nominatedNodeName: "n" } }),
          app("p", 3),
        ]),
      ),
    ).toEqual({ small: 1 });
  });

  it("a filter can set a pod aside", () => {
    const pendingPodFilters = [
      { name: "batch", ignore: ({ labels }) => (labels.app === "batch" ? "it can wait" : undefined) },
    ];
    const result = planOf([small(), app("batch", 3), app("web", 3)], { extensions: { pendingPodFilters } });
    expect([outcomes(result), bought(result)]).toEqual([["ignored filtered", "scale-up node-ordered"], { small: 1 }]);
  });
});

describe("choosing among groups", () => {
  const using = (scaleUp, more = {}) => ({ options: { scaleUp }, ...more });
  const world = [
    sized("tiny", 2, { pricePerHour: 0.5 }),
    small({ pricePerHour: 0.1 }),
    sized("huge", 16, { pricePerHour: 2 }),
    replicas("web", 3, 2, { requests: { memory: "8Gi" } }),
  ];
  it.each([
    [["cheapest"], { small: 2 }],
    [["least-waste"], { tiny: 3 }],
    [["least-nodes"], { huge: 1 }],
    [["most-pods", "least-nodes"], { huge: 1 }],
  ])("%j", (expanders, right) => expect(bought(planOf(world, using({ expanders })))).toEqual(right));

  it("random depends on the seed alone", () => {
    const picks = () =>
      times(12, (seed) => Object.keys(bought(planOf(world, using({ expanders: ["random"] }, { seed })))).join());
    expect(picks()).toEqual(picks());
    expect(new Set(picks()).size).toBeGreaterThan(1);
  });

  it("a user's expander and price decide", () => {
    const expander = (choices) => choices.filter(({ group }) => group.name === "huge");
    expect(bought(planOf(world, { extensions: { expander } }))).toEqual({ huge: 1 });
    expect(
      bought(planOf(world, { extensions: { price: ({ name }) => (name === "tiny" ? 0.01 : undefined) } })),
    ).toEqual({ tiny: 3 });
  });

  it("an expander that throws is reported, and the cheapest is bought", () => {
    const result = planOf(world, { extensions: { expander: () => JSON.parse("{") } });
    expect([bought(result), result.warnings.map(({ code }) => code)]).toEqual([{ small: 2 }, ["extension-failed"]]);
  });

  it("balances within a priority, and overflows to the next", () => {
    const groups = (maxSize) => [sized("spot-a", 4, { maxSize }), sized("spot-b", 4, { maxSize }), sized("od-a", 4)];
    const options = using({ expanders: ["priority"], priorities: { 40: [".*spot.*"], 19: [".*"] } });
    expect(bought(planOf([groups(9), replicas("web", 4, 3)], options))).toEqual({ "spot-a": 2, "spot-b": 2 });
    expect(bought(planOf([groups(1), replicas("web", 4, 3)], options))).toEqual({
      "spot-a": 1,
      "spot-b": 1,
      "od-a": 2,
    });
  });

  const alike = [
    sized("a", 4, { nodes: ["n1", "n2"] }),
    fullNode("n1"),
    fullNode("n2"),
    sized("b", 4, { template: { allocatable: { cpu: 3.9 } } }),
  ];
  it("evens out groups that differ a little, with any expander", () => {
    for (const expanders of [["cheapest"], ["least-waste"]]) {
      expect(bought(planOf([alike, replicas("web", 6, 3)], using({ expanders })))).toEqual({ a: 2, b: 4 });
    }
  });

  it("unless told not to, or unless that would take many more nodes", () => {
    expect(bought(planOf([alike, replicas("web", 6, 3)], using({ balanceSimilarGroups: false })))).toEqual({ b: 6 });
    expect(bought(planOf([alike, replicas("web", 8, 2)]))).toEqual({ a: 4 });
  });
});

describe("limits", () => {
  const world = [
    gpus({ nodes: ["n"], pricePerHour: 1 }),
    fullNode("n", { allocatable: { [GPU]: 1 } }),
    replicas("web", 9, 3),
  ];
  it.each([
    [{ maxNodes: 3 }, 2],
    [{ maxCores: 17 }, 3],
    [{ maxMemoryBytes: 32 * 2 ** 30 }, 1],
    [{ gpus: { [GPU]: { max: 5 } } }, 4],
    [{ maxDollarsPerHour: 6 }, 5],
  ])("%j leaves room for %d", (limits, count) => {
    const result = planOf(world, { options: { limits } });
    expect(bought(result)).toEqual({ gpu: count });
    expect(result.pending.find(({ outcome }) => outcome === "unhelpable").groups[0].code).toBe("cluster-limit");
  });

  it("go to the higher priority", () => {
    const result = planOf([small({ maxSize: 1 }), replicas("low", 4, 1), app("high", 3, { spec: { priority: 9 } })]);
    expect(result.scaleUp[0].nodes).toEqual([["default/high", "default/low-0"]]);
  });

  it("a group's last room goes to the pod that can run nowhere else", () => {
    const cheap = small({ maxSize: 1, template: { labels: { pool: "cheap" } } });
    const result = planOf([
      cheap,
      large(),
      app("any", 4),
      app("choosy", 3, { spec: { nodeSelector: { pool: "cheap" } } }),
    ]);
    expect(bought(result)).toEqual({ small: 1, large: 1 });
    expect(result.pending.map(({ group }) => group)).toEqual(["large", "small"]);
  });

  it("the minimum is enforced only on request", () => {
    const below = [small({ minSize: 2, zones: ZONES })];
    expect(planOf(below).scaleUp).toEqual([]);
    const { scaleUp } = planOf(below, { options: { scaleUp: { enforceMinSize: true } } });
    expect(scaleUp.map(({ zone, purpose }) => `${zone} ${purpose}`)).toEqual(["zone-a min-size", "zone-b min-size"]);
  });

  it("a stale view neither buys nor removes", () => {
    const result = planOf([small({ nodes: ["n"] }), node("n", { cordoned: true }), pod("p")], {
      stalenessMs: 3 * MINUTE,
    });
    expect([result.scaleUp, unneeded(result), outcomes(result)]).toEqual([[], [], ["waiting no-group-fits"]]);
  });
});

it("explains, per group, both sides of the constraint, its source and a remedy", () => {
  const tainted = nodeGroup("tainted", {
    template: { taints: [noSchedule("team", "red")], sources: { "taint:team": "a tag" } },
  });
  const world = [
    tainted,
    small({ nodes: ["n"], zones: ZONES }),
    fullNode("n", { allocatable: { memory: "14Gi" } }),
    large({ maxSize: 0 }),
  ];
  const [{ outcome, groups }] = planOf([
    world,
    pod("p", { requests: { memory: "15Gi" }, spec: spread("p", HOST) }),
  ]).pending;
  expect(outcome).toBe("unhelpable");
  expect(groups).toMatchObject([
    { group: "large", code: "max-size", remedy: "Raise the group's maximum size." },
    {
      group: "small",
      zones: ZONES,
      code: "insufficient-resource",
      subject: "memory",
      wanted: "15Gi",
      found: "14Gi",
      source: "the group's nodes",
    },
    { group: "tainted", code: "taint", found: "team=red:NoSchedule", source: "a tag" },
  ]);
});
