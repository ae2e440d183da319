import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BRISK, deployment, harmed, MINUTE, pool, start, times, until } from "../loop/support.ts";
import { fakePool, running, TYPES, type, withSpot } from "./support.ts";

const SPOT = TYPES.map((each) => withSpot(each));
const web = (replicas, more = {}) =>
  deployment("web", replicas, { cpu: "3", memory: "4Gi", terminationGracePeriodSeconds: 1, ...more });
/** Fifty types of one size, each a little dearer than the last. */
const ALIKE = times(50, (i) => type(`t${i}`, 4, 16, 0.2 + i / 1000));

describe("a shortage", () => {
  test.each(["at-once", "later"])("of spot, told %s, falls back to on-demand within the order", async (report) => {
    const { sim, seen } = start({ groups: [fakePool(SPOT)], objects: [web(2)] });
    sim.cloud.stockout({ group: "pool", capacityType: "spot", report });
    await sim.advance("2m");
    expect([running(sim), seen.scaledUp.length, sim.status().pendingPods]).toEqual([["c4", "c4"], 1, 0]);
    expect(sim.status().dollarsPerHour).toBe(0.34);
  });

  test("of one offering backs off only that one, in that zone", async () => {
    const { sim, seen } = start({ groups: [fakePool(SPOT, { zones: ["a", "b"] })], objects: [web(1)] });
    sim.cloud.stockout({ group: "pool", zone: "a", instanceType: "c4", capacityType: "spot" });
    await sim.advance("2m");
    expect(seen.plan.status.groups[0].backoff).toMatchObject([{ zone: "a", instanceTypes: ["c4"] }]);
    sim.scale("Deployment/web", 2);
    await sim.advance("2m");
    expect([running(sim), seen.scaledUp[1].zone, seen.scaleUpFailed.length]).toEqual([["spot c4", "spot m4"], "b", 1]);
  });

  test.each(["at-once", "later"])(
    "of every choice, told %s, goes on to a dearer type in the next passes",
    async (report) => {
      const { sim } = start({ groups: [fakePool()], objects: [web(1)] });
      for (const instanceType of ["c4", "m4", "r4"]) sim.cloud.stockout({ group: "pool", instanceType, report });
      await sim.advance("2m");
      expect([running(sim), sim.status().pendingPods]).toEqual([["m16"], 0]);
    },
  );

  test("ends, and consolidation returns the pods to spot", async () => {
    const { sim } = start({
      groups: [fakePool(SPOT)],
      objects: [web(1)],
      options: { replacement: { enabled: true, minNodeAgeMs: 0 } },
    });
    sim.cloud.stockout({ group: "pool", capacityType: "spot", forMs: 10 * MINUTE });
    await sim.advance("9m");
    expect([running(sim), sim.status().evictions]).toEqual([["c4"], 0]);
    await until(sim, () => running(sim).join() === "spot c4", 40);
  });
});

describe("a mistake is not bought once for each type", () => {
  test.each([
    ["a size that is declared too large", { allocatable: { cpu: "2900m" } }, 1],
    ["a taint that is not declared", { taints: [{ key: "team", effect: "NoSchedule" }] }, 2],
    ["machines that never join", { neverRegisters: true }, 3],
  ])("%s", async (_, machine, most) => {
    const { sim } = start({ groups: [fakePool(ALIKE, { machine })], objects: [web(1)] });
    await sim.advance("45m");
    expect(sim.cloud.history().launched).toBeGreaterThan(0);
    expect(sim.cloud.history().launched).toBeLessThanOrEqual(most);
  });

  test("what one type shows of its hardware says nothing of the others", async () => {
    const machine = { labels: { "nvidia.com/gpu.product": "T4", team: "a" } };
    const instances = ["t0", "t1"].map((instanceType) => ({ id: `of-${instanceType}`, instanceType }));
    const only = (nodeSelector) => ({ nodeSelector: { ...nodeSelector, "node.kubernetes.io/instance-type": "t7" } });
    const objects = [
      web(1, only({ team: "a" })),
      deployment("gpu", 1, { cpu: "3", ...only({ "nvidia.com/gpu.product": "T4" }) }),
    ];
    const { sim, seen } = start({ groups: [fakePool(ALIKE, { machine, instances })], objects });
    await sim.advance("30s");
    expect(seen.scaledUp.flatMap(({ pods }) => pods.map(({ name }) => name.split("-")[0]))).toEqual(["web"]);
  });
});

