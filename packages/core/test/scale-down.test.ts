import { createUnneededTimers, createUsageTracker } from "@bellows/core";
import { node, nodeGroup, pod } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import {
  apart,
  app,
  budget,
  CA,
  GPU,
  HOST,
  MINUTE,
  mounts,
  NOW,
  near,
  planOf,
  replicas,
  snapshotOf,
  spread,
  times,
  unneeded,
  volumeIn,
  whyKept,
  ZONE,
  ZONES,
} from "./support.ts";

/** The managed nodes, beside an unmanaged one that has 4 CPUs free. */
const beside = (names, group = {}) => [
  nodeGroup("g", { nodes: names, ...group }),
  names.map((name) => node(name)),
  node("target"),
];
const onX = (more) => app("p", 0.1, { on: "x", ...more });
const annotated = (key, value, more = {}) => onX({ annotations: { [key]: value }, ...more });
const scratch = (volume) => ({ spec: { volumes: [{ name: "tmp", ...volume }] } });
const daemon = { kind: "DaemonSet", name: "agent" };
const unready = { status: { conditions: [] } };
const iso = (at) => new Date(at).toISOString();

describe("what holds a node", () => {
  const system = { namespace: "kube-system", createdAt: NOW - MINUTE };
  it.each([
    ["waiting", "a replica", onX({})],
    ["utilization", "half its CPU", app("p", 2, { on: "x" })],
    ["utilization", "half its memory", onX({ requests: { memory: "8Gi" } })],
    ["utilization", "its GPU", [node("x", { allocatable: { [GPU]: 2 } }), onX({ requests: { [GPU]: 1 } })]],
    ["waiting", "CPU on a GPU node", [node("x", { allocatable: { [GPU]: 2 } }), app("p", 3, { on: "x" })]],
    [
      "waiting",
      "a large DaemonSet pod alone",
      app("agent", 3, { on: "x", owner: daemon, ...scratch({ hostPath: {} }) }),
    ],
    ["waiting", "a mirror pod", annotated("kubernetes.io/config.mirror", "hash", { owner: null })],
    ["waiting", "a finished pod", app("p", 3.5, { on: "x", owner: null, status: { phase: "Succeeded" } })],
    [
      "waiting",
      "a stuck terminating pod",
      app("p", 9, { on: "x", owner: null, metadata: { deletionTimestamp: iso(NOW - 30 * MINUTE) } }),
    ],
    ["waiting", "an expendable pod without room", app("p", 9, { on: "x", spec: { priority: -20 } })],
    ["node-protected", "its annotation", node("x", { annotations: { [`${CA}scale-down-disabled`]: "true" } })],
    ["node-protected", "Karpenter's annotation", node("x", { annotations: { "karpenter.sh/do-not-disrupt": "true" } })],
    ["pod-protected", "safe-to-evict false", annotated(`${CA}safe-to-evict`, "false")],
    ["pod-protected", "do-not-disrupt", annotated("karpenter.sh/do-not-disrupt", "true")],
    [
      "pod-protected",
      "a running do-not-disrupt time",
      annotated("karpenter.sh/do-not-disrupt", "1h", { status: { startTime: iso(NOW - MINUTE) } }),
    ],
    [
      "waiting",
      "one that is over",
      annotated("karpenter.sh/do-not-disrupt", "30s", { status: { startTime: iso(NOW - MINUTE) } }),
    ],
    ["no-controller", "a bare pod", onX({ owner: null })],
    ["no-controller", "a custom controller's pod", onX({ owner: { kind: "Workflow", name: "w" } })],
    ["waiting", "a bare pod that is safe to evict", annotated(`${CA}safe-to-evict`, "true", { owner: null })],
    ["local-storage", "an emptyDir", onX(scratch({ emptyDir: {} }))],
    ["local-storage", "a hostPath", onX(scratch({ hostPath: { path: "/var" } }))],
    ["waiting", "an emptyDir in memory", onX(scratch({ emptyDir: { medium: "Memory" } }))],
    [
      "waiting",
      "a volume that may be lost",
      annotated(`${CA}safe-to-evict-local-volumes`, "a, tmp", scratch({ emptyDir: {} })),
    ],
    ["system-pod", "a young system pod", onX(system)],
    ["waiting", "an old one", onX({ namespace: "kube-system" })],
    [
      "waiting",
      "one with a budget",
      [onX(system), { ...budget("b", "p", 1), metadata: { name: "b", namespace: "kube-system" } }],
    ],
    ["unmodelled-pod", "another scheduler's pod", onX({ spec: { schedulerName: "volcano" } })],
    ["unmodelled-pod", "resource claims", onX({ spec: { resourceClaims: [{ name: "gpu" }] } })],
    ["tolerates-drain", "a pod that tolerates everything", onX({ spec: { tolerations: [{ operator: "Exists" }] } })],
    ["disruption-budget", "a spent budget", [onX({}), budget("b", "p", 0)]],
    ["waiting", "more pods than a budget allows at once", [replicas("p", 2, 0.1, { on: "x" }), budget("b", "p", 1)]],
    ["disruption-budget", "an empty selector", [onX({}), budget("b", "p", 0, { selector: {} })]],
    ["waiting", "no selector", [onX({}), budget("b", "p", 0, { selector: null })]],
    [
      "disruption-budget",
      "an outdated status",
      [
        onX({}),
        {
          ...budget("b", "p", { disruptionsAllowed: 1, observedGeneration: 1 }),
          metadata: { name: "b", generation: 2 },
        },
      ],
    ],
    [
      "waiting",
      "an unready pod of a healthy budget",
      [onX(unready), budget("b", "p", { currentHealthy: 2, desiredHealthy: 2 })],
    ],
    [
      "disruption-budget",
      "one of an unhealthy budget",
      [onX(unready), budget("b", "p", { currentHealthy: 1, desiredHealthy: 2 })],
    ],
    [
      "waiting",
      "one that may always go",
      [onX(unready), budget("b", "p", 0, { unhealthyPodEvictionPolicy: "AlwaysAllow" })],
    ],
    ["multiple-budgets", "two budgets", [onX({}), budget("one", "p", 1), budget("two", "p", 1)]],
    ["no-room", "a selector", onX({ spec: { nodeSelector: { [HOST]: "x" } } })],
    [
      "no-room",
      "a volume's zone",
      [node("x", { zone: "zone-b" }), volumeIn("data", "zone-b"), onX({ spec: mounts("data") })],
    ],
    [
      "waiting",
      "its own ReadWriteOncePod claim",
      [volumeIn("data", "zone-a", undefined, ["ReadWriteOncePod"]), onX({ spec: mounts("data") })],
    ],
    ["no-room", "an unready destination", [onX({}), node("target", { ready: false })]],
    ["no-room", "a cordoned destination", [onX({}), node("target", { cordoned: true })]],
    ["no-room", "room that a pending pod needs", [onX({}), app("next", 4)]],
    [
      "no-room",
      "a host spread, of which it stays a domain",
      ["x", "target"].map((on, i) => app(`p-${i}`, 0.1, { on, spec: spread("p", HOST) })),
    ],
    ["waiting", "a family that fits elsewhere", [onX({}), app("side", 1, { on: "x", spec: near("p") })]],
    [
      "no-room",
      "one that does not",
      [onX({}), app("side", 1, { on: "x", spec: near("p") }), app("base", 3, { on: "target" })],
    ],
  ])("%s: %s", (code, _, objects) => {
    const result = planOf([beside(["x"]), objects]);
    expect(whyKept(result, "x").code).toBe(code);
    expect(unneeded(result)).toEqual(code === "waiting" ? ["x"] : []);
  });

  it("is named", () => {
    const result = planOf([beside(["x"]), onX({}), budget("one", "p", 1), budget("two", "p", 1)]);
    expect(whyKept(result, "x")).toMatchObject({ pod: "default/p", budgets: ["default/one", "default/two"] });
    expect(whyKept(result, "target").code).toBe("unmanaged");
  });

  it("can be an embedder's rule", () => {
    const evictionRules = [
      { name: "leader", reads: { podAnnotations: ["role"] }, hold: ({ annotations }) => annotations.role },
    ];
    const result = planOf([beside(["x"]), annotated("role", "it leads")], { extensions: { evictionRules } });
    expect(whyKept(result, "x")).toMatchObject({
      code: "eviction-rule",
      message: "pod default/p is held by leader: it leads",
    });
  });

  it("can be an ambiguous instance", () => {
    const twin = { ...node("y"), spec: node("x").spec };
    const result = planOf([beside(["x"]), twin]);
    expect(["x", "y"].map((name) => whyKept(result, name).code)).toEqual(["ambiguous-instance", "ambiguous-instance"]);
  });
});

