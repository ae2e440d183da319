// Scale-up over many passes, against a cloud that does not deliver.
import { describe, expect, test } from "vitest";
import { node, pod } from "../../../simulator/test/support.ts";
import {
  BRISK,
  deployment,
  HOST,
  harmed,
  intercept,
  keptFor,
  MINUTE,
  pool,
  ready,
  start,
  times,
  truth,
  until,
  ZONE,
} from "./support.ts";

/** Pods that each need a 4-CPU node of their own. */
const large = (replicas, more = {}) => deployment("large", replicas, { cpu: "3", ...more });
const running = (sim, count) => () => ready(sim, "large").length === count;
const CHEAP_AND_DEAR = [pool("cheap", { pricePerHour: 0.5 }), pool("dear")];
const launched = (sim) => sim.cloud.history().launches.map(({ group }) => group);

describe("while nodes boot", () => {
  const apart = { labelSelector: { matchLabels: { app: "large" } }, topologyKey: HOST };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
  const gpu = { allocatable: { cpu: "4", memory: "16Gi", "nvidia.com/gpu": "1" } };
  const wantsGpu = { containers: [{ name: "main", resources: { requests: { "nvidia.com/gpu": "1" } } }] };
  test.each([
    ["pods that must be apart", {}, { cpu: "100m", affinity }],
    ["a GPU that is advertised late", { template: gpu, machine: { lateResources: ["nvidia.com/gpu"] } }, wantsGpu],
    ["an unknown start-up taint", { machine: { startupTaints: [{ key: "x.io/wait", effect: "NoSchedule" }] } }, {}],
    [
      "a late label",
      { template: { labels: { disk: "ssd" } }, machine: { lateLabels: ["disk"] } },
      { nodeSelector: { disk: "ssd" } },
    ],
  ])("nothing more is bought for %s", async (_, group, spec) => {
    const slow = { ...group, machine: { ...group.machine, startupMs: 3 * MINUTE } };
    const { sim } = start({ groups: [pool("one", slow), pool("two", slow)], objects: [large(3, spec)] });
    await until(sim, running(sim, 3));
    expect(launched(sim)).toHaveLength(3);
  });
});

describe("a stockout", () => {
  test.each(["at-once", "later"])("that is told %s moves the demand in the next pass", async (report) => {
    const { sim, seen } = start({ groups: CHEAP_AND_DEAR, objects: [large(2)] });
    sim.cloud.stockout({ group: "cheap", report });
    const orders = [];
    sim.on("planned", ({ plan }) => orders.push(...plan.scaleUp.map(({ group }) => [group, seen.passes])));
    await until(sim, running(sim, 2));
    expect(orders).toEqual([
      ["cheap", orders[0][1]],
      ["dear", orders[0][1] + 1],
    ]);
    expect(truth(sim, "cheap").targetSize).toBe(0);
  });

  test("in one zone leaves the group's other zones open", async () => {
    const { sim, seen } = start({ groups: [pool("cheap", { zones: ["a", "b"] })], objects: [large(4)] });
    sim.cloud.stockout({ group: "cheap", zone: "a", report: "later" });
    await until(sim, running(sim, 4), 3);
    expect(seen.scaleUpFailed).toMatchObject([{ zone: "a", kind: "capacity" }]);
    expect(truth(sim, "cheap").targetSize).toBe(4);
  });

  test("in two zones cancels what those zones owe, and not what a third is launching", async () => {
    const groups = [pool("cheap", { zones: ["a", "b", "c"], launchMs: 25_000 })];
    const { sim } = start({ groups, objects: [large(2)] });
    for (const zone of ["a", "b"]) sim.cloud.stockout({ group: "cheap", zone, report: "later" });
    await sim.advance("15s");
    sim.scale("Deployment/large", 3);
    await until(sim, running(sim, 3), 4);
    expect(truth(sim, "cheap").targetSize).toBe(3);
  });

  test("that is silent reaches on-demand without trying a spot group twice", async () => {
    const spots = ["spot-1", "spot-2", "spot-3"];
    const scaleUp = { expanders: ["priority"], priorities: { 50: ["spot"], 40: [".*"] }, bootTimeoutMs: 5 * MINUTE };
    const groups = [...spots, "on-demand"].map((name) => pool(name));
    const { sim, seen } = start({ groups, objects: [large(1)], options: { scaleUp } });
    for (const group of spots) sim.cloud.stockout({ group, report: "silent" });
    await until(sim, running(sim, 1), 18);
    expect(seen.scaledUp.map(({ group }) => group)).toEqual([...spots, "on-demand"]);
    expect(spots.map((name) => truth(sim, name).targetSize)).toEqual([0, 0, 0]);
  });

  test("that keeps a group below its minimum does not block the fallback", async () => {
    const groups = [pool("cheap", { pricePerHour: 0.5, minSize: 2, targetSize: 2, launchMs: 5000 }), pool("dear")];
    const { sim } = start({ groups, objects: [large(1)] });
    sim.cloud.stockout({ group: "cheap", report: "later" });
    await until(sim, running(sim, 1), 2);
    await sim.advance("20m");
    expect(launched(sim)).toEqual(["dear"]);
    expect(truth(sim, "cheap").targetSize).toBe(2);
  });

  test("leaves instances that launch while their capacity is being cancelled", async () => {
    const { sim, seen } = start({ groups: CHEAP_AND_DEAR, objects: [large(4)] });
    sim.cloud.stockout({ group: "cheap", report: "later", available: 1 });
    intercept(sim, (name, _, proceed) => {
      if (name === "cancelCapacity") sim.cloud.adopt("cheap", [{ id: "late", state: "starting" }]);
      return proceed();
    });
    await until(sim, running(sim, 4));
    expect(seen.capacityCancelled).toMatchObject([{ count: 2 }]);
    expect([truth(sim, "cheap").targetSize, sim.cloud.history().terminated]).toEqual([2, 0]);
  });
});

