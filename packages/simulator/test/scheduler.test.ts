import { describe, expect, it } from "vitest";
import { budget, cluster, deployment, HOST, live, named, node, pod, spread, times, workload, ZONE } from "./support.ts";

const nodeOf = async (objects, config = {}) => named(await cluster(objects, config), "p").spec.nodeName;
const scheduled = (sim, name) => named(sim, name).status.conditions.find(({ type }) => type === "PodScheduled");
const soft = [{ key: "soft", effect: "PreferNoSchedule" }];
const term = (app) => ({ labelSelector: { matchLabels: { app } }, topologyKey: HOST });
const near = (app) => ({ podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term(app)] } });

describe("scoring", () => {
  it("prefers the least allocated node", async () => {
    expect(await nodeOf([node("a"), node("b"), pod("x", { on: "a" }), pod("p")])).toBe("b");
  });

  it("prefers the better balance of two nodes that are as full", async () => {
    const residents = [pod("x", { on: "a", cpu: "2", memory: "0" }), pod("y", { on: "b", cpu: "0", memory: "8Gi" })];
    expect(await nodeOf([node("a"), node("b"), residents, pod("p", { cpu: "1", memory: "0" })])).toBe("b");
    expect(await nodeOf([node("a"), node("b"), residents, pod("p", { cpu: "0", memory: "4Gi" })])).toBe("a");
  });

  it("avoids PreferNoSchedule until the other nodes are full", async () => {
    const sim = await cluster([node("a", { taints: soft }), node("b"), deployment("web", 5)]);
    expect(spread(sim, "web")).toEqual({ a: 1, b: 4 });
  });

  it("weighs a soft taint above one preference, and below two", async () => {
    const preference = { matchExpressions: [{ key: HOST, operator: "In", values: ["a"] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] };
    const podAffinity = {
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: term("x") }],
    };
    const rest = [node("a", { taints: soft }), node("b"), pod("x", { on: "a" }), pod("y", { on: "b" })];
    expect(await nodeOf([...rest, pod("p", { affinity: { nodeAffinity } })])).toBe("b");
    expect(await nodeOf([...rest, pod("p", { affinity: { nodeAffinity, podAffinity } })])).toBe("a");
  });

  it("draws a pod to those that require it nearby", async () => {
    expect(await nodeOf([node("a"), node("b"), pod("f", { on: "a", cpu: "2", affinity: near("p") }), pod("p")])).toBe(
      "a",
    );
  });

  it("spreads a ReplicaSet's pods by default, but not a Job's", async () => {
    const nodes = [node("a", { cpu: "64" }), node("b", { cpu: "64" }), pod("x", { on: "b", cpu: "8", memory: "2Gi" })];
    const small = { cpu: "10m", memory: "1Mi" };
    expect(spread(await cluster([nodes, deployment("web", 6, small)]), "web")).toEqual({ a: 3, b: 3 });
    expect(spread(await cluster([nodes, workload("Job", "job", { parallelism: 6 }, small)]), "job")).toEqual({ a: 6 });
  });

  it("breaks ties by the seed", async () => {
    const objects = [times(8, (i) => node(`n${i}`)), pod("p")];
    const choices = () => Promise.all(times(12, (seed) => nodeOf(objects, { seed })));
    const first = await choices();
    expect(new Set(first).size).toBeGreaterThan(3);
    expect(await choices()).toEqual(first);
  });
});

describe("the queue", () => {
  it("serves priority and then age, and marks the rest unschedulable", async () => {
    const never = { cpu: "2", preemptionPolicy: "Never" };
    const sim = await cluster([
      node("n"),
      { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "high" }, value: 10 },
      pod("young", { ...never, created: "2025-01-01T00:00:00Z" }),
      pod("old", { ...never, created: "2021-01-01T00:00:00Z" }),
      pod("urgent", { ...never, created: "2029-01-01T00:00:00Z", priorityClassName: "high" }),
    ]);
    expect(["urgent", "old", "young"].map((name) => scheduled(sim, name).status)).toEqual(["True", "True", "False"]);
    expect(scheduled(sim, "young").reason).toBe("Unschedulable");
    sim.delete(pod("old"));
    await sim.advance("29s");
    expect(sim.status().pendingPods).toBe(1);
    await sim.advance("2s");
    expect(sim.status().pendingPods).toBe(0);
  });

  it("leaves gated pods and other schedulers' pods alone", async () => {
    const sim = await cluster([
      node("n"),
      pod("p", { schedulingGates: [{ name: "g" }] }),
      pod("q", { schedulerName: "other" }),
    ]);
    expect([scheduled(sim, "p").reason, named(sim, "q").status.conditions]).toEqual(["SchedulingGated", undefined]);
    sim.apply(pod("p"));
    await sim.advance("1s");
    expect([named(sim, "p").spec.nodeName, named(sim, "q").spec.nodeName]).toEqual(["n", undefined]);
  });

  it("tries a follower again once its anchor is bound", async () => {
    expect(await nodeOf([node("n"), pod("p", { affinity: near("anchor"), priority: 5 }), pod("anchor")])).toBe("n");
  });

  it("applies the extensions' predicates", async () => {
    const extensions = { predicates: [{ name: "not-b", refuse: (_, { name }) => (name === "b" ? "no" : undefined) }] };
    expect(await nodeOf([node("a"), node("b"), pod("x", { on: "a" }), pod("p")], { extensions })).toBe("a");
  });
});

