import { describe, expect, it } from "vitest";
import { createSimulation } from "../src/index.ts";
import { budget, cluster, deployment, evict, live, named, node, pod, signal, times, workload } from "./support.ts";

const statusOf = (sim) => sim.list("PodDisruptionBudget")[0].status;

describe("nodes", () => {
  it("patches only the version that was read", async () => {
    const sim = await cluster([node("n")]);
    const { resourceVersion } = sim.nodes()[0].metadata;
    const taints = [{ key: "k", effect: "NoSchedule" }];
    const patch = { resourceVersion, taints, annotations: { a: "1", b: "2" } };
    expect(await sim.cluster.patchNode("n", patch, signal)).toBe("patched");
    expect(await sim.cluster.patchNode("n", patch, signal)).toBe("conflict");
    expect(await sim.cluster.patchNode("other", patch, signal)).toBe("gone");

    const second = { resourceVersion: sim.nodes()[0].metadata.resourceVersion, taints, unschedulable: true };
    await sim.cluster.patchNode("n", { ...second, annotations: { a: null } }, signal);
    await sim.advance("1s");
    const { metadata, spec } = await sim.cluster.readNode("n", signal);
    expect(metadata.annotations).toEqual({ b: "2" });
    expect(spec.taints.map(({ key }) => key)).toEqual(["k", "node.kubernetes.io/unschedulable"]);
  });

  it("deletes only the node with the given uid, and then collects its pods", async () => {
    const sim = await cluster([node("n"), pod("p", { on: "n" })]);
    await sim.cluster.deleteNode({ name: "n", uid: "an-earlier-one" }, signal);
    expect(sim.nodes()).toHaveLength(1);
    await sim.cluster.deleteNode({ name: "n", uid: sim.nodes()[0].metadata.uid }, signal);
    await sim.advance("1s");
    expect([sim.nodes(), sim.pods()]).toEqual([[], []]);
  });
});

describe("evictions", () => {
  it("terminates gracefully, and a second eviction can only shorten the grace period", async () => {
    const sim = await cluster([node("n"), pod("p", { on: "n", terminationGracePeriodSeconds: 60 })]);
    const target = named(sim, "p");
    expect(await evict(sim, target)).toBe("evicted");
    await evict(sim, target, { gracePeriodSeconds: 600 });
    await evict(sim, target, { gracePeriodSeconds: 20 });
    await sim.advance("19s");
    expect(named(sim, "p").metadata.deletionGracePeriodSeconds).toBe(20);
    await sim.advance("2s");
    expect(await evict(sim, target)).toBe("gone");
    expect(sim.status().evictions).toBe(1);
  });

  it("spends a budget at once, and refills it when the replacement is ready", async () => {
    const sim = await cluster([
      node("n", { cpu: "8" }),
      deployment("web", 4),
      budget("b", "web", { maxUnavailable: 1 }),
    ]);
    const [first, second] = live(sim, "web");
    expect([await evict(sim, first), await evict(sim, second)]).toEqual(["evicted", "blocked"]);
    await sim.advance("1s");
    expect(statusOf(sim)).toMatchObject({ expectedPods: 4, currentHealthy: 3, disruptionsAllowed: 0 });
    await sim.advance("3s");
    expect(await evict(sim, second)).toBe("evicted");
  });

  it.each([
    [{ minAvailable: 5 }, 2],
    [{ minAvailable: "50%" }, 3],
    [{ maxUnavailable: "30%" }, 3],
    [{ maxUnavailable: 0 }, 0],
    [{}, 0],
  ])("allows of seven pods under %j: %i", async (spec, allowed) => {
    const pods = times(7, (i) => pod(`p${i}`, { app: "web", on: "n", owner: "ReplicaSet/web" }));
    const sim = await cluster([node("n", { cpu: "8" }), pods, budget("b", "web", spec)]);
    expect(statusOf(sim).disruptionsAllowed).toBe(allowed);
  });

  it("allows nothing if maxUnavailable covers a controller without a scale", async () => {
    const sim = await cluster([
      node("n"),
      workload("Job", "job", { parallelism: 2 }),
      budget("b", "job", { maxUnavailable: 1 }),
    ]);
    expect(await evict(sim, live(sim, "job")[0])).toBe("blocked");
  });

  it("refuses a running pod under two budgets, but not a pending one", async () => {
    const budgets = ["one", "two"].map((name) => budget(name, "web", { minAvailable: 0 }));
    const sim = await cluster([
      node("n"),
      pod("a", { app: "web", on: "n" }),
      pod("b", { app: "web", cpu: "9" }),
      budgets,
    ]);
    expect([await evict(sim, named(sim, "a")), await evict(sim, named(sim, "b"))]).toEqual(["refused", "evicted"]);
  });

  it.each([
    [{ minAvailable: 1 }, "evicted"],
    [{ minAvailable: 2 }, "blocked"],
    [{ minAvailable: 2, unhealthyPodEvictionPolicy: "AlwaysAllow" }, "evicted"],
  ])("treats an unready pod beside a ready one under %j as %s", async (spec, outcome) => {
    const sick = pod("sick", { app: "web", annotations: { "bellows/ready": "false" } });
    const sim = await cluster([node("n"), pod("well", { app: "web" }), sick, budget("b", "web", spec)]);
    expect(await evict(sim, named(sim, "sick"))).toBe(outcome);
    expect(await evict(sim, named(sim, "well"))).toBe("blocked");
  });

  it("charges the budget for two minutes when the uid is wrong", async () => {
    const sim = await cluster([node("n"), deployment("web", 2), budget("b", "web", { maxUnavailable: 1 })]);
    expect(await evict(sim, live(sim, "web")[0], { uid: "an-earlier-one" })).toBe("gone");
    await sim.advance("119s");
    expect([live(sim, "web").length, statusOf(sim).disruptionsAllowed]).toEqual([2, 0]);
    await sim.advance("2s");
    expect(statusOf(sim).disruptionsAllowed).toBe(1);
  });
});

