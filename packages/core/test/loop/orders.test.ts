// Orders in clusters, clouds and hosts that are less than perfect.
import { createSimulation } from "@bellows/simulator";
import { describe, expect, test } from "vitest";
import { BRISK, deployment, MINUTE, pool, ready, runOwn, start, until } from "./support.ts";

const DAY = 24 * 60 * MINUTE;
const web = (replicas, cpu = "3") => deployment("web", replicas, { cpu });
const unscaled = (groups, ...objects) => createSimulation({ autoscale: false, groups, objects });
const codes = ({ plan }) => plan.warnings.map(({ code }) => code);

test("a rollout without surge buys nothing", async () => {
  const version = (cpu) => {
    const object = web(20, cpu);
    object.spec.strategy = { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: "50%" } };
    return object;
  };
  const { sim } = start({ groups: [pool("g")], objects: [version("3")] });
  await until(sim, () => ready(sim, "web").length === 20);
  sim.apply(version("3100m"));
  await sim.advance("4m");
  expect(ready(sim, "web").map(({ spec }) => spec.containers[0].resources.requests.cpu)).toEqual(
    Array(20).fill("3100m"),
  );
  expect(sim.cloud.history().launched).toBe(20);
});

test("pods that still run on a stopping instance prove no guess wrong", async () => {
  const sim = unscaled([pool("g", { running: 1 })], web(1));
  await until(sim, () => ready(sim, "web").length === 1);
  const [{ id }] = sim.cloud.groups()[0].instances;
  const stopping = (group) => ({
    ...group,
    targetSize: group.targetSize - 1,
    instances: group.instances.map((each) => (each.id === id ? { ...each, state: "stopping" } : each)),
  });
  const provider = {
    listGroups: async (signal) => (await sim.cloud.listGroups(signal)).map(stopping),
    addNodes: (order, signal) => sim.cloud.addNodes({ ...order, expectedSize: order.expectedSize + 1 }, signal),
  };
  const { seen } = runOwn(sim, { provider });
  await sim.advance("8m");
  expect(seen.scaledUp).toHaveLength(1);
  expect(seen.warning).toEqual([]);
});

describe("a group whose cloud picks the zone, and fails in one,", () => {
  function failing({ mayCancel = true, ...more } = {}) {
    const sim = unscaled([pool("spare", { pricePerHour: 5 })], web(1));
    const group = {
      ...pool("stuck", { zones: ["a", "b", "c"] }),
      placement: "balanced",
      minSize: 0,
      maxSize: 50,
      targetSize: 0,
      instances: [],
      failures: [],
      ...more,
    };
    const provider = {
      listGroups: async (signal) => [
        ...(await sim.cloud.listGroups(signal)),
        structuredClone({ ...group, readAt: sim.clock.now() }),
      ],
      async addNodes(order, signal) {
        if (order.group !== "stuck") return sim.cloud.addNodes(order, signal);
        group.targetSize += order.count;
        group.failures.push({ kind: "capacity", zone: "a", at: sim.clock.now(), message: "none left" });
        return { outcome: "accepted" };
      },
      async cancelCapacity({ count }) {
        if (!mayCancel) return { outcome: "refused", message: "not permitted" };
        group.targetSize -= count;
        return { outcome: "cancelled", count };
      },
    };
    return { sim, group, ...runOwn(sim, { provider }) };
  }

  test.each([
    ["gets two minutes to fall back", undefined, 2 * MINUTE],
    ["gets no time if it cannot fall back", false, 0],
  ])("%s, and is then backed off whole", async (_, zoneFallback, waitMs) => {
    const { sim, seen, group } = failing({ zoneFallback });
    await until(sim, () => ready(sim, "web").length === 1);
    const [first, second] = seen.scaledUp;
    expect(seen.scaledUp.map((order) => order.group)).toEqual(["stuck", "spare"]);
    expect(second.at - first.at).toBeGreaterThanOrEqual(waitMs);
    expect(second.at - first.at).toBeLessThan(waitMs + 15_000);
    expect(seen.scaleUpFailed.at(-1).zone).toBe("");
    expect(group.targetSize).toBe(0);
  });

  test("gets no order while its dead capacity cannot be cancelled", async () => {
    const { sim, seen, group } = failing({ mayCancel: false });
    await sim.advance("10m");
    sim.cloud.updateGroup("spare", { maxSize: 1 });
    sim.scale("Deployment/web", 2);
    await sim.advance("2m");
    expect(group.targetSize).toBe(1);
    expect(codes(seen)).toEqual(["uncancelled-capacity"]);
    group.targetSize = 0;
    await sim.advance("30s");
    expect(seen.scaledUp.at(-1).group).toBe("stuck");
  });
});

