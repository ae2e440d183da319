import { describe, expect, test } from "vitest";
import { pod } from "../../../simulator/test/support.ts";
import { BAD_ANSWERS, mishaps } from "../storm/mishaps.ts";
import {
  deployment,
  dice,
  GROUP,
  harmed,
  keptFor,
  MINUTE,
  nameOf,
  pool,
  seeds,
  start,
  sum,
  times,
  until,
} from "./support.ts";

const SLOTS = 8;

/** `loads[i]` pods of one CPU on node `n<i>` of a group of 8-CPU machines. */
const fleet = (loads, group = {}) => ({
  groups: [pool("main", { cpu: SLOTS, maxSize: 400, instances: loads.map((_, i) => ({ id: `n${i}` })), ...group })],
  objects: loads.flatMap((load, i) =>
    times(load, (p) => pod(`p${i}-${p}`, { app: `a${p}`, on: `n${i}`, owner: `ReplicaSet/a${p}` })),
  ),
});

/**
 * Judges every timer that ends or restarts. With pods of one size, a node is needed if it is half full, or if the
 * nodes that stay have too few free slots for its pods, the pending ones and those of the nodes ahead of it.
 */
function judgeTimers(sim) {
  const result = { wrong: [], needed: 0, most: 0 };
  const since = new Map();
  let latest;
  sim.on("planned", ({ plan }) => {
    latest = plan;
    const [taken, running] = [new Map(), new Map()];
    for (const { spec, metadata } of sim.pods()) {
      taken.set(spec.nodeName, (taken.get(spec.nodeName) ?? 0) + 1);
      if (!metadata.deletionTimestamp) running.set(spec.nodeName, (running.get(spec.nodeName) ?? 0) + 1);
    }
    const alive = sim.cloud.machines().map(({ nodeName }) => nodeName);
    const listed = new Map(plan.unneeded.map((each) => [each.node, each.since]));
    const draining = plan.removals.map(({ node }) => node);
    for (const [node, began] of since) {
      if (!alive.includes(node)) since.delete(node);
      else if (listed.has(node)) {
        if (listed.get(node) !== began) result.wrong.push(node);
      } else if (!draining.includes(node)) {
        const ahead = [...listed].flatMap(([other, at]) => (at <= began ? [other] : []));
        const going = new Set([node, ...draining, ...ahead]);
        const free = sum(alive, (name) => (going.has(name) ? 0 : SLOTS - (taken.get(name) ?? 0)));
        const homeless = sum([undefined, ...going], (name) => running.get(name) ?? 0);
        if ((running.get(node) ?? 0) >= SLOTS / 2 || homeless > free) result.needed += since.delete(node);
      }
    }
  });
  // A timer counts from the pass that stored it.
  sim.on("passFinished", ({ ok }) => {
    for (const each of ok ? latest.unneeded : []) since.set(each.node, each.since);
    result.most = Math.max(result.most, since.size);
  });
  return result;
}

async function churn(seed, nodes, troubled) {
  const random = dice(seed);
  const { int, chance } = random;
  const { groups, objects } = fleet(times(nodes, () => (chance(0.5) ? int(1, 3) : int(4, 7))));
  const { sim, seen } = start({
    ...{ seed, groups, objects: [...objects, deployment("churn", 0, { terminationGracePeriodSeconds: 1 })] },
    cloud: troubled ? { faults: { ...BAD_ANSWERS, hangs: 0, staleReads: 0 } } : {},
    options: { scaleDown: { unneededMs: 5 * MINUTE } },
    watchLagMs: 0,
  });
  const timers = judgeTimers(sim);
  const trouble = troubled && mishaps(sim, random, { stalls: false });
  for (let step = 0; step < 36; step++) {
    await sim.advance(20_007);
    sim.scale("Deployment/churn", int(0, Math.round(nodes * (step % 12 === 9 ? 1.2 : 0.3))));
    if (trouble && chance(0.4)) trouble.strike();
  }
  await sim.stop();
  return { sim, seen, timers };
}

