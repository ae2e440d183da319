import { describe, expect, test } from "vitest";
import { app, bought, fullNode, near, planOf, sized, snapshotOf, ZONE } from "../support.ts";
import {
  BRISK,
  deployment,
  harmed,
  MINUTE,
  nameOf,
  pool,
  runOwn,
  sizeOf,
  start,
  sum,
  times,
  truth,
  until,
} from "./support.ts";

const API = "autoscaling.x-k8s.io";
const container = (cpu) => [{ name: "main", resources: { requests: { cpu } } }];
const podTemplate = (cpu, spec = {}) => ({
  apiVersion: "v1",
  kind: "PodTemplate",
  metadata: { name: "worker" },
  template: { metadata: { labels: { app: "worker" } }, spec: { containers: container(cpu), ...spec } },
});
const podTemplateRef = { name: "worker" };
const request = (count, kind = "best-effort-atomic-scale-up", parameters?) => ({
  apiVersion: `${API}/v1`,
  kind: "ProvisioningRequest",
  metadata: { name: "train" },
  spec: { provisioningClassName: `${kind}.${API}`, parameters, podSets: [{ count, podTemplateRef }] },
});
const buffer = (spec) => ({ apiVersion: `${API}/v1beta1`, kind: "CapacityBuffer", metadata: { name: "spare" }, spec });
const member = (name) => ({
  kind: "Pod",
  metadata: { name, annotations: { [`${API}/consume-provisioning-request`]: "train" } },
  spec: { containers: container("3") },
});
const spare = (pods, more = {}) => ({ name: "spare", pods, requests: { cpu: "3" }, ...more });

/** The statuses that are written from now on. */
function statusesOf(sim) {
  const written = [];
  const { patchStatus } = sim.cluster;
  sim.cluster.patchStatus = (patch, signal) => {
    written.push({ ...patch.status, nodes: sim.nodes().length });
    return patchStatus(patch, signal);
  };
  return written;
}
const holding = ({ conditions }) => conditions.filter(({ status }) => status === "True").map(({ type }) => type);