test("a group that cannot launch is skipped, and its shortfall is not waited for", async () => {
  const groups = [pool("cheap", { pricePerHour: 0.5, targetSize: 2, cannotGrow: "Launch is suspended" }), pool("dear")];
  const { sim, seen } = start({ groups, objects: [large(1)] });
  await until(sim, running(sim, 1), 2);
  expect(seen.scaledUp).toMatchObject([{ group: "dear" }]);
});

test.each(["lose", "lose-after", "throw", "hang-after"])(
  "one order that meets %s does not send the group's others to a dearer group",
  async (fault) => {
    const groups = [pool("cheap", { pricePerHour: 0.5, zones: ["a", "b", "c"] }), pool("dear")];
    const { sim } = start({ groups, objects: [large(3)] });
    sim.cloud.failNext("addNodes", fault);
    await until(sim, running(sim, 3), 3);
    expect(launched(sim)).toEqual(["cheap", "cheap", "cheap"]);
  },
);

describe("an instance that never registers", () => {
  const broken = { machine: { neverRegisters: true } };
  const stuck = (id) => ({ id, state: "starting", providerId: `fake:///a/${id}` });

  test("at the minimum is replaced, and ever more slowly", async () => {
    const groups = [pool("main", { ...broken, minSize: 2, running: 1, instances: [stuck("stuck")] })];
    const { sim, seen } = start({ groups, options: { scanIntervalMs: 30_000, scaleUp: { bootTimeoutMs: MINUTE } } });
    await sim.advance("45m");
    const gaps = seen.unregisteredRemoved.slice(1).map(({ at }, i) => at - seen.unregisteredRemoved[i].at);
    expect(gaps.length).toBeGreaterThan(1);
    expect(gaps.at(-1)).toBeGreaterThan(gaps[0]);
    expect([truth(sim, "main").targetSize, sim.status().nodesRemoved]).toEqual([2, 0]);
  });

  test.each([undefined, "lose-after"])("and lingers in listings shrinks its group once (fault: %s)", async (fault) => {
    const groups = [pool("main", { ...broken, running: 4, instances: [stuck("stuck")], stopMs: 5 * MINUTE })];
    const options = { scaleDown: { enabled: false }, scaleUp: { bootTimeoutMs: MINUTE } };
    const { sim } = start({ groups, options, cloud: { staleMs: 50_000 } });
    if (fault) sim.cloud.failNext("removeInstances", fault);
    await sim.advance("12m");
    expect(sim.cloud.history().terminations).toMatchObject([{ id: "stuck" }]);
    expect(truth(sim, "main").targetSize).toBe(4);
  });

  test("gives its pod to another group", async () => {
    const groups = [pool("cheap", { ...broken, pricePerHour: 0.5 }), pool("dear")];
    const { sim } = start({ groups, objects: [large(1)] });
    await until(sim, running(sim, 1), 17);
    expect([launched(sim), truth(sim, "cheap").targetSize]).toEqual([["cheap", "dear"], 0]);
  });

  test("is kept while nodes without a provider id might be its own", async () => {
    const groups = [pool("main", { ...broken, instances: times(5, (i) => stuck(`i-${i}`)), running: 1 })];
    const { sim, seen } = start({
      groups,
      objects: times(5, (i) => node(`host${i}`)),
      options: { scaleDown: { enabled: false } },
    });
    await sim.advance("20m");
    expect(sim.cloud.history().terminated).toBe(0);
    expect(seen.warning).toMatchObject([{ code: "unmatched-nodes", message: expect.stringContaining("host0") }]);
  });

  test("is kept if the groups seem to be another cluster's", async () => {
    const instances = times(3, (i) => ({ ...stuck(`i-${i}`), launchedAt: Date.UTC(2029, 0) }));
    const own = { ...node("own"), spec: { providerID: "fake:///a/own" } };
    const { sim, seen } = start({ groups: [pool("theirs", { ...broken, instances })], objects: [own] });
    await sim.advance("20m");
    expect(sim.cloud.history().terminated).toBe(0);
    expect(seen.warning).toMatchObject([{ message: expect.stringContaining("another cluster") }]);
  });
});