describe("candidates are judged together", () => {
  const onEach = (names, cpu, more = {}) => names.map((on, i) => app(`web-${i}`, cpu, { on, ...more }));
  it.each([
    ["no room is counted twice", [beside(["x", "y"]), onEach(["x", "y"], 1.5, { spec: apart("web") })], 1],
    [
      "one light node takes the others' pods",
      [nodeGroup("g", { nodes: ["x", "y", "z"] }), ["x", "y", "z"].map((n) => node(n)), onEach(["x", "y", "z"], 1)],
      2,
    ],
    ["a budget is shared", [beside(["x", "y", "z"]), onEach(["x", "y", "z"], 1), budget("b", "web", 2)], 2],
    ["the minimum holds for the batch", beside(["w", "x", "y", "z"], { minSize: 2 }), 2],
    ["nodes that are only ordered do not hold it up", beside(["x", "y"], { minSize: 2, targetSize: 4 }), 0],
  ])("%s", (_, world, count) => expect(planOf(world).unneeded).toHaveLength(count));

  it("within the cluster's minimums", () => {
    expect(planOf(beside(["x", "y", "z"]), { options: { limits: { minCores: 12 } } }).unneeded).toHaveLength(1);
  });

  it("with each group's own threshold", () => {
    const world = [beside(["x"], { options: { utilizationThreshold: 0.8 } }), app("p", 3, { on: "x" })];
    expect(unneeded(planOf(world))).toEqual(["x"]);
    expect(unneeded(planOf(world, { options: { groups: { g: { utilizationThreshold: 0.7 } } } }))).toEqual([]);
  });

  it("keeping zones balanced", () => {
    const names = ["a1", "b1", "b2", "c1", "c2", "c3"];
    const nodes = names.map((name) => node(name, { zone: `zone-${name[0]}` }));
    const gone = unneeded(planOf([nodeGroup("g", { nodes: names, zones: ZONES, minSize: 3 }), nodes]));
    expect(gone.map((name) => name[0])).toEqual(["b", "c", "c"]);
  });

  it("and the one that has waited longest keeps its claim", () => {
    const world = (cpu) => [
      beside(["x", "y"]),
      app("web-0", cpu, { on: "x", spec: apart("web") }),
      app("web-1", 1.5, { on: "y", spec: apart("web") }),
    ];
    expect(unneeded(planOf(world(1)))).toEqual(["x"]);
    const result = planOf(world(1), { memory: planOf(world(3)).memory, now: NOW + MINUTE });
    expect(result.unneeded).toMatchObject([{ node: "y", since: NOW, moves: [{ pod: "default/web-1", to: "target" }] }]);
  });
});