describe("under churn, no timer restarts for a node that could have gone all along", () => {
  test("300 nodes", async () => {
    const { sim, seen, timers } = await churn(1, 300, false);
    expect(timers.wrong).toEqual([]);
    expect(harmed(sim)).toEqual([]);
    // The run must have had long queues, timers that rightly ended, and removals beside running timers.
    expect(timers.most).toBeGreaterThan(80);
    expect(timers.needed).toBeGreaterThan(0);
    expect(seen.scaledDown.length).toBeGreaterThan(60);
  });

  test.each(seeds(2))("30 nodes with faults and restarts, seed %i", async (seed) => {
    const { timers } = await churn(seed, 30, true);
    expect(timers.wrong).toEqual([]);
    expect(timers.most).toBeGreaterThan(0);
  });
});

describe("a timer", () => {
  const LOADS = [5, 5, 1, 1];

  test.each([
    ["a restart", (sim) => sim.restart({ downMs: 2 * MINUTE })],
    ["a relist", (sim) => sim.relist()],
    ["a stale view", (sim) => sim.stallWatch(4 * MINUTE)],
    ["a failing provider", (sim) => sim.cloud.failNext("listGroups", "throw", 24)],
    ["a pause", (sim) => sim.autoscaler.pause()],
  ])("survives %s", async (_, disturb) => {
    const { sim, seen } = start(fleet(LOADS));
    await sim.advance("4m");
    disturb(sim);
    await sim.advance("5m");
    sim.autoscaler.resume();
    await sim.advance("90s");
    expect(seen.nodeUnneeded.map(({ node }) => node)).toEqual(["n2", "n3"]);
    expect(seen.drainStarted[0].at - seen.nodeUnneeded[0].at).toBeLessThanOrEqual(10 * MINUTE + 15_000);
  });

  test("survives a spent work budget", async () => {
    const { sim, seen } = start(fleet(LOADS));
    await sim.advance("4m");
    const before = seen.plan.unneeded;
    sim.autoscaler.setOptions({ scaleDown: { workBudget: 1 } });
    await sim.advance("1m");
    expect(keptFor(seen, "n3")).toBe("work-budget");
    sim.autoscaler.setOptions({});
    await sim.advance("1m");
    expect(seen.plan.unneeded.map(({ since }) => since)).toEqual(before.map(({ since }) => since));
    expect(before).toHaveLength(2);
  });

  test("runs on through a cooldown", async () => {
    const { sim, seen } = start(fleet(LOADS));
    await sim.advance("5m");
    sim.apply(deployment("large", 1, { cpu: "8" }));
    await sim.advance("7m");
    expect(keptFor(seen, "n2")).toBe("cooldown");
    await until(sim, () => seen.drainStarted.length > 0);
    expect(seen.drainStarted[0].at - seen.scaledUp[0].at).toBeLessThanOrEqual(10 * MINUTE + 10_000);
    expect(seen.nodeNeeded).toEqual([]);
  });

  test("restarts after an absence too long to vouch for", async () => {
    const { sim, seen } = start(fleet(LOADS));
    await sim.advance("4m");
    sim.restart({ downMs: 20 * MINUTE });
    await sim.advance("25m");
    expect(seen.drainStarted).toEqual([]);
    expect(keptFor(seen, "n2")).toBe("waiting");
  });
});

test("steady scale-up in one group does not hold back scale-down in another", async () => {
  const { groups, objects } = fleet([5, 1]);
  const growing = deployment("growing", 0, { cpu: "3", nodeSelector: { [GROUP]: "busy" } });
  const { sim, seen } = start({ groups: [...groups, pool("busy")], objects: [...objects, growing] });
  for (let minute = 1; minute <= 12; minute++) {
    sim.scale("Deployment/growing", minute);
    await sim.advance("1m");
  }
  expect(seen.scaledUp).toHaveLength(12);
  expect(seen.scaledDown.map(({ node }) => node)).toEqual(["n1"]);
  expect(sim.nodes().map(nameOf)).toContain("n0");
});
