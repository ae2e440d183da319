import { describe, expect, it } from "vitest";
import {
  cluster,
  deployment,
  evict,
  group,
  live,
  named,
  node,
  pod,
  ready,
  signal,
  spread,
  workload,
} from "./support.ts";

const names = (pods) => pods.map(({ metadata }) => metadata.name).sort();
const taintsOf = ({ spec }) => spec.taints.map(({ key, effect }) => `${key.replace(/.*\//, "")}:${effect}`);

describe("workloads", () => {
  it("scales a Deployment down by its pending pods first", async () => {
    const sim = await cluster([node("n"), deployment("web", 6)]);
    expect(spread(sim, "web")).toEqual({ n: 4, pending: 2 });
    sim.scale("Deployment/web", 3);
    await sim.advance("1s");
    expect(spread(sim, "web")).toEqual({ n: 3 });
    sim.delete(deployment("web", 0));
    await sim.advance("1m");
    expect(sim.pods()).toEqual([]);
  });

  it("rolls a changed Deployment within its surge and its unavailability", async () => {
    const sim = await cluster([node("n", { cpu: "64", memory: "64Gi" }), deployment("web", 8)]);
    sim.apply(deployment("web", 8, { cpu: "2" }));
    for (let i = 0; i < 200; i++) {
      await sim.advance(100);
      expect(ready(sim, "web").length).toBeGreaterThanOrEqual(6);
      expect(live(sim, "web").length).toBeLessThanOrEqual(10);
    }
    expect(ready(sim, "web").map(({ spec }) => spec.containers[0].resources.requests.cpu)).toEqual(Array(8).fill("2"));
  });

  it("adopts the pods of a dump rather than doubling them", async () => {
    const dumped = pod("web-5d4f-x", { app: "web", on: "n", owner: "ReplicaSet/web-5d4f" });
    dumped.metadata.labels["pod-template-hash"] = "5d4f";
    const set = workload("ReplicaSet", "web-5d4f", { replicas: 1 });
    set.metadata.ownerReferences = [{ kind: "Deployment", name: "web", controller: true }];
    const sim = await cluster([node("n"), deployment("web", 1), set, dumped]);
    expect(names(sim.pods())).toEqual(["web-5d4f-x"]);
    sim.scale("Deployment/web", 2);
    await sim.advance("1s");
    expect(sim.pods().map(({ metadata }) => metadata.ownerReferences[0].name)).toEqual(["web-5d4f", "web-5d4f"]);
  });

  it.each(["ReplicaSet", "StatefulSet", "Job", "DaemonSet", "Rollout"])(
    "replaces an evicted pod of a %s known only by reference, with its like",
    async (kind) => {
      const owned = (name, on, cpu) => pod(name, { app: "x", on, cpu, owner: `${kind}/x` });
      const sim = await cluster([node("a"), node("b"), owned("x-0", "a", "1"), owned("x-1", "b", "3")]);
      const before = named(sim, "x-1");
      await evict(sim, before);
      await sim.advance("1m");
      const [kept, replacement, ...more] = ready(sim, "x");
      expect([kept.metadata.name, replacement.spec.containers, more]).toEqual(["x-0", before.spec.containers, []]);
      expect(replacement.metadata.uid).not.toBe(before.metadata.uid);
      expect(replacement.metadata.name === "x-1").toBe(kind === "StatefulSet");
    },
  );

  it("replaces neither a bare pod nor one that a person took away from an unknown controller", async () => {
    const owned = ["x", "y"].map((name) => pod(name, { on: "n", owner: "ReplicaSet/r" }));
    const sim = await cluster([node("n"), pod("bare", { on: "n" }), owned]);
    await evict(sim, named(sim, "bare"));
    sim.delete(pod("x"));
    await sim.advance("1m");
    expect(names(sim.pods())).toEqual(["y"]);
  });

  it.each([true, false])("scales a StatefulSet by its ordinals (object present: %s)", async (declared) => {
    const start = declared ? workload("StatefulSet", "db", {}) : pod("db-0", { app: "db", owner: "StatefulSet/db" });
    const sim = await cluster([node("n"), start]);
    sim.scale("StatefulSet/db", 3);
    await sim.advance("1s");
    expect(live(sim, "db")).toHaveLength(declared ? 2 : 3);
    await sim.advance("10s");
    expect(names(ready(sim, "db"))).toEqual(["db-0", "db-1", "db-2"]);
    sim.scale("StatefulSet/db", 1);
    await sim.advance("2m");
    expect(names(sim.pods())).toEqual(["db-0"]);
  });

  it("runs a Job to its completions", async () => {
    const annotations = { "bellows/runs-for": "1m" };
    const sim = await cluster([node("n"), workload("Job", "job", { parallelism: 2, completions: 5 }, { annotations })]);
    const running = [];
    for (let minute = 0; minute < 4; minute++) {
      running.push(live(sim, "job").length);
      await sim.advance("65s");
    }
    expect(running).toEqual([2, 2, 1, 0]);
    expect(sim.pods().map(({ status }) => status.phase)).toEqual(Array(5).fill("Succeeded"));
  });

  it("runs a DaemonSet on the nodes that it selects and tolerates", async () => {
    const labels = { logs: "yes" };
    const cordoned = { ...node("cordoned", { labels }), spec: { unschedulable: true } };
    const tainted = node("tainted", { labels, taints: [{ key: "k", effect: "NoSchedule" }] });
    const agent = workload("DaemonSet", "agent", {}, { nodeSelector: labels });
    const sim = await cluster([node("plain", { labels }), node("other"), cordoned, tainted, agent]);
    expect(spread(sim, "agent")).toEqual({ plain: 1, cordoned: 1 });
    sim.apply(node("plain"), node("late", { labels }));
    await sim.advance("1s");
    expect(spread(sim, "agent")).toEqual({ late: 1, cordoned: 1 });
    sim.delete(agent);
    await sim.advance("1m");
    expect(sim.pods()).toEqual([]);
  });
});