describe("a drain starts", () => {
  const after = (minutes, world, options = {}) =>
    planOf(world, { options, memory: planOf(world, { options }).memory, now: NOW + minutes * MINUTE });

  it("once the waiting time has passed, for a tenth of the group", () => {
    const names = times(20, (i) => `n${i}`);
    const world = [beside(names), names.map((on) => pod(`on-${on}`, { on }))];
    expect([after(9, world).removals.length, after(10, world).removals.length]).toEqual([0, 2]);
    expect(after(10, beside(names)).removals).toHaveLength(20);
  });

  it("not for pods tied to each other, whose replacements would wait for the old ones' node", () => {
    const result = after(10, [beside(["x"]), replicas("ring", 2, 0.1, { on: "x", spec: near("ring") })]);
    expect([result.removals, whyKept(result, "x").code]).toEqual([[], "would-strand"]);
    const family = [onX({}), app("side", 0.1, { on: "x", spec: near("p") })];
    expect(after(10, [beside(["x"]), family]).removals).toHaveLength(1);
  });

  it("not if the scheduler's spreading would strand a pod that a tight packing fits", () => {
    const pods = [0.7, 0.6, 0.5].map((cpu, i) => app(`p${i}`, cpu, { on: "x" }));
    const targets = [node("target", { allocatable: { cpu: 0.7 } }), node("wide", { allocatable: { cpu: 1.1 } })];
    const result = after(10, [beside(["x"]), targets, pods]);
    expect([unneeded(result), result.removals, whyKept(result, "x").code]).toEqual([["x"], [], "would-strand"]);
  });
});

describe("on their own", () => {
  it("the usage tracker places again only the claims on a destination that filled", () => {
    const objects = [
      ["a", "b", "c", "x", "y"].map((name) => node(name)),
      app("px", 3, { on: "x" }),
      app("py", 3, { on: "y" }),
    ];
    const tracker = createUsageTracker();
    const destinations = (more) =>
      tracker.reserve(snapshotOf([objects, more]), ["x", "y"]).map((each) => each.moves?.[0].to ?? each.reason.code);
    expect(destinations([])).toEqual(["a", "b"]);
    expect(destinations([app("new", 2, { on: "a" })])).toEqual(["c", "b"]);
    expect(destinations([app("new", 2, { on: "a" }), app("newer", 2, { on: "c" })])).toEqual(["b", "no-room"]);
  });

  it("a follower's claim keeps its anchor in the zone", () => {
    const nodes = [node("a"), node("x"), node("y", { zone: "zone-b" }), node("z", { zone: "zone-b" })];
    const pods = [app("side", 0.1, { on: "x", spec: near("db", ZONE) }), app("db", 1, { on: "y" })];
    expect(createUsageTracker().reserve(snapshotOf([nodes, pods]), ["x", "y"])).toMatchObject([
      { fits: true, moves: [{ to: "z" }] },
      { fits: true, moves: [{ to: "z" }] },
    ]);
  });

  it("timers run until their node is needed", () => {
    const timers = createUnneededTimers([{ node: "old", since: 0 }]);
    for (const name of ["new", "old", "busy"]) timers.markUnneeded(name, 5);
    timers.markNeeded("busy");
    expect(timers.list()).toEqual([
      { node: "old", since: 0 },
      { node: "new", since: 5 },
    ]);
    expect(timers.due(10, 10)).toEqual(["old"]);
  });
});