test("orders that keep being refused as conflicts give a warning, until one is accepted", async () => {
  const sim = unscaled([pool("g")], web(1));
  let conflict = true;
  const addNodes = async (order, signal) =>
    conflict ? { outcome: "refused", kind: "conflict", message: "changed" } : sim.cloud.addNodes(order, signal);
  const { seen } = runOwn(sim, { provider: { addNodes } });
  await sim.advance("1m");
  expect(codes(seen)).toEqual(["order-conflicts"]);
  conflict = false;
  await sim.advance("30s");
  expect(codes(seen)).toEqual([]);
});

test.each([0, 1])("a group that is malformed after %i good minutes is named, and as nothing else", async (minutes) => {
  const sim = unscaled([pool("g", { running: 1, maxSize: 1 })], web(2));
  const from = sim.clock.now() + minutes * MINUTE;
  const listGroups = async (signal) =>
    (await sim.cloud.listGroups(signal)).map((group) => (sim.clock.now() < from ? group : { ...group, minSize: 9 }));
  const { seen } = runOwn(sim, { provider: { listGroups } });
  await sim.advance("5m");
  expect(seen.plan.warnings).toEqual([
    { code: "malformed-group", group: "g", message: expect.stringContaining("g: minSize") },
  ]);
  expect(seen.plan.pending[0].groups).toMatchObject([{ code: "malformed-group" }]);
  expect(seen.warning).toHaveLength(1);
});

test("a removal carries the node's labels and annotations", async () => {
  const sim = unscaled([pool("g", { running: 1 })]);
  const [node] = sim.nodes();
  sim.apply({ ...node, metadata: { ...node.metadata, annotations: { "example.com/machine": "7" } } });
  const removals = [];
  const removeInstances = (removal, signal) => removals.push(removal) && sim.cloud.removeInstances(removal, signal);
  runOwn(sim, { provider: { removeInstances }, options: { scaleDown: BRISK } });
  await until(sim, () => removals.length > 0);
  expect(removals[0].instances).toMatchObject([
    { labels: node.metadata.labels, annotations: { "example.com/machine": "7" } },
  ]);
});

describe.each([
  ["that tells its time", false],
  ["that does not", true],
])("in a cluster %s,", (_, alone) => {
  test("a clock that is put back stops no scale-up", async () => {
    const sim = unscaled([pool("g")], web(2));
    const host = { aheadMs: DAY, alone };
    runOwn(sim, { host });
    await sim.advance("5m");
    host.aheadMs = 0;
    sim.cloud.resize("g", 3);
    await sim.advance("2m");
    sim.scale("Deployment/web", 6);
    await until(sim, () => ready(sim, "web").length === 6, 5);
    expect(sim.status().nodes).toBe(6);
  });

  test.each([DAY, -DAY])("a step of %i ms kills no booting node, and buys no second", async (stepMs) => {
    const sim = unscaled([pool("g", { bootMs: 4 * MINUTE }), pool("other", { pricePerHour: 5 })], web(1));
    const host = { aheadMs: 0, alone };
    runOwn(sim, { host });
    await sim.advance("1m");
    host.aheadMs = stepMs;
    await sim.advance("6m");
    expect(ready(sim, "web")).toHaveLength(1);
    expect(sim.cloud.history()).toMatchObject({ launched: 1, terminated: 0 });
  });
});

test("a host that is a day ahead from the start kills no booting node, and is told", async () => {
  const sim = unscaled([pool("g", { bootMs: 4 * MINUTE })], web(1));
  sim.cloud.resize("g", 1);
  await sim.advance("1m");
  const { seen } = runOwn(sim, { host: { aheadMs: DAY } });
  await sim.advance("6m");
  expect(sim.cloud.history()).toMatchObject({ launched: 1, terminated: 0 });
  expect(seen.warning).toMatchObject([{ code: "clock-skew", message: expect.stringContaining("24h ahead") }]);
});