describe("faults", () => {
  async function watched(sim) {
    const seen = [];
    const note = (verb) => (kind, object) => kind === "Node" && seen.push(`${verb} ${object.metadata.name}`);
    const relist = (kind) => ({ add: (object) => note("list")(kind, object), commit() {} });
    const stop = new AbortController();
    const watch = await sim.cluster.watch({ upsert: note("upsert"), remove: note("remove"), relist }, stop.signal);
    return { seen, watch, stop };
  }

  it("holds changes back during a stall, while staleness grows", async () => {
    const sim = await cluster([node("a")]);
    const { seen, watch, stop } = await watched(sim);
    sim.stallWatch(60_000);
    sim.apply(node("b"));
    sim.delete(node("a"));
    await sim.advance("45s");
    expect([seen, watch.stalenessMs()]).toEqual([["list a"], 45_000]);
    await sim.advance("15s");
    expect([seen, watch.stalenessMs()]).toEqual([["list a", "upsert b", "remove a"], 0]);
    stop.abort();
    sim.apply(node("c"));
    await sim.advance("1s");
    expect(seen).toHaveLength(3);
  });

  it("drops the changes that a relist overtakes", async () => {
    const sim = await cluster([node("a")]);
    const { seen } = await watched(sim);
    sim.stallWatch(60_000);
    sim.apply(node("b"));
    sim.delete(node("a"));
    sim.relist();
    await sim.advance("2m");
    expect(seen).toEqual(["list a", "list b"]);
  });

  it("fails the named calls, with or without their effect", async () => {
    const sim = await cluster([node("n"), pod("p", { on: "n" })]);
    sim.failCalls({ calls: ["evictPod"] });
    sim.failCalls({ calls: ["evictPod"], lostReply: true });
    expect(await sim.cluster.listPodsOn("n", signal)).toHaveLength(1);
    await expect(evict(sim, named(sim, "p"))).rejects.toMatchObject({ code: "cluster-failed" });
    expect(live(sim, "p")).toHaveLength(1);
    await expect(evict(sim, named(sim, "p"))).rejects.toThrow("the reply was lost");
    expect(live(sim, "p")).toHaveLength(0);

    sim.failCalls({ forMs: 10_000 });
    await expect(sim.cluster.stateStore.save("x", undefined, signal)).rejects.toThrow("save");
    await sim.advance("10s");
    expect(await sim.cluster.stateStore.load(signal)).toBeUndefined();
    await expect(sim.cluster.readNode("n", AbortSignal.abort(new Error("stopped")))).rejects.toThrow("stopped");
  });
});

describe("bad input", () => {
  it.each([
    [deployment("web", -1), /^Deployment default\/web: spec.replicas/],
    [deployment("web", 1, { cpu: "lots" }), /^Deployment default\/web: spec.template.*lots/],
    [
      { kind: "StatefulSet", metadata: { name: "db" }, spec: {} },
      /^StatefulSet default\/db: spec.template: is required/,
    ],
    [pod("p", { annotations: { "bellows/runs-for": "soon" } }), /^Pod default\/p: .*runs-for.*"soon"/],
    [budget("b", "web", { minAvailable: "most" }), /^PodDisruptionBudget default\/b: spec.minAvailable/],
    [{ kind: "Pod", metadata: {} }, /metadata.name: is required/],
  ])("names the field and changes nothing: %#", async (object, message) => {
    const sim = await cluster([]);
    expect(() => sim.apply(node("n"), object)).toThrow(message);
    expect(sim.nodes()).toEqual([]);
  });

  it("refuses unknown settings and names", async () => {
    expect(() => createSimulation({ sead: 1 })).toThrow("sead: is not known");
    const sim = await cluster([]);
    expect(() => sim.scale("Deployment/web", 1)).toThrow("there is no Deployment/web in namespace default");
    expect(() => sim.delete(pod("p"))).toThrow("there is no Pod default/p");
    await expect(sim.advance(-1)).rejects.toMatchObject({ code: "invalid-input" });
  });

  it("ignores custom resources that reuse a kind's name", async () => {
    const sim = await cluster([{ apiVersion: "batch.example.com/v1", kind: "Job", metadata: { name: "j" }, spec: {} }]);
    expect(sim.list("Job")).toEqual([]);
  });
});
