// What a real node shows about its group is paid for once.
import { describe, expect, test } from "vitest";
import { BRISK, changeNode, deployment, MINUTE, nameOf, pool, ready, start, until } from "./support.ts";

const TAINT = { key: "example.com/secret", effect: "NoSchedule" };
const OPTIONS = { scanIntervalMs: 30_000, scaleDown: BRISK, scaleUp: { bootTimeoutMs: 4 * MINUTE } };
const app = (more = {}) => deployment("app", 1, { cpu: "3", ...more });
const served = (sim) => () => ready(sim, "app").length === 1;
const launched = (sim) => sim.cloud.history().launches.map(({ group }) => group);
const notSpot = { matchExpressions: [{ key: "lifecycle", operator: "NotIn", values: ["spot"] }] };
const AVOIDS_SPOT = {
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [notSpot] } } },
};
const SLOW = { startupTaints: [{ key: "example.com/not-ready", effect: "NoSchedule" }], startupMs: 2 * MINUTE };

/** Scales the app to nothing, waits for an empty cluster, restarts the autoscaler and brings the app back. */
async function fromZeroAgain(sim, meanwhile = () => {}) {
  sim.scale("Deployment/app", 0);
  await until(sim, () => sim.nodes().length === 0);
  meanwhile();
  sim.restart();
  sim.scale("Deployment/app", 1);
  await until(sim, served(sim));
}

describe.each([
  ["taint", { taints: [TAINT] }, {}],
  ["label", { labels: { lifecycle: "spot" } }, AVOIDS_SPOT],
  ["smaller size", { allocatable: { cpu: "2500m" } }, {}],
  ["smaller size, on a node that starts slowly", { allocatable: { cpu: "2500m" }, ...SLOW }, {}],
  ["label, on a node that starts slowly", { labels: { lifecycle: "spot" }, ...SLOW }, AVOIDS_SPOT],
])("a hidden %s", (_, machine, spec) => {
  async function misled() {
    const groups = [pool("cheap", { pricePerHour: 0.5, machine }), pool("dear")];
    const run = start({ groups, objects: [app(spec)], options: OPTIONS });
    await until(run.sim, served(run.sim));
    expect(launched(run.sim)).toEqual(["cheap", "dear"]);
    return run;
  }

  test("is paid for once, also across a restart and for other pods", async () => {
    const { sim } = await misled();
    await fromZeroAgain(sim);
    sim.apply(deployment("other", 1, { cpu: "3100m", ...spec }));
    await sim.advance("3m");
    expect(launched(sim)).toEqual(["cheap", "dear", "dear", "dear"]);
  });

  test("is forgotten with a new revision", async () => {
    const { sim } = await misled();
    await fromZeroAgain(sim, () => sim.cloud.updateGroup("cheap", { machine: {} }));
    expect(launched(sim)).toEqual(["cheap", "dear", "cheap"]);
  });
});

test("a label that only real nodes show lets the group grow from zero after a restart", async () => {
  const groups = [pool("main", { running: 1, machine: { labels: { disk: "ssd" } } })];
  const { sim } = start({ groups, objects: [app({ nodeSelector: { disk: "ssd" } })], options: OPTIONS });
  await sim.advance("1m");
  await fromZeroAgain(sim);
  expect(launched(sim)).toEqual(["main"]);
});

test.each([0, 10])("a taint put on the last node at the age of %i minutes is not the group's", async (age) => {
  const { sim } = start({ groups: [pool("main")], objects: [app()], options: OPTIONS });
  await until(sim, served(sim));
  await sim.advance(age * MINUTE + 31_000);
  changeNode(sim, nameOf(sim.nodes()[0]), { taints: [TAINT] });
  await sim.advance("6m");
  await fromZeroAgain(sim);
  expect(launched(sim)).toEqual(["main", "main"]);
});

test("nothing is learned from a node that failed to boot", async () => {
  const sick = { readyMs: 600 * MINUTE, machine: { taints: [TAINT], allocatable: { cpu: "1" } } };
  const { sim, seen } = start({ groups: [pool("main", sick)], objects: [app()], options: OPTIONS });
  await until(sim, () => seen.scaleUpFailed.length > 0);
  // The outage ends, and the launch configuration is what it was.
  sim.cloud.updateGroup("main", { readyMs: 0, machine: {}, revision: "1" });
  await until(sim, served(sim), 8);
  expect(launched(sim)).toEqual(["main", "main"]);
});

test("a learned taint that blocks a pod expires, and lasts longer if it is seen again", async () => {
  const groups = [pool("main", { machine: { taints: [TAINT] } })];
  const options = { ...OPTIONS, templates: { blockingFactTtlMs: 10 * MINUTE } };
  const { sim, seen } = start({ groups, objects: [app()], options });
  await until(sim, () => seen.scaledDown.length === 2, 40);
  sim.cloud.updateGroup("main", { machine: {}, revision: "1" });
  await until(sim, served(sim), 50);
  const [first, second, third] = seen.scaledUp.map(({ at }) => at);
  expect(seen.scaledUp).toHaveLength(3);
  expect(second - first).toBeGreaterThan(10 * MINUTE);
  expect(third - second).toBeGreaterThan(40 * MINUTE);
});

describe("a probe", () => {
  const options = { ...OPTIONS, scaleUp: { ...OPTIONS.scaleUp, probeUnknownGroups: true } };
  const probing = (disk) =>
    start({
      groups: [pool("main", { machine: { labels: { disk } } })],
      objects: [app({ nodeSelector: { disk: "ssd" } })],
      options,
    });

  test("finds the label that a pod wants", async () => {
    const { sim, seen } = probing("ssd");
    await until(sim, served(sim), 3);
    expect(seen.scaledUp).toMatchObject([{ purpose: "probe", count: 1 }]);
  });

  test("that finds nothing is not repeated, also after a restart", async () => {
    const { sim, seen } = probing("hdd");
    await until(sim, () => seen.scaledDown.length === 1);
    sim.restart();
    await sim.advance("70m");
    expect([launched(sim), seen.plan.pending[0].outcome]).toEqual([["main"], "unhelpable"]);
  });
});

test("a node that the scheduler leaves unused, for a reason that is not modelled, is bought once", async () => {
  // The autoscaler is told of a pod that no simulated scheduler will ever bind.
  const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
  const phantom = {
    metadata: { name: "phantom", namespace: "default", uid: "phantom", creationTimestamp: "2029-01-01T00:00:00Z" },
    spec: app().spec.template.spec,
    status: { phase: "Pending", conditions },
  };
  const { sim, seen } = start({ groups: [pool("main")], options: { ...OPTIONS, scanIntervalMs: 10_000 } });
  const { watch } = sim.cluster;
  sim.cluster.watch = async (feed, signal) => {
    const watching = await watch(feed, signal);
    feed.upsert("Pod", phantom);
    return watching;
  };
  await until(sim, () => seen.warning.length > 0);
  expect(seen.warning).toMatchObject([{ code: "wrong-guess" }]);
  sim.restart();
  await sim.advance("30m");
  expect(launched(sim)).toEqual(["main"]);
});
