import { describe, expect, it } from "vitest";
import { budget, deployment, live, node, spread, ZONE } from "../../../simulator/test/support.ts";
import { decoys, fleet, followers, near, outgrown, pods, simulation } from "./families.ts";

const RED = ["red", "red-near"];
const LARGE = [expect.stringContaining("large")];
const unsteered = (more = {}) => ({ options: { relocation: { maxBystanders: 0, ...more } } });
const evicted = (seen) => seen.podEvicted.map(({ pod, node }) => `${pod.name.replace(/-[^-]*$/, "")} ${node}`);

describe("a move", () => {
  it("waits for its destination, evicts the anchor first, and leaves no taint", async () => {
    const { sim, seen, taints, nodesOf, outcomes } = simulation(outgrown(), { cloud: { bootMs: 300_000 } });
    await sim.advance("290s");
    expect([seen.podEvicted, taints()]).toEqual([[], []]);
    await sim.advance("3m");
    expect(evicted(seen)).toEqual(["red home", "red-near home", "red-near home", "red-near home"]);
    expect(seen.podEvicted[1].at).toBeGreaterThan(seen.podEvicted[0].at);
    expect([nodesOf(...RED), outcomes(), taints()]).toEqual([LARGE, ["done"], []]);
    expect(sim.cloud.history().launched).toBe(1);
  });

  it("keeps the nodes of later moves from a scale-down that would take any idle node at once", async () => {
    const apps = ["a", "b", "c", "d"];
    const families = apps.map((app) => [pods(app, ["home"]), followers(app, [null, null, null])]);
    const options = { scaleDown: { unneededMs: 0, delayAfterAddMs: 0 } };
    const { sim, nodesOf } = simulation([fleet("small", ["home"]), families], {
      options,
      cloud: { faults: { slowBoots: 0.6 } },
      seed: 3,
    });
    await sim.advance("12m");
    expect(apps.map((app) => nodesOf(app, `${app}-near`).length)).toEqual([1, 1, 1, 1]);
    expect(sim.cloud.history()).toMatchObject({ launched: 3, terminated: 0 });
  });

  it("makes room by moving an unrelated pod, and never closes the node", async () => {
    const objects = [
      fleet("small", ["home"]),
      pods("red", ["home"]),
      followers("red", ["home", null]),
      pods("web", ["home"], { cpu: "2" }),
    ];
    const { sim, seen, taints, nodesOf, outcomes, until } = simulation(objects);
    await until(() => seen.podEvicted.length > 0);
    expect(taints()).toEqual(["home PreferNoSchedule"]);
    await sim.advance("2m");
    expect([evicted(seen), nodesOf(...RED), outcomes(), taints()]).toEqual([["web home"], ["home"], ["done"], []]);
  });

  it("clears a neighbour's family and an unrelated pod from around an anchor that must stay", async () => {
    const red = [pods("red", ["home"], { owner: undefined }), followers("red", [null], { cpu: "3" })];
    const others = [pods("blue", ["home"]), followers("blue", ["home"]), pods("web", ["home"])];
    const { sim, nodesOf, outcomes } = simulation([fleet("small", ["home"]), red, others]);
    await sim.advance("6m");
    expect([nodesOf(...RED), nodesOf("blue", "blue-near").length, outcomes()]).toEqual([["home"], 1, ["done", "done"]]);
    expect(sim.status()).toMatchObject({ pendingPods: 0, evictions: 3, nodesAdded: 1 });
  });

  it("takes a chain along", async () => {
    const { sim, nodesOf, outcomes } = simulation([outgrown(), followers("red-near", ["home", null], { cpu: "500m" })]);
    await sim.advance("5m");
    expect([nodesOf(...RED, "red-near-near"), outcomes()]).toEqual([LARGE, ["done"]]);
  });

  it("takes pods that are tied to each other to one node, past a decoy", async () => {
    const ring = pods("ring", ["home", "home", "home", "home", null], { memory: "4Gi", affinity: near("ring") });
    const fleets = [fleet("small", ["home"]), fleet("large", [], { cpu: "8", memory: "20Gi" })];
    const lure = fleet("decoy", ["decoy"], { cpu: "4", memory: "64Gi", minSize: 1, maxSize: 1 });
    for (const config of [{}, unsteered()]) {
      const { sim, nodesOf, outcomes } = simulation([fleets, lure, ring], config);
      await sim.advance("6m");
      expect([nodesOf("ring"), outcomes(), sim.status().nodesAdded]).toEqual([LARGE, ["done"], 1]);
    }
  });

  it("takes followers along that carry the anchor's label too", async () => {
    const { sim, nodesOf, outcomes } = simulation(outgrown({}, { app: "red" }));
    await sim.advance("5m");
    expect([nodesOf("red"), live(sim, "red").length, outcomes()]).toEqual([LARGE, 6, ["done"]]);
  });

  it("takes a StatefulSet's anchor, whose successor has its name", async () => {
    const { sim, nodesOf, outcomes } = simulation(outgrown({ owner: "StatefulSet/red" }));
    await sim.advance("5m");
    expect([nodesOf(...RED), outcomes()]).toEqual([LARGE, ["done"]]);
  });

  it("serves the followers of several replicas, each beside one", async () => {
    const red = [pods("red", ["x", "y", "z"]), followers("red", Array(9).fill(null))];
    const web = pods("web", ["x", "x", "x", "y", "y", "y", "z", "z", "z"]);
    const { sim, nodesOf, outcomes } = simulation([fleet("small", ["x", "y", "z"]), red, web]);
    await sim.advance("6m");
    expect(nodesOf("red-near").sort()).toEqual(nodesOf("red").sort());
    expect(outcomes()).toEqual(["done", "done", "done"]);
    expect(sim.status()).toMatchObject({ pendingPods: 0, evictions: 3, nodesAdded: 3 });
  });

  it("takes a chain that is tied by zone to a zone that can grow, though its own has gaps", async () => {
    const zonal = { key: ZONE, cpu: "3" };
    const family = [
      pods("db", ["x"], { cpu: "500m" }),
      followers("db", ["x", "y", "z", null], zonal),
      followers("db-near", ["y"], { key: ZONE, cpu: "500m" }),
    ];
    const a = fleet("a", ["x", "y", "z", "gap"], { maxSize: 4, minSize: 4 });
    const objects = [a, pods("fixed", ["gap"], { cpu: "2", owner: undefined }), fleet("b", [], { zone: "b" }), family];
    const { sim, nodesOf, outcomes, taints } = simulation(objects);
    await sim.advance("8m");
    expect(nodesOf("db", "db-near", "db-near-near")).toEqual(Array(4).fill(expect.stringMatching(/^b-/)));
    expect([outcomes(), taints(), sim.status().nodesAdded]).toEqual([["done"], [], 4]);
  });

  it("also evicts a follower that reaches the old node as the move begins", async () => {
    const { sim, seen, nodesOf, until } = simulation(outgrown());
    await until(() => seen.podEvicted.length > 0, 100);
    sim.apply(...pods("late", ["home"], { cpu: "100m", affinity: near("red") }));
    await sim.advance("3m");
    expect(nodesOf(...RED, "late")).toEqual(LARGE);
  });

  it("counts as done though followers that were added meanwhile still wait, and the next move serves them", async () => {
    const { sim, seen, nodesOf, outcomes, until } = simulation([
      outgrown(),
      fleet("huge", [], { cpu: "16", memory: "64Gi" }),
    ]);
    await until(() => seen.podEvicted.length > 1);
    sim.apply(...followers("red", Array(9).fill(null)).slice(5));
    await sim.advance("5m");
    expect([nodesOf(...RED), outcomes()]).toEqual([[expect.stringContaining("huge")], ["done", "done"]]);
  });

  it("is not needed by a family that starts all at once", async () => {
    const workloads = [deployment("red", 1), deployment("red-near", 5, { affinity: near("red") })];
    const { sim, nodesOf } = simulation([fleet("small", []), fleet("large", [], { cpu: "8" }), workloads]);
    await sim.advance("3m");
    expect([nodesOf(...RED), sim.status()]).toMatchObject([LARGE, { evictions: 0, nodesAdded: 1 }]);
  });
});

