// Nothing says that a node was ordered unless the cloud may have the order.
import { memoryStateStore } from "@bellows/core";
import { createSimulation } from "@bellows/simulator";
import { Registry } from "prom-client";
import { expect, it, onTestFinished } from "vitest";
import { deployment, pool, runOwn } from "../../core/test/loop/support.ts";
import { registerMetrics } from "../src/index.ts";
import { scrape } from "./scrape.ts";

const template = { spec: { containers: [{ resources: { requests: { cpu: "3" } } }] } };
const HEADROOM = { headroom: [{ name: "spare", pods: 2, requests: { cpu: "3" } }] };
const GANG = { gangs: [{ name: "train", podSets: [{ count: 2, template }] }] };
const ORDERED = "bellows_pending_pods{outcome=scale-up,reason=node-ordered}";
const notOrdered = (outcome) => `bellows_pending_pods{outcome=${outcome},reason=node-not-ordered}`;

/** One pass over three pending pods, each of which needs a node. */
async function firstPass({ prepare = () => {}, groups = [pool("main")], ...config }) {
  const sim = createSimulation({ groups, objects: [deployment("web", 3, { cpu: "3" })], autoscale: false });
  onTestFinished(() => sim.stop());
  await sim.advance("10s");
  const { autoscaler, seen, stop } = runOwn(sim, config);
  autoscaler.on("passFinished", stop);
  const registry = new Registry();
  registerMetrics(autoscaler, { registry, clock: sim.clock });
  const heard = [];
  for (const name of ["planned", "planAmended"]) autoscaler.on(name, (event) => heard.push({ name, ...event }));
  prepare(autoscaler);
  await sim.advance("2s");
  expect(seen.passes).toBe(1);
  return { heard, plan: heard.at(-1).plan, metrics: await scrape(registry), size: sim.cloud.groups()[0].targetSize };
}

const broken = { ...memoryStateStore(), save: () => Promise.reject(new Error("forbidden")) };
const refusing = { addNodes: async () => ({ outcome: "refused", kind: "conflict", message: "changed" }) };
const pauseLate = (autoscaler) => autoscaler.on("planned", () => autoscaler.pause());

const CASES = [
  ["this is a dry run", { dryRun: true }, "dry-run"],
  ["scaling is paused", { prepare: (autoscaler) => autoscaler.pause() }, "paused"],
  ["the state could not be stored", { stateStore: broken }, "not-stored"],
  ["the order was held back", { prepare: pauseLate }, undefined],
  ["the cloud refused the order", { provider: refusing }, undefined],
];

it.each(CASES)("tells pods and headroom that nothing is coming when %s", async (why, config, withheld) => {
  const { heard, plan, metrics, size } = await firstPass({ ...config, options: HEADROOM });
  expect(size).toBe(0);
  expect(heard).toHaveLength(["dry-run", "paused"].includes(withheld) ? 1 : 2);
  expect([heard.at(-1).acting, heard.at(-1).withheld]).toEqual([!withheld, withheld]);
  expect(plan.pending.map(({ reason }) => reason.message)).toEqual(Array(3).fill(expect.stringContaining(why)));
  expect(plan.scaleUp).not.toEqual([]);
  expect(metrics[ORDERED]).toBeUndefined();
  expect(metrics).toMatchObject({
    [notOrdered(config.dryRun ? "scale-up" : "waiting")]: 3,
    "bellows_headroom_pods{state=coming}": 0,
    "bellows_headroom_pods{state=missing}": 2,
    scaled_up_nodes_total: 0,
    bellows_acting: Number(!withheld),
  });
});

it.each(CASES)("keeps a gang waiting when %s", async (_, config) => {
  const { plan } = await firstPass({ ...config, options: GANG });
  expect(plan.gangs).toMatchObject([{ state: "waiting", message: expect.stringContaining("not ordered") }]);
});

it("says that nodes were ordered when they were, or may have been", async () => {
  const lost = { addNodes: async () => ({ outcome: "unknown", message: "no reply" }) };
  for (const config of [{}, { provider: lost }]) {
    const { heard, metrics } = await firstPass(config);
    expect(heard).toMatchObject([{ name: "planned", acting: true }]);
    expect(metrics[ORDERED]).toBe(3);
  }
});

it("shows no order in the metrics while the state is being stored", async () => {
  const stateStore = { ...memoryStateStore(), save: () => new Promise(() => {}) };
  expect((await firstPass({ stateStore })).metrics[ORDERED]).toBeUndefined();
});

it("takes back only the orders that wait behind an unanswered one", async () => {
  const { metrics } = await firstPass({
    groups: [pool("main", { zones: ["a", "b", "c"] })],
    provider: { addNodes: async () => ({ outcome: "unknown", message: "no reply" }) },
  });
  expect(metrics).toMatchObject({ [ORDERED]: 1, [notOrdered("waiting")]: 2 });
});

it("goes on saying so in later passes", async () => {
  const groups = [pool("main", { zones: ["a", "b", "c"] })];
  const sim = createSimulation({ groups, objects: [deployment("web", 3, { cpu: "3" })], autoscale: false });
  onTestFinished(() => sim.stop());
  const { seen } = runOwn(sim, { provider: { addNodes: async () => ({ outcome: "unknown", message: "no reply" }) } });
  await sim.advance("6s");
  expect(seen.plan.scaleUp).toEqual([]);
  const codes = seen.plan.pending.map(({ reason }) => reason.code);
  expect(codes.sort()).toEqual(["node-booting", "node-not-ordered", "node-not-ordered"]);
});