describe("headroom", () => {
  test("is bought once, takes a burst, is made good, and goes when it is taken away", async () => {
    const { sim } = start({ groups: [pool("a")], autoscale: false });
    const { seen, autoscaler } = runOwn(sim, { options: { headroom: [spare(2)], scaleDown: BRISK } });
    await sim.advance("15m");
    expect(seen.scaledUp).toMatchObject([{ count: 2, purpose: "headroom", pods: [] }]);
    expect(seen.plan.kept.map(({ reason }) => reason.code)).toEqual(["headroom", "headroom"]);
    sim.apply(deployment("web", 2, { cpu: "3" }));
    await sim.advance("5s");
    expect(sim.pods().filter(({ spec }) => spec.nodeName)).toHaveLength(2);
    await sim.advance("5m");
    expect(seen.plan.headroom).toEqual([{ name: "spare", wanted: 2, ready: 2, coming: 0 }]);
    autoscaler.setOptions({ scaleDown: BRISK });
    await sim.advance("5m");
    expect(sim.nodes()).toHaveLength(2);
  });

  test.each([false, true])(
    "never flaps though the scheduler spreads pods into it (consolidation: %s)",
    async (enabled) => {
      const options = { headroom: [spare(1)], scaleDown: BRISK, replacement: { enabled, minNodeAgeMs: 0 } };
      const { sim, seen } = start({
        groups: [pool("a", { targetSize: 3 })],
        objects: [deployment("web", 6, { cpu: "500m" })],
        options,
      });
      await sim.advance("30m");
      const before = [seen.scaledUp.length, seen.podEvicted.length];
      await sim.advance("30m");
      expect([seen.scaledUp.length, seen.podEvicted.length]).toEqual(before);
      expect(seen.plan.headroom[0].ready).toBe(1);
      expect(harmed(sim)).toEqual([]);
    },
  );

  test("makes way for a pod that a limit holds back", async () => {
    const groups = [pool("a"), pool("b", { cpu: 16, pricePerHour: 20 })];
    const { sim, seen } = start({
      groups,
      options: { headroom: [spare(2)], limits: { maxNodes: 2 }, scaleDown: BRISK },
    });
    await sim.advance("5m");
    sim.apply(deployment("big", 1, { cpu: "15" }));
    await sim.advance("15m");
    expect(sim.pods()[0].spec.nodeName).toBeDefined();
    expect(seen.plan.headroom).toMatchObject([
      { wanted: 2, ready: 1, groups: [{ code: "cluster-limit" }, { code: "cluster-limit" }] },
    ]);
  });

  test.each([
    ["08:30", 0],
    ["08:55", 2],
    ["09:59", 2],
    ["10:01", 0],
  ])("of a window at nine is, at %s, %i nodes", (time, nodes) => {
    const headroom = [spare(2, { schedule: "0 9 * * *", durationMs: 60 * MINUTE })];
    expect(
      bought(planOf([sized("a", 4)], { now: Date.parse(`2030-01-01T${time}Z`), options: { headroom } })).a ?? 0,
    ).toBe(nodes);
  });

  test.each([
    [{ podTemplateRef, replicas: 3 }, 3],
    [{ podTemplateRef, replicas: 5, limits: { cpu: "7" } }, 2],
    [{ podTemplateRef, limits: { cpu: 13 } }, 4],
    [{ podTemplateRef }, 0],
    [{ podTemplateRef: { name: "absent" }, replicas: 3 }, 0],
    [{ scalableRef: { kind: "Deployment", name: "web" }, percentage: 50, replicas: 1 }, 2],
  ])("of the CapacityBuffer %j is %i pods, and its status is written once", async (spec, replicas) => {
    const objects = [podTemplate("3"), deployment("web", 3, { cpu: "1" })];
    const { sim, seen } = start({ groups: [pool("a")], objects });
    await sim.advance("10s");
    const written = statusesOf(sim);
    sim.apply(buffer(spec));
    await sim.advance("5m");
    expect(written).toMatchObject([{ replicas }]);
    expect(holding(written[0])).toEqual(replicas > 0 ? ["ReadyForProvisioning", "Provisioning"] : []);
    expect(seen.plan.headroom).toMatchObject([{ wanted: replicas, ready: replicas }]);
  });

  test.each([20, 3])("does not hold up a rollout in a group of at most %i", async (maxSize) => {
    const options = { headroom: [spare(2)], drift: { enabled: true }, scaleDown: BRISK };
    const { sim, seen } = start({
      groups: [pool("a", { maxSize })],
      objects: [deployment("web", 1, { cpu: "3" })],
      options,
    });
    await sim.advance("5m");
    const old = sim.nodes().map(nameOf);
    sim.cloud.updateGroup("a", { revision: "new" });
    await sim.advance("30m");
    expect(
      sim
        .nodes()
        .map(nameOf)
        .filter((name) => !old.includes(name)),
    ).toHaveLength(3);
    expect([sim.nodes().length, seen.plan.headroom[0].ready, harmed(sim)]).toEqual([3, 2, []]);
  });

  test("is moved to a smaller node by consolidation, and counts expendable pods' room as free", async () => {
    const groups = [pool("a"), pool("large", { cpu: 32, targetSize: 1 })];
    const options = { headroom: [spare(1)], scaleDown: BRISK, replacement: { enabled: true, minNodeAgeMs: 0 } };
    const { sim } = start({ groups, options });
    await sim.advance("15m");
    sim.apply({ kind: "Pod", metadata: { name: "filler" }, spec: { priority: -100, containers: container("4") } });
    await sim.advance("5m");
    expect(sim.pods()[0].spec.nodeName).toBeDefined();
    expect([sizeOf(truth(sim, "a")), sizeOf(truth(sim, "large"))]).toEqual([1, 0]);
  });

  test("is planned alike from a recording's objects, and so is a gang", () => {
    const objects = [
      podTemplate("3", near("worker", ZONE)),
      buffer({ podTemplateRef, limits: { cpu: 7 } }),
      request(3),
    ];
    const plan = planOf([sized("a", 4), objects]);
    expect([plan.headroom[0].wanted, plan.gangs[0].pods]).toEqual([2, 3]);
    expect(planOf([sized("a", 4), JSON.parse(JSON.stringify(snapshotOf(objects).objects()))])).toEqual(plan);
  });

  test("is refused by name if it is wrong", () => {
    expect(() => planOf([], { options: { headroom: [spare(1e6)] } })).toThrow(/headroom.*pods/);
    expect(() => planOf([], { options: { gangs: [{ name: "g", podSets: [{ count: 1, template: {} }] }] } })).toThrow(
      /template.spec/,
    );
  });
});