describe("steering", () => {
  it("soft-taints no more bystanders than the cap, traps first, and none outside the groups", async () => {
    const roomy = fleet("roomy", ["roomy"], { cpu: "64", memory: "256Gi", minSize: 1 });
    const objects = [
      outgrown(),
      decoys(3),
      roomy,
      fleet("spare", ["z-spare"], { cpu: "64", memory: "256Gi", minSize: 1 }),
      node("static", { cpu: "200m" }),
    ];
    const { seen, taints, until } = simulation(objects, { options: { relocation: { maxBystanders: 3 } } });
    await until(() => seen.podEvicted.length > 0);
    expect(taints()).toEqual([0, 1, 2].map((i) => `decoy-${i} PreferNoSchedule`).concat("home NoSchedule"));
  });

  it("lands the anchor at the first try among decoys", async () => {
    const { sim, seen, nodesOf, taints } = simulation([outgrown(), decoys(5)]);
    await sim.advance("5m");
    expect([nodesOf(...RED), seen.podEvicted.length, taints()]).toEqual([LARGE, 4, []]);
  });

  it("buys no node for a pod that only the closed node has room for", async () => {
    const { sim, seen, until } = simulation(outgrown());
    await until(() => seen.podEvicted.length > 0);
    sim.apply(deployment("web", 1, { cpu: "500m", nodeSelector: { "bellows/node-group": "small" } }));
    await sim.advance("15s");
    expect(spread(sim, "web")).toEqual({ pending: 1 });
    await sim.advance("3m");
    expect([spread(sim, "web"), sim.cloud.history().launched]).toEqual([{ home: 1 }, 1]);
  });

  it("tries again from a decoy, and fetches the follower that joined the anchor there", async () => {
    const { sim, seen, nodesOf, outcomes, taints } = simulation([outgrown(), decoys(1)], unsteered());
    await sim.advance("5m");
    expect(evicted(seen).filter((each) => each.includes("decoy"))).toEqual(["red decoy-0", "red-near decoy-0"]);
    expect([nodesOf(...RED), outcomes(), taints()]).toEqual([LARGE, ["done"], []]);
  });

  it("gives up after its tries with an event, keeps the family whole, and backs off further each time", async () => {
    const { sim, seen, nodesOf, outcomes, taints, until } = simulation(
      [outgrown(), decoys(9)],
      unsteered({ maxTries: 2 }),
    );
    await until(() => outcomes().length === 1);
    expect(seen.relocationFinished[0]).toMatchObject({
      outcome: "given-up",
      message: expect.stringContaining("2 tries"),
    });
    expect(evicted(seen).filter((each) => each.startsWith("red "))).toHaveLength(2);
    await sim.advance("20s");
    expect(taints()).toEqual([]);
    expect(nodesOf(...RED).filter(Boolean)).toHaveLength(1);
    expect(seen.planned.at(-1).plan.pending[0]).toMatchObject({
      outcome: "waiting",
      reason: { code: "relocation-blocked" },
    });

    await until(() => seen.relocationStarted.length === 3, 10_000);
    const rests = [0, 1].map((i) => (seen.relocationStarted[i + 1].at - seen.relocationFinished[i].at) / 60_000);
    expect(rests[0]).toBeGreaterThanOrEqual(5);
    expect(rests[1]).toBeGreaterThanOrEqual(10);
  });

  it("does not try again at the cost of a Job's pod that has started beside the anchor", async () => {
    const job = pods("batch", [null], { cpu: "100m", memory: "9Gi", owner: "Job/batch", affinity: near("red") });
    const { sim, seen, outcomes } = simulation([outgrown(), decoys(1), job], unsteered());
    await sim.advance("5m");
    expect([spread(sim, "batch"), outcomes()]).toEqual([{ "decoy-0": 1 }, ["given-up"]]);
    expect(evicted(seen).filter((each) => each.includes("decoy"))).toEqual([]);
  });

  it("gives up and lifts its taints if the anchor never comes back", async () => {
    const [fleets, large, , rest] = outgrown();
    const { sim, seen, taints, until } = simulation([fleets, large, deployment("red", 1, { cpu: "100m" }), rest], {
      options: { relocation: { stepTimeoutMs: 20_000 } },
    });
    await until(() => seen.podEvicted.length > 0, 100);
    sim.scale("Deployment/red", 0);
    await sim.advance("2m");
    expect(seen.relocationFinished).toMatchObject([{ outcome: "given-up" }]);
    expect(taints()).toEqual([]);
  });
});