test("a large node is consolidated onto a smaller type", async () => {
  const options = { scaleDown: BRISK, replacement: { enabled: true, minNodeAgeMs: 0 } };
  const { sim } = start({ groups: [fakePool()], objects: [web(5)], options });
  await sim.advance("3m");
  expect(running(sim)).toEqual(["m16"]);
  sim.scale("Deployment/web", 1);
  await sim.advance("10m");
  expect([running(sim), sim.status().pendingPods, harmed(sim)]).toEqual([["c4"], 0, []]);
});

test.each([
  ["a new revision", { revision: "2" }, "c4"],
  ["a type that the pool has dropped", { instanceTypes: TYPES.slice(1) }, "m4"],
])("drift: %s is replaced by the cheapest type there is", async (_, change, successor) => {
  const { sim, seen } = start({ groups: [fakePool()], objects: [web(1)], options: { drift: { enabled: true } } });
  await sim.advance("3m");
  sim.cloud.updateGroup("pool", change);
  await sim.advance("10m");
  expect([running(sim), seen.scaledDown.map(({ purpose }) => purpose)]).toEqual([[successor], ["drifted"]]);
});

test("the successor of an interrupted node is of another offering", async () => {
  const { sim } = start({ groups: [fakePool(SPOT)], objects: [web(1)] });
  await sim.advance("3m");
  sim.cloud.giveNotice("pool", sim.cloud.machines()[0].id);
  await sim.advance("5m");
  expect([running(sim), sim.status().pendingPods]).toEqual([["spot m4"], 0]);
});

test("a scope's limit holds at every moment, and a change takes effect in the next pass", async () => {
  const limited = (maxDollarsPerHour) => ({
    limits: { scopes: [{ name: "team", groups: ["pool", "plain"], maxDollarsPerHour }] },
  });
  const { sim, seen } = start({ groups: [fakePool(SPOT), pool("plain")], objects: [web(40)], options: limited(1) });
  sim.cloud.stockout({ group: "pool", capacityType: "spot", report: "later" });
  const bills = [];
  sim.on("planned", () => bills.push(sim.status().dollarsPerHour));
  await sim.advance("20m");
  expect([Math.max(...bills) <= 1, bills.at(-1) > 0.8]).toEqual([true, true]);
  const { passes } = seen;
  sim.autoscaler.setOptions(limited(2));
  await until(sim, () => seen.passes > passes);
  expect(seen.plan.scaleUp.length).toBeGreaterThan(0);
});

describe("the simulator", () => {
  const idle = { groups: [pool("main", { running: 1 })], options: { scaleDown: BRISK } };

  test("waits for a hook that does real I/O", async () => {
    const { sim, seen } = start({ ...idle, extensions: { beforeDrain: () => sleep(30, { action: "proceed" }) } });
    await sim.advance("3m");
    expect([seen.scaledDown.length, seen.fault]).toEqual([1, []]);
  });

  test("lets virtual time go on for a hook that waits for it", async () => {
    const beforeDrain = () => sim.clock.sleep(5000).then(() => ({ action: "proceed" }));
    const { sim, seen } = start({ ...idle, patienceMs: 10 * MINUTE, extensions: { beforeDrain } });
    await sim.advance("3m");
    expect(seen.scaledDown).toHaveLength(1);
  });

  test("times out a hook that never answers", async () => {
    const { sim, seen } = start({ ...idle, patienceMs: 10, extensions: { beforeDrain: () => new Promise(() => {}) } });
    await sim.advance("3m");
    expect([seen.scaledDown, seen.fault.length]).toEqual([[], 1]);
  });
});