describe("a gang", () => {
  test("is provisioned once its nodes are ready, keeps room for the pods to come, and then lets it go", async () => {
    const { sim, seen } = start({
      groups: [pool("a")],
      objects: [podTemplate("3"), request(4)],
      options: { scaleDown: BRISK },
    });
    const written = statusesOf(sim);
    await until(sim, () => seen.plan?.gangs[0].state === "booked");
    sim.apply(member("one"));
    await sim.advance("8m");
    expect(seen.plan.gangs).toMatchObject([{ state: "booked", pods: 3 }]);
    expect(sim.nodes()).toHaveLength(4);
    await sim.advance("8m");
    expect(sim.nodes()).toHaveLength(1);
    expect(written.map((status) => [status.nodes, ...holding(status)])).toEqual([
      [0, "Accepted"],
      [4, "Accepted", "Provisioned"],
      [4, "Accepted", "Provisioned", "BookingExpired"],
    ]);
  });

  test.each(["at-once", "later"])(
    "holds no node if half can be had, as the cloud says %s, and runs once all can",
    async (report) => {
      const { sim, seen } = start({ groups: [pool("a")], objects: [podTemplate("3"), request(8)] });
      const lift = sim.cloud.quota({ group: "a", limit: 5, report });
      await sim.advance("4m");
      expect(seen.scaleUpFailed).toHaveLength(1);
      expect(seen.plan.gangs[0].state).toBe("waiting");
      expect(sizeOf(truth(sim, "a"))).toBe(0);
      lift();
      await until(sim, () => seen.plan.gangs[0].state === "booked");
      expect(sizeOf(truth(sim, "a"))).toBe(8);
    },
  );

  test("that is tied to one zone moves whole to another", async () => {
    const objects = [podTemplate("3", near("worker", ZONE)), request(4)];
    const { sim, seen } = start({ groups: [pool("a"), pool("b", { zones: ["b"], pricePerHour: 2 })], objects });
    sim.cloud.stockout({ group: "a", available: 2, report: "later" });
    await sim.advance("6m");
    expect(seen.plan.gangs[0].state).toBe("booked");
    expect([sizeOf(truth(sim, "a")), sizeOf(truth(sim, "b"))]).toEqual([0, 4]);
  });

  test("that is withdrawn gives its nodes back, and is not ordered twice over a restart", async () => {
    const { sim } = start({ groups: [pool("a")], objects: [podTemplate("3"), request(3)], autoscale: false });
    const first = runOwn(sim);
    await sim.advance("5s");
    await first.stop();
    const { seen } = runOwn(sim);
    await sim.advance("15s");
    expect(sum([...first.seen.scaledUp, ...seen.scaledUp], ({ count }) => count)).toBe(3);
    sim.delete(request(3));
    await sim.advance("4m");
    expect(sizeOf(truth(sim, "a"))).toBe(0);
  });

  test("buys nothing if a limit leaves it short, and nor do its pods", () => {
    const plan = planOf([
      sized("a", 4, { maxSize: 5 }),
      podTemplate("3"),
      request(8),
      times(8, (i) => member(`w-${i}`)),
    ]);
    expect(plan.scaleUp).toEqual([]);
    expect(plan.gangs).toMatchObject([{ state: "waiting", groups: [{ code: "max-size" }] }]);
    expect(plan.pending[0].reason.code).toBe("gang");
  });

  test("comes after pending pods, and from the options too", () => {
    const gangs = [{ name: "train", podSets: [{ count: 3, template: podTemplate("3").template }] }];
    const options = { gangs, scaleUp: { maxNodesPerPass: 1 } };
    expect(bought(planOf([sized("a", 4, { maxSize: 4 }), app("web", 3)], { options }))).toEqual({ a: 4 });
    expect(bought(planOf([sized("a", 4, { maxSize: 3 }), app("web", 3)], { options }))).toEqual({ a: 1 });
  });

  test.each([
    [undefined, "waiting"],
    [{ noRetry: "true" }, "failed"],
  ])("that only checks, with parameters %j, buys nothing and is %s", (parameters, state) => {
    const plan = planOf([sized("a", 4), fullNode("n"), podTemplate("3"), request(1, "check-capacity", parameters)]);
    expect([plan.scaleUp, plan.gangs[0].state]).toEqual([[], state]);
  });
});