describe("hooks and budgets", () => {
  const hooked = (answer, objects = outgrown(), config = {}) => {
    const asked = [];
    const beforeDrain = async (request) => answer(asked.push(request));
    return { asked, ...simulation(objects, { extensions: { beforeDrain }, ...config }) };
  };

  it("a veto leaves every pod where it is, and nothing is bought", async () => {
    const { sim, seen, asked, taints } = hooked(() => ({ action: "veto", reason: "a release is on" }));
    await sim.advance("2m");
    expect(sim.cloud.history().launched).toBe(0);
    expect(asked).toMatchObject([{ node: "home", group: "small", purpose: "relocation", pods: { length: 4 } }]);
    expect(seen.relocationFinished).toMatchObject([
      { outcome: "given-up", message: expect.stringContaining("a release is on") },
    ]);
    expect([seen.podEvicted, taints()]).toEqual([[], []]);
  });

  it("a delay is kept, with the destination, and then the move goes on", async () => {
    const answer = (count) => (count === 2 ? { action: "delay", forMs: 60_000 } : { action: "proceed" });
    const options = { scaleDown: { unneededMs: 0, delayAfterAddMs: 0 } };
    const { sim, seen, asked, nodesOf, until } = hooked(answer, outgrown(), { options });
    await until(() => asked.length === 2);
    await sim.advance("55s");
    expect(seen.podEvicted).toEqual([]);
    await sim.advance("2m");
    expect([nodesOf(...RED), sim.cloud.history().launched]).toEqual([LARGE, 1]);
  });

  it("the hook is asked before the purchase, before the move, and before a second try", async () => {
    const { sim, asked } = hooked(() => ({ action: "proceed" }), [outgrown(), decoys(1)], unsteered());
    await sim.advance("5m");
    expect(asked.map((request) => request.node)).toEqual(["home", "home", "decoy-0"]);
  });

  it("a budget that appears before the first eviction calls the move off", async () => {
    const { sim, seen, taints, until } = simulation(outgrown());
    await until(() => taints().length > 0, 100);
    sim.apply(budget("near", "red-near", { minAvailable: 2 }));
    await sim.advance("2m");
    expect([seen.podEvicted, taints()]).toEqual([[], []]);
  });
});

