// What must always hold, over random clusters and random trouble. The checks read the simulator's truth.
import { describe, expect, test } from "vitest";
import {
  BRISK,
  changeNode,
  DRAIN_TAINT,
  dice,
  harmed,
  intercept,
  MINUTE,
  nameOf,
  nodeNamed,
  SOFT_TAINT,
  seeds,
  signal,
  sizeOf,
  start,
  sum,
  tainted,
  truth,
  writesTo,
} from "../loop/support.ts";
import { BAD_ANSWERS, mishaps } from "./mishaps.ts";
import { DAEMON_CPU, randomWorld } from "./random-world.ts";

const SCALE_UP = { bootTimeoutMs: 5 * MINUTE, initialBackoffMs: MINUTE, maxBackoffMs: 4 * MINUTE };
const BAD_MACHINES = { stockouts: 0.15, partialOrders: 0.2, neverRegisters: 0.08, slowBoots: 0.2, reclaimsPerHour: 1 };

/** Why the scheduler would refuse these pods on a new node of the group in that zone. */
function misfit(sim, world, { group: name, zone }, keys) {
  const group = world.groups.find((each) => each.name === name);
  const pods = keys.map((key) => key.replace("default/", ""));
  const apps = pods.map((pod) => world.apps.find((app) => pod.startsWith(`${app.name}-`)));
  const zoneOfVolume = (pod) =>
    sim.list("PersistentVolume").find(({ spec }) => spec.claimRef?.name === `data-${pod}`)?.spec.nodeAffinity.required
      .nodeSelectorTerms[0].matchExpressions[0].values[0];
  if (sum(apps, ({ cpu }) => cpu) + DAEMON_CPU > Number(group.template.allocatable.cpu)) return "too much CPU";
  if (apps.some(({ trait }) => (trait === "dedicated") !== (name === "batch"))) return "the wrong pool";
  if (apps.some((app) => app.trait === "zonal" && app.zone !== zone)) return "the wrong zone";
  if (apps.some((app, at) => app.trait === "apart" && apps.indexOf(app) < at)) return "two that must be apart";
  return pods.some((pod) => (zoneOfVolume(pod) ?? zone) !== zone) ? "far from a volume" : undefined;
}

/** Half an hour of trouble, and then a constant workload until nothing has happened for a quarter of an hour. */
async function stormAndCalm(seed) {
  const random = dice(seed);
  const { int, pick, chance } = random;
  const world = randomWorld(random);
  const { sim, seen } = start({
    ...{ seed, groups: world.groups, objects: world.objects },
    cloud: { faults: { ...BAD_ANSWERS, ...BAD_MACHINES }, staleMs: pick([0, 0, 25_000]) },
    watchLagMs: pick([50, 2000]),
    options: {
      scanIntervalMs: 15_000,
      scaleUp: SCALE_UP,
      scaleDown: { ...BRISK, utilizationThreshold: pick([0.5, 0.8]), maxDrainPercent: pick([10, 50]) },
      drain: { cordon: chance(0.5) },
      replacement: { enabled: chance(0.3), minNodeAgeMs: 2 * MINUTE },
    },
  });
  const found = { misfits: [], evictedProtected: [], liftedCordons: [] };
  const cordons = new Set();
  const planned = new Map();
  const ordered = new Map();
  sim.on("planned", ({ plan }) => {
    for (const order of plan.scaleUp) {
      planned.set(order.group, (planned.get(order.group) ?? 0) + order.count);
      for (const pods of order.nodes) {
        const why = misfit(sim, world, order, pods);
        if (why) found.misfits.push(`${order.group} in ${order.zone} for ${pods}: ${why}`);
      }
    }
  });
  intercept(sim, (name, [first, patch], proceed) => {
    if (name === "addNodes") ordered.set(first.key, first);
    if (name === "patchNode" && cordons.has(first) && patch.unschedulable === false) found.liftedCordons.push(first);
    const app = name === "evictPod" && world.apps.find((each) => first.name.startsWith(`${each.name}-`));
    if (app?.trait === "protected") found.evictedProtected.push(first.name);
    return proceed();
  });
  const writes = writesTo(sim);
  const trouble = mishaps(sim, random);

  for (const end = sim.clock.now() + 30 * MINUTE; sim.clock.now() < end; await sim.advance(int(1_000, 50_000))) {
    if (chance(0.35)) sim.scale(pick(world.apps).ref, pick([0, 1, 2, 3, 6, 12]));
    if (chance(0.3)) trouble.strike();
    const node = chance(0.05) && pick(sim.nodes().filter(({ spec }) => !spec.unschedulable));
    if (node) {
      changeNode(sim, nameOf(node), { unschedulable: true });
      cordons.add(nameOf(node));
    }
  }
  trouble.calm();
  let quietMinutes = 0;
  for (let minute = 0; minute < 120 && quietMinutes < 15; minute++) {
    writes.length = 0;
    // A spot instance keeps the fate that it was launched with.
    const { terminated } = sim.cloud.history();
    await sim.advance("1m");
    const quiet = writes.every((name) => name === "save") && sim.cloud.history().terminated === terminated;
    quietMinutes = quiet ? quietMinutes + 1 : 0;
  }
  await sim.stop();
  const unplanned = world.groups.filter(
    ({ name }) => sum([...ordered.values()], (o) => (o.group === name ? o.count : 0)) > (planned.get(name) ?? 0),
  );
  return { sim, seen, found, cordons, quietMinutes, unplanned };
}