describe("a group that is missing", () => {
  const slow = [pool("cheap", { pricePerHour: 0.5, bootMs: 8 * MINUTE }), pool("dear")];
  async function ordered() {
    const run = start({ groups: slow, objects: [large(2)] });
    await run.sim.advance("30s");
    return run;
  }

  test.each(["throw", "hang", "nonsense"])("since listings %s keeps its orders", async (fault) => {
    const { sim } = await ordered();
    sim.cloud.failNext("listGroups", fault, fault === "hang" ? 6 : 25);
    await until(sim, running(sim, 2));
    expect(launched(sim)).toEqual(["cheap", "cheap"]);
  });

  test("since it is malformed keeps its orders", async () => {
    const { sim, seen } = await ordered();
    const end = sim.clock.now() + 3 * MINUTE;
    intercept(sim, async (name, _, proceed) => {
      const answer = await proceed();
      return name === "listGroups" && sim.clock.now() < end ? [{ name: "cheap", instances: 7 }, answer[1]] : answer;
    });
    await until(sim, running(sim, 2));
    expect(seen.warning.map(({ code }) => code)).toContain("malformed-group");
    expect([launched(sim), seen.scaleUpFailed]).toEqual([["cheap", "cheap"], []]);
  });

  test("since it was deleted releases its orders at once", async () => {
    const { sim, seen } = await ordered();
    sim.cloud.deleteGroup("cheap");
    await sim.advance("10s");
    expect(seen.scaledUp.at(-1)).toMatchObject({ group: "dear", count: 2 });
  });
});

test("a zone in an outage gets no orders and no removals, and teaches nothing", async () => {
  const groups = [pool("main", { zones: ["a", "b"], running: 10 })];
  const { sim, seen } = start({ groups, objects: [large(10)], options: { scaleDown: BRISK } });
  await sim.advance("1m");
  const end = sim.cloud.zoneOutage("a");
  await sim.advance("20m");
  expect(seen.plan.status.zonesInOutage).toEqual(["a"]);
  expect(new Set(seen.scaledUp.map(({ zone }) => zone))).toEqual(new Set(["b"]));
  expect([ready(sim, "large").length, sim.cloud.history().terminated]).toEqual([10, 0]);
  end();
  await sim.advance("6m");
  expect([truth(sim, "main").targetSize, harmed(sim)]).toEqual([10, []]);
  sim.apply(deployment("zonal", 1, { cpu: "3", nodeSelector: { [ZONE]: "a" } }));
  await until(sim, () => ready(sim, "zonal").length === 1, 2);
});

test("a wave of spot reclaims does not stop a healthy group from growing", async () => {
  const groups = [pool("spot", { running: 12, capacityType: "spot", pricePerHour: 0.3 }), pool("dear", { running: 1 })];
  const { sim } = start({ groups, objects: [large(13)], deleteGoneNodes: false });
  await sim.advance("1m");
  sim.cloud.stockout({ group: "spot", report: "later" });
  for (const { id } of truth(sim, "spot").instances) sim.cloud.reclaim("spot", id);
  await sim.advance("2m");
  await until(sim, running(sim, 13), 8);
  expect(launched(sim)).toEqual(times(12, () => "dear"));
});

test("warm instances are left out of size, health and removal", async () => {
  const warm = times(4, (i) => `warm${i}`);
  const instances = warm.map((id) => ({ id, state: "parked", nodeName: id }));
  const asleep = (name) => ({
    ...node(name),
    status: { ...node(name).status, conditions: [{ type: "Ready", status: "Unknown" }] },
  });
  const { sim, seen } = start({
    groups: [pool("main", { running: 2, instances })],
    objects: [large(3), ...warm.map(asleep), pod("idle", { cpu: "0" })],
    options: { scaleDown: BRISK },
  });
  await sim.advance("20m");
  expect([truth(sim, "main").targetSize, sim.cloud.history().terminated]).toEqual([3, 0]);
  expect([seen.plan.status.healthy, keptFor(seen, "warm0")]).toEqual([true, "parked"]);
});

test("a group that can only balance reaches the zone, and lets the surplus go", async () => {
  const groups = [pool("main", { zones: ["a", "b", "c"], placement: "balanced" })];
  const objects = [large(1, { nodeSelector: { [ZONE]: "c" } })];
  const { sim } = start({ groups, objects, options: { scaleDown: BRISK } });
  await sim.advance("15m");
  expect(launched(sim)).toHaveLength(3);
  expect(sim.cloud.machines()).toMatchObject([{ zone: "c" }]);
  expect(ready(sim, "large")).toHaveLength(1);
});