describe("an interruption", () => {
  it.each([0, 1200_000])("a restart of %i ms at any step of a move with two tries resumes it", async (downMs) => {
    for (const [tainted, evictions] of [
      [1, 0],
      [1, 1],
      [2, 1],
      [2, 2],
      [2, 3],
    ]) {
      const { sim, nodesOf, outcomes, taints, until } = simulation([outgrown(), decoys(1)], unsteered());
      await until(() => taints().length === tainted && sim.status().evictions >= evictions, 500);
      sim.restart({ downMs });
      await sim.advance(downMs + 180_000);
      expect([nodesOf(...RED), outcomes(), taints()], `after ${evictions} evictions`).toEqual([LARGE, ["done"], []]);
      expect(sim.cloud.history().launched).toBe(1);
    }
  });

  it("a destination that is lost before the first eviction is replaced first", async () => {
    const { sim, seen, nodesOf, taints, until } = simulation(outgrown(), { options: { drain: { settleMs: 90_000 } } });
    await until(() => taints().length > 0);
    sim.cloud.reclaim("large", sim.cloud.history().launches[0].id);
    await sim.advance("5m");
    const [, second] = sim.cloud.history().launches;
    expect(seen.relocationStarted).toMatchObject([{ to: second.nodeName }]);
    expect(seen.podEvicted).toHaveLength(4);
    expect(nodesOf(...RED)).toEqual(LARGE);
  });

  it("switching relocation off lifts the taints", async () => {
    const { sim, seen, taints, until } = simulation([outgrown(), decoys(2)]);
    await until(() => taints().length > 0, 100);
    sim.autoscaler.setOptions({ relocation: { enabled: false } });
    await sim.advance("30s");
    expect([seen.podEvicted, taints(), live(sim, "red")[0].spec.nodeName]).toEqual([[], [], "home"]);
  });
});
