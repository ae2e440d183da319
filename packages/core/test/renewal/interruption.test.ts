import { describe, expect, test } from "vitest";
import {
  annotate,
  budget,
  changeNode,
  DRAIN_TAINT,
  deployment,
  fleet,
  harmed,
  live,
  MINUTE,
  PROTECTED,
  pool,
  ready,
  SLOW,
  tainted,
  truth,
} from "./support.ts";

const web = (replicas, more = {}) => deployment("web", replicas, { cpu: "2", ...more });
const handlerTaint = (name) => ({ taints: [{ key: `aws-node-termination-handler/${name}`, effect: "NoSchedule" }] });

describe("a termination handler's taint", () => {
  test.each(["spot-itn", "scheduled-maintenance", "asg-lifecycle-termination"])(
    "%s orders one successor at once, and evicts nothing",
    async (name) => {
      const { sim, seen, nodes } = await fleet(2, [web(4)]);
      changeNode(sim, nodes[0], handlerTaint(name));
      await sim.advance("15s");
      expect(seen.scaledUp).toMatchObject([{ count: 1, purpose: "interrupted" }]);
      expect(seen.plan.due).toMatchObject([{ node: nodes[0], reason: "interrupted", state: "launching" }]);
      await sim.advance("30m");
      expect(sim.status()).toMatchObject({ nodes: 3, nodesAdded: 1, evictions: 0 });
    },
  );

  test.each([
    ["a rebalance recommendation", "rebalance-recommendation", {}],
    ["a notice with the option off", "spot-itn", { interruption: { enabled: false } }],
  ])("%s orders nothing", async (_, name, options) => {
    const { sim, seen, nodes } = await fleet(2, [web(4)], options);
    changeNode(sim, nodes[0], handlerTaint(name));
    await sim.advance("1m");
    expect(seen.scaledUp).toEqual([]);
  });

  test("does not let a light node go before its pods have room", async () => {
    const { sim, nodes } = await fleet(1, [deployment("web", 1)]);
    sim.cloud.stockout({ group: "g" });
    changeNode(sim, nodes[0], handlerTaint("scheduled-maintenance"));
    await sim.advance("1h");
    expect(sim.status().evictions).toBe(0);
  });
});

describe("a provider's notice", () => {
  test("wakes the loop, and the pods leave once their node is there, ahead of the deadline", async () => {
    const { sim, seen, worst, nodes } = await fleet(2, [web(4)], { scanIntervalMs: MINUTE });
    await sim.advance("5s");
    sim.cloud.giveNotice("g", nodes[0]);
    await sim.advance("2s");
    expect([seen.scaledUp.length, tainted(sim, DRAIN_TAINT)]).toEqual([1, [nodes[0]]]);
    expect(seen.plan.due).toMatchObject([
      { state: "draining", strategy: "new-node", deadline: sim.clock.now() + 118_000 },
    ]);
    await sim.advance("10m");
    expect(sim.status()).toMatchObject({ nodes: 2, nodesAdded: 1, nodesRemoved: 1, nodesLost: 0, evictions: 2 });
    expect([worst.pending, harmed(sim)]).toEqual([0, []]);
  });

  test.each([
    ["reclaim", { g: 1, dear: 1 }],
    ["maintenance", { g: 2, dear: 0 }],
  ])("of a %s buys %j", async (kind, sizes) => {
    const { sim, nodes } = await fleet(2, [web(4)], {}, { groups: [pool("dear", { pricePerHour: 9 })] });
    sim.cloud.giveNotice("g", nodes[0], { kind });
    await sim.advance("5m");
    expect(sim.status().nodesByGroup).toEqual(sizes);
  });

  test("of a reclaim buys in another zone of the group", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)], {}, { group: { zones: ["a", "b"] } });
    sim.cloud.giveNotice("g", nodes[0]);
    await sim.advance("5m");
    expect(seen.scaledUp.map(({ zone }) => zone)).toEqual(["b"]);
  });

  test("without a successor in time, the pods still get their grace period", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)], {}, { cloud: { bootMs: 5 * MINUTE } });
    const deadline = sim.clock.now() + 2 * MINUTE;
    sim.cloud.giveNotice("g", nodes[0]);
    await sim.advance("10m");
    const left = seen.podEvicted.map(({ at }) => (deadline - at) / 1000);
    expect(left.map((seconds) => seconds >= 30 && seconds <= 45)).toEqual([true, true]);
    expect([seen.drainAborted, seen.scaledUp.length, sim.status().pendingPods]).toEqual([[], 1, 0]);
  });

  test("no window or minimum holds it", async () => {
    const options = { disruption: { budgets: [{ nodes: 0 }] }, scaleDown: { maxDrains: 0 } };
    const { sim, nodes } = await fleet(2, [deployment("web", 2)], options, { group: { minSize: 2 } });
    sim.cloud.giveNotice("g", nodes[0]);
    await sim.advance("5m");
    expect([sim.status().nodesRemoved, sim.status().nodesLost, truth(sim, "g").targetSize]).toEqual([1, 0, 2]);
  });

  test("protected pods and budgets hold, the other pods go, and the node is neither terminated nor put back", async () => {
    const objects = [
      deployment("kept", 1, { annotations: PROTECTED }),
      deployment("pinned", 1),
      budget("pinned", "pinned", { maxUnavailable: 0 }),
      deployment("free", 1),
    ];
    const { sim, seen, nodes } = await fleet(1, objects, { surge: { enabled: true } });
    sim.cloud.giveNotice("g", nodes[0], { kind: "maintenance", inMs: 120 * MINUTE });
    await sim.advance("119m");
    expect(seen.podEvicted.map(({ pod }) => pod.name.split("-")[0])).toEqual(["free"]);
    expect([seen.drainAborted, tainted(sim, DRAIN_TAINT), sim.status().nodesRemoved, sim.status().nodesAdded]).toEqual([
      [],
      nodes,
      0,
      1,
    ]);
  });

  test("a protected node gets a successor, and no drain", async () => {
    const { sim, seen, nodes } = await fleet(1, [web(2)]);
    annotate(sim, nodes[0], { "karpenter.sh/do-not-disrupt": "true" });
    sim.cloud.giveNotice("g", nodes[0]);
    await sim.advance("110s");
    expect([seen.plan.due[0].heldBy.code, sim.status().nodesAdded, seen.drainStarted]).toEqual([
      "node-protected",
      1,
      [],
    ]);
  });

  test("a single replica is surged, also across a restart", async () => {
    const { sim, nodes } = await fleet(1, [deployment("solo", 1, SLOW)], { surge: { enabled: true } });
    sim.cloud.giveNotice("g", nodes[0], { inMs: 5 * MINUTE });
    await sim.advance("80s");
    sim.restart();
    await sim.advance("5m");
    expect(sim.status()).toMatchObject({ nodes: 1, nodesAdded: 1, nodesLost: 0, outages: 0 });
    expect([live(sim, "solo").length, ready(sim, "solo").length]).toEqual([1, 1]);
  });
});
