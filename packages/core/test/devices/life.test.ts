import { expect, test } from "vitest";
import { BRISK, deployment, harmed, pool, ready, sizeOf, start, truth, until } from "../loop/support.ts";
import { claimTemplate, FROM_TEMPLATE, gpuClass, gpus } from "./support.ts";

const objects = (replicas) => [gpuClass, claimTemplate(), deployment("infer", replicas, FROM_TEMPLATE)];
const options = { scaleDown: BRISK };

test("a group grows from zero once though its slices come late, and shrinks as its devices empty", async () => {
  const groups = [pool("gpu", { cpu: 16, template: { devices: gpus(4) }, machine: { startupMs: 240_000 } })];
  const { sim } = start({ groups, objects: objects(8), options });
  await until(sim, () => ready(sim, "infer").length === 8);
  expect(sim.cloud.history().launched).toBe(2);
  sim.scale("Deployment/infer", 2);
  await until(sim, () => sim.nodes().length === 1 && ready(sim, "infer").length === 2);
  sim.scale("Deployment/infer", 0);
  await until(sim, () => sim.nodes().length === 0);
  expect(harmed(sim)).toEqual([]);
});

test("what nodes published is remembered at zero, across a restart", async () => {
  const groups = [pool("gpu", { cpu: 16, running: 1, machine: { devices: gpus(2) } })];
  const { sim } = start({ groups, objects: objects(0), options });
  await until(sim, () => sim.nodes().length === 0);
  await sim.restart();
  sim.scale("Deployment/infer", 5);
  await until(sim, () => ready(sim, "infer").length === 5);
  expect(sizeOf(truth(sim, "gpu"))).toBe(3);
});

test("a group whose declared devices never come is paid for once", async () => {
  const groups = [pool("gpu", { template: { devices: gpus(1) }, machine: { devices: [] } })];
  const { sim, seen } = start({ groups, objects: objects(1), options });
  await sim.advance("1h");
  expect(sim.cloud.history().launched).toBe(1);
  expect(seen.plan.pending[0].groups).toMatchObject([{ code: "wrong-guess" }]);
});
