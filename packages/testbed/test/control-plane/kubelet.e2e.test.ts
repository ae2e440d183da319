import { existsSync } from "node:fs";
import { fakeCloud } from "@bellows/cloudprovider-fake";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import {
  barePod,
  daemonSet,
  deployment,
  disruptionBudget,
  findPrograms,
  machine,
  runningPods,
  startControlPlane,
  startKubelet,
  waitFor,
  zonalVolume,
} from "../../src/index.ts";

const programs = await findPrograms("kubernetes");

describe.skipIf(!programs)("the control plane with the kubelet stand-in", () => {
  const cloud = fakeCloud({ groups: [{ name: "general", zones: ["a", "b"], running: 2 }] });
  const extra = new Map();
  let plane;
  let kubelet;
  beforeAll(async () => {
    plane = await startControlPlane(programs);
    kubelet = startKubelet(plane, () => [...cloud.machines(), ...extra.values()]);
  });
  afterAll(() => plane?.stop());
  const running = (app, count) =>
    waitFor(`${count} of ${app}`, async () => {
      const pods = await runningPods(plane, app);
      return pods.length === count && pods;
    });

  it("runs Deployments, DaemonSets and zonal volumes on the fake cloud's machines", async () => {
    await plane.apply(
      deployment("web", { replicas: 3 }),
      daemonSet("agent"),
      disruptionBudget("web", { minAvailable: 1 }),
    );
    await plane.apply(zonalVolume("data", "b"), deployment("db", { claim: "data" }));
    await running("web", 3);
    await running("agent", 2);
    const [db] = await running("db", 1);
    expect(db.spec.nodeName).toBe(cloud.machines().find(({ zone }) => zone === "b").nodeName);
    await waitFor(
      "the budget",
      async () => (await plane.get("PodDisruptionBudget", "web")).status.disruptionsAllowed === 2,
    );
    await plane.scale("web", 0);
    await waitFor("web to go", async () => (await plane.list("Pod", { labelSelector: "app=web" })).length === 0);
    expect(await plane.kubectl("get", "nodes")).toMatch(/ Ready .*\n.* Ready /);
  });

  it("follows a machine's start-up and keeps other people's taints", async () => {
    extra.set("slow", machine("slow", { ready: false, taints: [{ key: "starting", effect: "NoSchedule" }] }));
    await kubelet.sync();
    const { spec } = await plane.get("Node", "slow");
    expect(spec.taints.map(({ key }) => key)).toEqual(["starting", "node.kubernetes.io/not-ready"]);
    await plane.patch("Node", "slow", { spec: { taints: [...spec.taints, { key: "mine", effect: "NoSchedule" }] } });
    const allocatable = { cpu: "2", memory: "1Gi", pods: "10", "nvidia.com/gpu": "1" };
    extra.set("slow", machine("slow", { labels: { late: "yes" }, allocatable, volumeLimits: { disk: 3 } }));
    await kubelet.sync();
    expect(await plane.get("Node", "slow")).toMatchObject({
      metadata: { labels: { late: "yes" } },
      spec: { taints: [{ key: "mine" }] },
      status: { allocatable, conditions: [{ status: "True" }] },
    });
    expect((await plane.get("CSINode", "slow")).spec.drivers[0].allocatable.count).toBe(3);
  });

  it("records the pods that a machine took with it, and clears up", async () => {
    extra.set("doomed", machine("doomed"));
    await kubelet.sync();
    const spec = { nodeName: "doomed", terminationGracePeriodSeconds: 600 };
    await plane.apply(
      barePod("victim", { spec }),
      barePod("stopping", { spec, annotations: { "testbed/shutdown-ms": "600000" } }),
      barePod("job", { spec, annotations: { "testbed/run-ms": "0" } }),
    );
    await running("stopping", 1);
    await running("agent", 4);
    await waitFor("the job", async () => (await plane.get("Pod", "job")).status.phase === "Succeeded");
    await plane.delete("Pod", "stopping");
    expect(await kubelet.lostPods()).toEqual([]);
    extra.delete("doomed");
    expect((await kubelet.lostPods()).map(({ pod }) => pod)).toEqual(["default/stopping", "default/victim"]);
    expect(await plane.get("Node", "doomed")).toBeUndefined();
    await waitFor(
      "its pods to go",
      async () => !(await plane.list("Pod", { fieldSelector: "spec.nodeName=doomed" })).length,
    );
  });

  it("runs a DaemonSet's pod on a node that other pods filled first", async () => {
    const spec = { nodeSelector: { full: "yes" } };
    const allocatable = { cpu: "2100m", memory: "1Gi", pods: "10" };
    extra.set("full", machine("full", { labels: spec.nodeSelector, allocatable }));
    await plane.apply(deployment("filler", { replicas: 2, cpu: "1", spec }));
    await running("filler", 2);
    await plane.apply(daemonSet("late", { cpu: "500m", spec }));
    const [late] = await running("late", 1);
    expect(late.spec.nodeName).toBe("full");
    expect(await runningPods(plane, "filler")).toHaveLength(1);
  });

  it("leaves no server and no file behind", async () => {
    await plane.stop();
    expect(existsSync(plane.folder)).toBe(false);
    await expect(plane.get("Node", "slow")).rejects.toMatchObject({ code: "ECONNREFUSED" });
  });
});
