import { describe, expect, test } from "vitest";
import { pod as placed, spread } from "../../../simulator/test/support.ts";
import {
  deployment,
  live,
  PROTECTED,
  pool,
  SOFT_TAINT,
  start,
  tainted,
  times,
  until,
  workload,
  writesTo,
} from "./support.ts";

const COST = "controller.kubernetes.io/pod-deletion-cost";
const MARK = "bellows/deletion-cost";
const optionsWith = (steering) => ({
  scaleDown: { utilizationThreshold: 0, unneededMs: 0, delayAfterAddMs: 0 },
  steering,
});

/** Three nodes of 4 CPUs, with pods of half a CPU: six on each of two, and two on `n2`. */
function uneven(steering, annotationsOf = () => undefined) {
  const pods = [6, 6, 2].flatMap((count, n) =>
    times(count, (i) => {
      const name = `web-${n}-${i}`;
      return placed(name, {
        app: "web",
        on: `n${n}`,
        owner: "ReplicaSet/web",
        cpu: "500m",
        annotations: annotationsOf(name),
      });
    }),
  );
  return start({
    groups: [pool("main", { instances: times(3, (i) => ({ id: `n${i}` })) })],
    objects: [workload("ReplicaSet", "web", { replicas: 14 }, { cpu: "500m" }), ...pods],
    options: optionsWith(steering),
  });
}
const annotationsIn = (sim, name) =>
  live(sim, "web").find(({ metadata }) => metadata.name === name).metadata.annotations ?? {};
const marked = (sim) =>
  live(sim, "web").filter(({ metadata }) => metadata.annotations?.[MARK] || metadata.annotations?.[COST]);

test("without the options, nothing is written to nodes or pods", async () => {
  const { sim } = uneven({});
  const writes = writesTo(sim);
  await sim.advance("5m");
  expect(writes.filter((name) => name !== "save")).toEqual([]);
});

describe("deletion costs", () => {
  test.each([
    [true, 2],
    [false, 3],
  ])("%s: a scale-in by two leaves %i nodes, with no eviction", async (deletionCost, nodes) => {
    const { sim } = uneven({ deletionCost });
    await sim.advance("2m");
    sim.scale("ReplicaSet/web", 12);
    await sim.advance("5m");
    expect(sim.status()).toMatchObject({ nodes, evictions: 0 });
  });

  test("are written once, and not again while nothing changes", async () => {
    const { sim } = uneven({ deletionCost: true });
    await sim.advance("2m");
    const writes = writesTo(sim);
    await sim.advance("10m");
    expect([marked(sim).length > 0, writes.includes("patchPod")]).toEqual([true, false]);
  });

  test.each([
    ["someone else's", { [COST]: "7" }, { [COST]: "7" }],
    ["someone else's in place of ours", { [COST]: "7", [MARK]: "1:-100" }, { [COST]: "7" }],
    ["one of a later format", { [COST]: "7", [MARK]: "2:x" }, { [COST]: "7", [MARK]: "2:x" }],
  ])("%s is kept", async (_, before, after) => {
    const { sim } = uneven({ deletionCost: true }, (name) => (name === "web-2-0" ? before : undefined));
    await sim.advance("2m");
    expect([annotationsIn(sim, "web-2-0"), annotationsIn(sim, "web-2-1")[COST]]).toEqual([after, "-100"]);
  });

  test.each([
    ["the option is switched off", (sim) => sim.autoscaler.setOptions(optionsWith({ deletionCost: false }))],
    ["scaling is paused", (sim) => sim.autoscaler.pause()],
  ])("are taken off when %s", async (_, change) => {
    const { sim } = uneven({ deletionCost: true });
    await until(sim, () => marked(sim).length > 0, 2);
    change(sim);
    await sim.advance("1m");
    expect(marked(sim)).toEqual([]);
  });

  test("are taken off by release", async () => {
    const { sim } = uneven({ deletionCost: true });
    await until(sim, () => marked(sim).length > 0, 2);
    await sim.stop();
    const released = sim.autoscaler.release();
    await sim.advance("20s");
    expect([(await released).join(), marked(sim)]).toEqual([expect.stringContaining("deletion cost"), []]);
  });
});

describe("a closed node", () => {
  test("gets new pods only when the others are full, and nothing is bought while it has room", async () => {
    const { sim, seen } = uneven({ closeNodes: true });
    await sim.advance("2m");
    expect(tainted(sim, SOFT_TAINT)).toContain("n2");
    sim.apply(deployment("api", 2, { cpu: "500m" }));
    await sim.advance("10s");
    expect(spread(sim, "api").n2).toBeUndefined();
    sim.scale("Deployment/api", 10);
    await sim.advance("2m");
    expect([sim.status().pendingPods, seen.scaledUp]).toEqual([0, []]);
  });
});

describe("a sealed node", () => {
  const job = (name, cpu, runsFor) =>
    workload("Job", name, { selector: undefined }, { cpu, annotations: { ...PROTECTED, "bellows/runs-for": runsFor } });
  /** A node of 16 CPUs on which one small job is left. */
  async function lingering(small = {}) {
    const run = start({
      groups: [pool("large", { cpu: 16, instances: [{ id: "n0" }] }), pool("small", { cpu: 2, ...small })],
      objects: [job("last", "1", "20m")],
      options: optionsWith({ sealNodes: true }),
    });
    await run.sim.advance("3m");
    return run;
  }

  test("takes no small job, and goes when its own have finished", async () => {
    const { sim } = await lingering();
    sim.apply(job("long", "1", "5h"));
    await sim.advance("25m");
    expect(sim.status()).toMatchObject({ nodesByGroup: { large: 0, small: 1 }, evictions: 0, pendingPods: 0 });
  });

  test.each([
    ["would need a node as dear", "8", {}],
    ["can get no other", "1", { maxSize: 0 }],
  ])("is opened for a job that %s", async (_, cpu, small) => {
    const { sim, seen } = await lingering(small);
    sim.apply(job("next", cpu, "5h"));
    await sim.advance("1m");
    expect([spread(sim, "next"), seen.scaledUp]).toEqual([{ n0: 1 }, []]);
  });
});