describe.each(seeds(3))("a storm and a calm, seed %i", (seed) => {
  test("keeps every promise", async () => {
    const { sim, seen, found, cordons, quietMinutes, unplanned } = await stormAndCalm(seed);
    const check = (promise, value) => expect.soft(value, promise);

    check("no pod is on a machine that is terminated", harmed(sim)).toEqual([]);
    check("no protected pod is evicted", found.evictedProtected).toEqual([]);

    check("every order comes from a plan", unplanned).toEqual([]);
    check("every node fits the pods that it is bought for", found.misfits).toEqual([]);

    check("a constant workload comes to rest", quietMinutes).toBe(15);
    check(
      "at rest, every pod has a node",
      seen.plan.pending.filter(({ owner }) => owner !== "DaemonSet/agent"),
    ).toEqual([]);

    const cordoned = sim.nodes().filter(({ spec }) => spec.unschedulable);
    const unneeded = seen.plan.unneeded.map(({ node }) => node);
    const softly = tainted(sim, SOFT_TAINT).filter((node) => !unneeded.includes(node));
    const sizes = Object.fromEntries(sim.cloud.groups().map((group) => [group.name, sizeOf(group)]));
    const state = JSON.parse((await sim.cluster.stateStore.load(signal)).text);
    check("no taint is left behind", [...tainted(sim, DRAIN_TAINT), ...softly]).toEqual([]);
    check("no order is left behind", [sizes, state.orders]).toEqual([sim.status().nodesByGroup, []]);
    check("a person's cordon is never lifted", found.liftedCordons).toEqual([]);
    check("no other cordon is left behind", cordoned.map(nameOf).sort()).toEqual(
      [...cordons].filter((name) => nodeNamed(sim, name)).sort(),
    );

    const ownFaults = seen.fault.filter(({ error }) => error.code === "internal" || error.code === "state-conflict");
    check("Bellows has no fault of its own", ownFaults).toEqual([]);
  });
});

// No node boots in these runs, so no pod is served: each may be in one order that took effect, and no more.
test.each(seeds(4))("lost replies and restarts order no demand twice, seed %i", async (seed) => {
  const random = dice(seed);
  const { groups, objects } = randomWorld(random);
  const { sim, seen } = start({
    ...{ seed, objects, autoscale: false },
    groups: groups.map((group) => ({ ...group, bootMs: 14 * MINUTE })),
    cloud: { faults: { ...BAD_ANSWERS, lostReplies: 0.5 }, staleMs: random.pick([0, 25_000]) },
    options: { scaleDown: { enabled: false }, scaleUp: { initialBackoffMs: MINUTE } },
  });
  const packed = new Map();
  sim.on("planned", ({ plan }) => {
    for (const { key, group, zone } of plan.memory.orders.filter((order) => !packed.has(order.key))) {
      const parts = plan.scaleUp.filter((part) => part.group === group && part.zone === (zone ?? part.zone));
      packed.set(
        key,
        parts.flatMap(({ nodes }) => nodes.flat()),
      );
    }
  });
  const boughtFor = [];
  intercept(sim, (name, [order], proceed) => {
    if (name !== "addNodes") return proceed();
    const before = sizeOf(truth(sim, order.group));
    const answer = proceed();
    if (sizeOf(truth(sim, order.group)) > before) boughtFor.push(...(packed.get(order.key) ?? ["unplanned"]));
    return answer;
  });
  const trouble = mishaps(sim, random, { stalls: false });
  await sim.advance("10s");
  sim.restart();
  for (let step = 0; step < 24; step++) {
    if (step === 14) trouble.calm();
    if (step < 14 && random.chance(0.5)) trouble.strike();
    await sim.advance("30s");
  }
  await sim.stop();

  const waiting = seen.plan.pending.filter(({ owner }) => owner !== "DaemonSet/agent");
  const count = (pods, app) => pods.filter((pod) => pod.startsWith(app)).length;
  const apps = new Set(boughtFor.map((pod) => pod.split("-")[0]));
  const pods = waiting.map(({ pod }) => pod);
  expect([...apps].filter((app) => count(boughtFor, app) > count(pods, app))).toEqual([]);
  expect(waiting.filter(({ outcome }) => outcome !== "booting")).toEqual([]);
});