describe("preemption", () => {
  const filler = (on, priority) => times(4, (i) => pod(`${on}${i}`, { app: on, on, priority }));

  it("evicts the fewest pods of the lowest priority, and holds their room", async () => {
    const sim = await cluster([
      node("a"),
      node("b"),
      filler("a", 5),
      filler("b", 1),
      pod("p", { cpu: "2", priority: 9 }),
    ]);
    expect([live(sim, "a").length, live(sim, "b").length, named(sim, "p").status.nominatedNodeName]).toEqual([
      4,
      2,
      "b",
    ]);
    const [victim] = sim.pods({ app: "b" }).filter(({ metadata }) => metadata.deletionTimestamp);
    sim.delete(victim, { gracePeriodSeconds: 0 });
    sim.apply(pod("thief"));
    await sim.advance("30s");
    expect([named(sim, "p").spec.nodeName, named(sim, "thief").spec.nodeName]).toEqual(["b", undefined]);
    expect(live(sim, "b")).toHaveLength(2);
  });

  it("spares a budget if it can", async () => {
    const sim = await cluster([
      node("a"),
      node("b"),
      filler("a", 5),
      filler("b", 1),
      budget("b", "b", { minAvailable: 4 }),
    ]);
    sim.apply(pod("p", { priority: 9 }));
    await sim.advance("1m");
    expect(named(sim, "p").spec.nodeName).toBe("a");
  });

  it("evicts just the pod that anti-affinity is about", async () => {
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term("foe")] } };
    const sim = await cluster([
      node("n"),
      pod("foe", { on: "n" }),
      pod("friend", { on: "n" }),
      pod("p", { priority: 1, affinity }),
    ]);
    expect([live(sim, "foe").length, live(sim, "friend").length]).toEqual([0, 1]);
  });

  it.each([{ priority: 1 }, { priority: 9, preemptionPolicy: "Never" }, { priority: 9, cpu: "5" }])(
    "evicts nothing for %j",
    async (spec) => {
      expect(live(await cluster([node("a"), filler("a", 1), pod("p", spec)]), "a")).toHaveLength(4);
    },
  );
});

describe("volumes", () => {
  const storageClass = (volumeBindingMode) => ({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "disk", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: "disk.example.com",
    volumeBindingMode,
  });
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const db = workload("StatefulSet", "db", { volumeClaimTemplates: [{ metadata: { name: "data" }, spec }] });

  it.each(["WaitForFirstConsumer", "Immediate"])("ties a pod to its volume's zone under %s", async (mode) => {
    const sim = await cluster([storageClass(mode), node("a", { zone: "a" }), node("b", { zone: "b" }), db]);
    const home = named(sim, "db-0").spec.nodeName;
    const [{ matchExpressions }] = sim.list("PersistentVolume")[0].spec.nodeAffinity.required.nodeSelectorTerms;
    expect(matchExpressions).toEqual([{ key: ZONE, operator: "In", values: [home] }]);
    sim.delete(node(home));
    await sim.advance("1m");
    expect(scheduled(sim, "db-0").reason).toBe("Unschedulable");
    sim.apply(node("again", { zone: home }));
    await sim.advance("1s");
    expect(named(sim, "db-0").spec.nodeName).toBe("again");
  });

  it("gives an ephemeral volume the lifetime of its pod", async () => {
    const volumes = [{ name: "scratch", ephemeral: { volumeClaimTemplate: { spec } } }];
    const sim = await cluster([storageClass("WaitForFirstConsumer"), node("a"), pod("p", { volumes })]);
    expect(sim.list("PersistentVolumeClaim")).toMatchObject([
      { metadata: { name: "p-scratch" }, status: { phase: "Bound" } },
    ]);
    sim.delete(pod("p"));
    await sim.advance("1m");
    expect([sim.list("PersistentVolumeClaim"), sim.list("PersistentVolume")]).toEqual([[], []]);
  });
});