describe("machines", () => {
  const managed = [
    group("g"),
    node("n", { group: "g" }),
    node("spare", { cpu: "8", taints: [{ key: "k", effect: "PreferNoSchedule" }], zone: "b" }),
  ];
  const terminate = (sim) =>
    sim.cloud.removeInstances({ group: "g", instances: [{ id: "n" }], mode: "shrink" }, signal);

  it("registers a machine, and follows it through its start-up", async () => {
    const machine = { startupTaints: [{ key: "cni", effect: "NoSchedule" }], lateResources: ["example.com/gpu"] };
    const template = { allocatable: { cpu: 4, memory: "8Gi", "example.com/gpu": 1 }, volumeLimits: { disk: 2 } };
    const sim = await cluster([pod("p")], {
      groups: [{ name: "g", targetSize: 1, readyMs: 10_000, template, machine }],
    });
    await sim.advance("1m");
    expect(taintsOf(sim.nodes()[0])).toEqual(["cni:NoSchedule", "not-ready:NoSchedule", "not-ready:NoExecute"]);
    await sim.advance("10s");
    expect(taintsOf(sim.nodes()[0])).toEqual(["cni:NoSchedule"]);
    expect(sim.nodes()[0].status.allocatable["example.com/gpu"]).toBeUndefined();
    await sim.advance("20s");
    expect(sim.nodes()[0].status.allocatable["example.com/gpu"]).toBe("1");
    expect(sim.list("CSINode")[0].spec.drivers).toMatchObject([{ name: "disk", allocatable: { count: 2 } }]);
    expect(sim.status()).toMatchObject({ nodesAdded: 1, pendingPods: 0, nodesByGroup: { g: 1 } });
  });

  it("records the pods on a terminated machine, and deletes its node", async () => {
    const sim = await cluster([managed, deployment("web", 1), pod("agent", { on: "n", owner: "DaemonSet/agent" })]);
    expect(sim.status()).toMatchObject({ nodes: 2, nodesAdded: 0, dollarsPerHour: 1 });
    await terminate(sim);
    expect(sim.stranded().map(({ node, pod, excuse }) => [node, pod.metadata.labels.app, excuse])).toEqual([
      ["n", "web", undefined],
      ["n", "agent", "daemon-set"],
    ]);
    expect(sim.status()).toMatchObject({ nodes: 1, nodesRemoved: 1, nodesLost: 0, dollarsPerHour: 0 });
    await sim.advance("1m");
    expect([names(sim.nodes()), spread(sim, "web"), sim.pods().length]).toEqual([["spare"], { spare: 1 }, 1]);
  });

  it("counts a pod that is still within its grace period as harmed, but none that the cloud took", async () => {
    const [first, second] = [
      await cluster([managed, deployment("web", 1)]),
      await cluster([managed, deployment("web", 1)]),
    ];
    await evict(first, live(first, "web")[0]);
    await terminate(first);
    second.cloud.reclaim("g", "n");
    expect(first.stranded().map(({ excuse }) => excuse)).toEqual([undefined]);
    expect([second.stranded(), second.status().nodesLost]).toEqual([[], 1]);
  });

  it("without a cloud controller, leaves the node unreachable and its pods terminating", async () => {
    const sim = await cluster([managed, deployment("web", 1)], { deleteGoneNodes: false });
    await terminate(sim);
    await sim.advance("5m");
    expect(taintsOf(sim.nodes()[0])).toEqual(["unreachable:NoSchedule", "unreachable:NoExecute"]);
    expect([spread(sim, "web"), ready(sim, "web")]).toEqual([{ n: 1 }, []]);
    await sim.advance("10m");
    expect([spread(sim, "web"), sim.pods().length]).toEqual([{ spare: 1 }, 2]);
  });

  it("keeps the pods of a zone that returns in time", async () => {
    const sim = await cluster([managed, deployment("web", 1)]);
    const before = names(ready(sim, "web"));
    sim.cloud.zoneOutage("a", { forMs: 180_000 });
    await sim.advance("2m");
    expect(ready(sim, "web")).toEqual([]);
    await sim.advance("10m");
    expect([names(ready(sim, "web")), taintsOf(sim.nodes()[0])]).toEqual([before, []]);
  });

  it("evicts for a NoExecute taint when each toleration ends", async () => {
    const tolerating = (name, tolerationSeconds) =>
      pod(name, { on: "n", tolerations: [{ key: "k", operator: "Exists", tolerationSeconds }] });
    const sim = await cluster([
      node("n"),
      pod("none", { on: "n" }),
      tolerating("brief", 100),
      tolerating("always", undefined),
    ]);
    sim.apply(node("n", { taints: [{ key: "k", effect: "NoExecute" }] }));
    await sim.advance("1m");
    expect(names(sim.pods())).toEqual(["always", "brief"]);
    await sim.advance("2m");
    expect(names(sim.pods())).toEqual(["always"]);
  });
});
