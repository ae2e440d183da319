import { describe, expect, test } from "vitest";
import {
  annotate,
  deployment,
  fleet,
  harmed,
  holds,
  MINUTE,
  nodeNamed,
  pool,
  setCondition,
  strategies,
  times,
  until,
} from "./support.ts";

const HOUR = 60 * MINUTE;
const web = (replicas, more = {}) => deployment("web", replicas, { cpu: "2", ...more });
const removed = (seen) => seen.scaledDown.map(({ node, purpose }) => `${node} ${purpose}`);

describe("expiry", () => {
  test("nodes born together are due at different times, all by their age", async () => {
    const { sim, seen } = await fleet(10, [web(20)], {
      expiry: { maxAgeMs: 10 * HOUR },
      scanIntervalMs: MINUTE,
      scaleDown: { maxDrainPercent: 100 },
    });
    const born = Date.parse(sim.nodes()[0].metadata.creationTimestamp);
    await sim.advance("10h30m");
    const ages = seen.renewalStarted.map(({ at }) => (at - born) / MINUTE);
    expect([ages.length, sim.status().nodesRemoved]).toEqual([10, 10]);
    expect(Math.min(...ages)).toBeGreaterThanOrEqual(540);
    expect(Math.max(...ages)).toBeLessThanOrEqual(601);
    expect(Math.max(...ages) - Math.min(...ages)).toBeGreaterThan(20);
  });

  test("a group's own age wins", async () => {
    const options = { expiry: { maxAgeMs: 100 * HOUR, spreadPercent: 0 }, groups: { g: { maxAgeMs: HOUR } } };
    const { sim, seen } = await fleet(1, [web(4)], options, { groups: [pool("other", { running: 1 })] });
    await sim.advance("2h30m");
    expect(seen.scaledDown.map(({ group, purpose }) => [group, purpose])).toEqual(times(2, () => ["g", "expired"]));
  });
});

describe("repair", () => {
  const REPAIR = { repair: { enabled: true } };

  test("a node that keeps a listed condition gets a successor first; one that recovers, or has another, stays", async () => {
    const { sim, seen, worst, nodes } = await fleet(10, [web(20)], REPAIR);
    for (const name of nodes.slice(0, 2)) setCondition(sim, name, "KernelDeadlock", "True");
    setCondition(sim, nodes[2], "SomethingElse", "True");
    await sim.advance("9m");
    expect(seen.plan.due).toBeUndefined();
    setCondition(sim, nodes[1], "KernelDeadlock", "False");
    await sim.advance("20m");
    expect([removed(seen), strategies(seen), worst.pending]).toEqual([[`${nodes[0]} unhealthy`], ["new-node"], 0]);
  });

  test("a condition may have a wait of its own", async () => {
    const conditions = [{ type: "GpuLost", status: true, afterMs: MINUTE }];
    const { sim, seen, nodes } = await fleet(2, [web(4)], { repair: { enabled: true, conditions } });
    setCondition(sim, nodes[0], "GpuLost", "True");
    await sim.advance("5m");
    expect(removed(seen)).toEqual([`${nodes[0]} unhealthy`]);
  });

  const stubborn = {
    tolerations: ["not-ready", "unreachable"].map((key) => ({
      key: `node.kubernetes.io/${key}`,
      operator: "Exists",
      effect: "NoExecute",
    })),
  };
  test.each([
    ["with room to grow", {}, "new-node"],
    ["at its maximum", { maxSize: 3 }, "in-place"],
    ["of a fixed size", { minSize: 3, maxSize: 3 }, "in-place"],
  ])("an unready node whose pods fit nowhere else is replaced in a group %s", async (_, group, strategy) => {
    const { sim, seen, nodes } = await fleet(3, [web(6, stubborn)], REPAIR, { group });
    sim.cloud.breakDown("g", nodes[0]);
    await sim.advance("30m");
    expect([removed(seen), strategies(seen), harmed(sim)]).toEqual([[`${nodes[0]} unhealthy`], [strategy], []]);
    expect(sim.status()).toMatchObject({ nodes: 3, pendingPods: 0 });
  });

  test("in a stockout, another group takes the pods", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)], REPAIR, { groups: [pool("other")] });
    sim.cloud.stockout({ group: "g" });
    setCondition(sim, nodes[0], "KernelDeadlock", "True");
    await sim.advance("20m");
    expect([removed(seen), sim.status().nodesByGroup]).toEqual([[`${nodes[0]} unhealthy`], { g: 1, other: 1 }]);
  });

  test("nothing is repaired while many are unhealthy, and it goes on once few are", async () => {
    const { sim, seen, nodes } = await fleet(10, [web(20)], REPAIR);
    for (const name of nodes.slice(0, 3)) setCondition(sim, name, "NetworkingReady", "False");
    await sim.advance("1h");
    expect([holds(seen), seen.warning.map(({ code }) => code), seen.scaledUp]).toEqual([
      ["repair-paused"],
      ["repair-paused"],
      [],
    ]);
    setCondition(sim, nodes[2], "NetworkingReady", "True");
    await sim.advance("15m");
    expect(removed(seen)).toEqual(nodes.slice(0, 2).map((name) => `${name} unhealthy`));
  });

  test("is off unless asked for", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)]);
    setCondition(sim, nodes[0], "KernelDeadlock", "True");
    await sim.advance("1h");
    expect(seen.scaledUp).toEqual([]);
  });
});

describe("retirement", () => {
  test("an annotated node is replaced, unless the annotation says false", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)]);
    annotate(sim, nodes[0], { "bellows/retire": "bad disk" });
    annotate(sim, nodes[1], { "bellows/retire": "false" });
    await sim.advance("10m");
    expect([removed(seen), seen.renewalStarted[0].message]).toEqual([
      [`${nodes[0]} retired`],
      "it is annotated bellows/retire: bad disk",
    ]);
  });

  test("is called off with the annotation", async () => {
    const { sim, seen, nodes } = await fleet(2, [web(4)]);
    annotate(sim, nodes[0], { "bellows/retire": "true" });
    await until(sim, () => seen.scaledUp.length > 0);
    annotate(sim, nodes[0], { "bellows/retire": "false" });
    await sim.advance("30m");
    expect([seen.renewalAborted.length, sim.status().evictions, nodeNamed(sim, nodes[0]).spec.taints]).toEqual([
      1,
      0,
      [],
    ]);
  });

  test("a rule sees the annotations that it reads, and one that throws retires nothing", async () => {
    const retirementRules = [
      { name: "broken", retire: () => JSON.parse("{") },
      { name: "audit", reads: { nodeAnnotations: ["audit"] }, retire: ({ annotations }) => annotations.audit },
    ];
    const { sim, seen, nodes } = await fleet(2, [web(4)], {}, { extensions: { retirementRules } });
    annotate(sim, nodes[1], { audit: "failed" });
    await sim.advance("10m");
    expect([removed(seen), seen.renewalStarted[0].message]).toEqual([[`${nodes[1]} retired`], "audit: failed"]);
    expect(seen.warning.map(({ code }) => code)).toEqual(["extension-failed"]);
  });
});
