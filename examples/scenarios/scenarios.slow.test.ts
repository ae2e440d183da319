import { readFileSync } from "node:fs";
import { simulate } from "@bellows/simulator";
import { loadAll } from "js-yaml";
import { expect, it } from "vitest";

const [MINUTE, HOUR] = [60_000, 3_600_000];

async function play(name, options = {}) {
  const text = readFileSync(new URL(`${name}.yaml`, import.meta.url), "utf8");
  const result = await simulate({ objects: loadAll(text), options });
  expect(result.totals.podsHarmed).toBe(0);
  return {
    ...result,
    at: (ms) => result.samples.findLast(({ elapsedMs }) => elapsedMs <= ms),
    said: (kind) => result.timeline.filter((entry) => entry.kind === kind).map(({ what }) => what),
  };
}

it("from zero: a group without nodes grows, before and after a restart", async () => {
  const { at, final, totals } = await play("from-zero");
  expect([9, 34].map((minute) => at(minute * MINUTE).nodes)).toEqual([2, 0]);
  expect(final).toMatchObject({ nodesByGroup: { general: 0, video: 2 }, pendingPods: 0 });
  expect(totals.nodesAdded).toBe(4);
});

it("stale taint: the last node's taint does not block its group", async () => {
  const { at, final, said } = await play("stale-taint");
  expect(said("step")).toContain("A script marks the only node for maintenance");
  expect([15, 39].map((minute) => at(minute * MINUTE).nodes)).toEqual([1, 0]);
  expect(final).toMatchObject({ nodes: 1, pendingPods: 0 });
});

it("zonal volume: one node is bought, in the volume's zone", async () => {
  const { final, said } = await play("zonal-volume");
  expect(said("scale-up")).toEqual(["Ordered 1 node of general in us-east-1c"]);
  expect(final).toMatchObject({ nodes: 2, pendingPods: 0 });
});

it("timer resets: none, and the cluster is halved within 20 minutes", async () => {
  const { at, final, totals } = await play("timer-resets");
  expect([9, 20].map((minute) => at(minute * MINUTE).nodes)).toEqual([60, 30]);
  expect([totals.timerResets, totals.nodesRemoved, final.pendingPods]).toEqual([0, 30, 0]);
});

it("tied pods: an anchor moves with its followers, which stay pending without relocation", async () => {
  const { final, totals } = await play("tied-pods");
  expect([final.nodes, final.pendingPods, totals.nodesAdded]).toEqual([2, 0, 2]);
  expect((await play("tied-pods", { relocation: { enabled: false } })).final).toMatchObject({
    nodes: 1,
    pendingPods: 4,
  });
});

it("day: GPUs only while training, on-demand only once spot runs out, and a small cluster at night", async () => {
  const { at, final, said } = await play("day");
  expect([1, 3, 6].map((hour) => at(hour * HOUR).nodesByGroup.gpu)).toEqual([0, 2, 0]);
  expect(at(11.5 * HOUR).nodesByGroup).toEqual({ spot: 8, "on-demand": 0, gpu: 0 });
  expect(at(13 * HOUR)).toMatchObject({ nodesByGroup: { spot: 8, "on-demand": 6 }, pendingPods: 0 });
  expect(said("held")).toContain("Cannot help 1 pod of report");
  expect(final.pendingPods).toBe(0);
  expect(final.nodes).toBeLessThanOrEqual(2);
});

it("renewal: every node is rolled, the sick and the reclaimed one are replaced, and nothing is down", async () => {
  const { final, totals, timeline } = await play("renewal");
  const removed = timeline.filter(({ kind, what }) => kind === "renewal" && what.startsWith("Removed"));
  expect(removed.map(({ why }) => why)).toEqual([...Array(4).fill("drifted"), "unhealthy", "interrupted"]);
  expect([final.nodes, final.pendingPods, totals.outages, totals.nodesLost]).toEqual([4, 0, 0, 0]);
});

it("room ahead: the job holds no node until it can have all, and the buffer keeps its two", async () => {
  const { at, final, said } = await play("room-ahead");
  expect(said("scale-up")).toEqual([2, 6, 2].map((count) => `Ordered ${count} nodes of general`));
  expect([at(12 * MINUTE).nodes, at(28 * MINUTE).nodes, final.nodes]).toEqual([2, 10, 2]);
});

it("office hours: the room is ready before its window, and takes the burst at once", async () => {
  const { at, final } = await play("office-hours");
  expect([15, 29].map((minute) => at(minute * MINUTE).nodes)).toEqual([1, 4]);
  expect([at(31.5 * MINUTE).pendingPods, final.nodes]).toEqual([0, 4]);
});

it("devices: ten claims take three nodes of four GPUs, and three take one", async () => {
  const { at, final, totals } = await play("devices");
  expect([at(10 * MINUTE).nodes, totals.nodesAdded, final.nodes, final.pendingPods]).toEqual([3, 3, 1, 0]);
});
