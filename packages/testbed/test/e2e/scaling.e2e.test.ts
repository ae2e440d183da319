import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { groupToDocument } from "@bellows/core";
import { describe, expect, it } from "vitest";
import { daemonSet, deployment, findPrograms, startProxy, waitFor, zonalVolume } from "../../src/index.ts";
import { startBellows } from "../../src/program/bellows.ts";
import { group, quick, sharedCluster, ZONE } from "./support.ts";

const programs = await findPrograms("kubernetes");
const READS = ["get", "list", "watch"];
const growOnly = quick({ scaleDown: { enabled: false } });

describe.skipIf(!programs)("scaling on a real control plane", () => {
  const bed = sharedCluster(programs);
  const emptied = () => waitFor("no nodes", async () => (await bed.plane.list("Node")).length === 0);
  const unschedulable = (app, count) =>
    waitFor(`${count} unschedulable pods`, async () => {
      const pods = await bed.plane.list("Pod", { labelSelector: `app=${app}` });
      return pods.filter(({ status }) => status.conditions?.[0]?.reason === "Unschedulable").length === count;
    });

  it("grows from no nodes, drains through the eviction API, and shrinks to none", async () => {
    const { plane } = bed;
    await bed.openCloud([group("general")]);
    await plane.apply(daemonSet("agent", { cpu: "500m" }), deployment("web", { replicas: 9, cpu: "1" }));
    await unschedulable("web", 9);
    const proxy = await startProxy(plane);
    const { autoscaler } = bed.start(growOnly, { access: proxy });
    // An agent that comes late displaces a pod, so the agents settle first.
    await bed.running("agent", 3);
    const pods = await bed.running("web", 9);
    expect(bed.cloud.history().launched).toBe(3);

    // The pods that stay are one on each node, so two nodes can go only by eviction.
    const survivors = new Map(pods.map((pod) => [pod.spec.nodeName, pod.metadata.name]));
    const cost = { "controller.kubernetes.io/pod-deletion-cost": "100" };
    for (const name of survivors.values()) await plane.patch("Pod", name, { metadata: { annotations: cost } });
    await plane.scale("web", 3);
    await bed.running("web", 3);
    autoscaler.setOptions(quick());
    await waitFor("one node", () => bed.nodeNames().length === 1);
    const [last] = bed.nodeNames();
    expect((await bed.running("web", 3)).map(({ spec }) => spec.nodeName)).toEqual([last, last, last]);
    const podWrites = proxy.requests(({ verb, resource }) => resource.startsWith("pods") && !READS.includes(verb));
    expect(podWrites.filter(({ resource }) => resource !== "pods/eviction")).toEqual([]);
    for (const [node, name] of survivors) expect(podWrites.some((write) => write.name === name)).toBe(node !== last);

    await plane.scale("web", 0);
    await emptied();
    expect(bed.cloud.history()).toMatchObject({ launched: 3, terminated: 3 });
    expect(bed.sizes()).toEqual({ general: 0 });
  });

  it("says from a kubectl dump what it would do, and why", async () => {
    const { plane } = bed;
    const [busy, idle] = await bed.openCloud([group("general", { running: 2 })]);
    await plane.apply(daemonSet("agent", { cpu: "500m" }));
    await bed.running("agent", 2);
    await bed.applyOn(busy, deployment("web", { replicas: 3, cpu: "1" }));
    const elsewhere = { nodeSelector: { pool: "batch" } };
    await plane.apply(
      deployment("batch", { replicas: 2, cpu: "2", spec: elsewhere }),
      deployment("giant", { cpu: "64" }),
    );
    await unschedulable("batch", 2);
    await unschedulable("giant", 1);
    bed.cloud.addGroup(group("batch", { template: { labels: { pool: "batch" } } }));

    const dump = join(plane.folder, "dump.yaml");
    const groups = join(plane.folder, "groups.json");
    writeFileSync(dump, await plane.kubectl("get", "nodes,pods,daemonsets,pdb,pv,pvc", "-A", "-o", "yaml"));
    const items = bed.cloud.groups().map((each) => groupToDocument(each));
    writeFileSync(groups, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const run = (...more) => startBellows(["plan", "-f", dump, "-f", groups, ...more]).ended;
    const [json, text] = await Promise.all([run("-o", "json"), run()]);
    expect([json.status, text.status]).toEqual([0, 0]);

    // Two pods of 2 CPUs would share a node but for the DaemonSet.
    expect(JSON.parse(json.stdout)).toMatchObject({
      scaleUp: [{ group: "batch", zone: "a", count: 2 }],
      unneeded: [{ node: idle }],
      pending: [{ outcome: "scale-up" }, { outcome: "scale-up" }, { outcome: "unhelpable" }],
    });
    expect(text.stdout).toContain(idle);
    expect(text.stdout).toMatch(/giant[\s\S]*64/);
    expect(text.stdout).toContain("88% of its cpu is requested");
  });

  it("grows a group at zero that nobody has raised by hand, and again after a restart", async () => {
    const taints = [{ key: "nvidia.com/gpu", value: "true", effect: "NoSchedule" }];
    const allocatable = { cpu: "4", memory: "16Gi", "nvidia.com/gpu": "1" };
    const template = { allocatable, taints, labels: { pool: "gpu" } };
    await bed.openCloud([group("general"), group("gpu", { template, machine: { labels: { driver: "570" } } })]);
    const job = (name, nodeSelector) =>
      deployment(name, {
        extended: { "nvidia.com/gpu": "1" },
        spec: { nodeSelector, tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }] },
      });
    const first = bed.start();
    await bed.plane.apply(job("train", { pool: "gpu" }));
    await bed.running("train", 1);
    await bed.passes(3);
    await bed.plane.scale("train", 0);
    await emptied();
    await first.stop();

    // Only a real node ever showed the driver's label.
    bed.start();
    await bed.plane.apply(job("tune", { pool: "gpu", driver: "570" }));
    await bed.running("tune", 1);
    expect(bed.cloud.history().launches.map((launch) => launch.group)).toEqual(["gpu", "gpu"]);
  });

  it.each(["aws-node-termination-handler/rebalance-recommendation", "example.com/draining"])(
    "does not take %s on a group's last node for the group's own taint",
    async (key) => {
      await bed.openCloud([group("general")]);
      const { autoscaler } = bed.start(growOnly);
      await bed.plane.apply(deployment("web", { cpu: "1" }));
      const [{ spec }] = await bed.running("web", 1);
      await bed.passes(2);
      await bed.plane.patch("Node", spec.nodeName, { spec: { taints: [{ key, effect: "NoSchedule" }] } });
      await bed.passes(3);
      await bed.plane.scale("web", 0);
      autoscaler.setOptions(quick());
      await emptied();

      await bed.plane.scale("web", 1);
      await bed.running("web", 1);
      expect(bed.cloud.history().launched).toBe(2);
    },
  );

  it("uses the empty groups when one is full", async () => {
    await bed.openCloud(["a", "b", "c"].map((name) => group(name, { maxSize: 2, running: name === "a" ? 2 : 0 })));
    await bed.plane.apply(deployment("web", { replicas: 6, cpu: "3" }));
    bed.start(growOnly);
    await bed.running("web", 6);
    expect(bed.sizes()).toEqual({ a: 2, b: 2, c: 2 });
  });

  it.each(["by-zone", "balanced"])("grows a %s group in the empty zone where a volume is", async (placement) => {
    await bed.openCloud([group("general", { zones: ["a", "b", "c"], running: 2, placement })]);
    expect(bed.cloud.machines().map(({ zone }) => zone)).toEqual(["a", "b"]);
    await bed.plane.apply(zonalVolume(placement, "c"), deployment("db", { claim: placement }));
    bed.start(growOnly);
    const [{ spec }] = await bed.running("db", 1);
    expect((await bed.plane.get("Node", spec.nodeName)).metadata.labels[ZONE]).toBe("c");
    expect(bed.cloud.history().launches.map(({ zone }) => zone)).toEqual(["c"]);
  });
});
