import { createFitChecker, createSnapshot } from "@bellows/core";
import { describe, expect, it } from "vitest";
import { parseFlags } from "../src/flags/parse.ts";
import { readInput } from "../src/input/read.ts";
import { list, node, pod, podSpec, workload, ZONE } from "./fixtures.ts";
import { fakeTerminal, fileWith } from "./support.ts";

async function add(manifests, cluster = []) {
  const { terminal, seen } = fakeTerminal(JSON.stringify(list(cluster)));
  const [snapshot, made] = [createSnapshot(), []];
  await readInput(parseFlags("plan", ["-f", "-", "--add", fileWith(list(manifests))]), terminal, (object, place) => {
    snapshot.add(object);
    if (!place.startsWith("standard input")) made.push(object);
  });
  const of = (kind) => made.filter((object) => object.kind === kind);
  const checker = createFitChecker(snapshot);
  const first = `default/${of("Pod")[0]?.metadata.name}`;
  return { of, names: (kind) => of(kind).map((one) => one.metadata.name), checker, first, stderr: seen.stderr };
}

const storageClass = (name, fields = {}, annotations = {}) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name, annotations },
  provisioner: "disks",
  ...fields,
});
const claim = (spec = {}) => ({ metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], ...spec } });
const database = (spec = {}) =>
  workload("StatefulSet", "db", { replicas: 2, volumeClaimTemplates: [claim()], ...spec });

describe("--add", () => {
  const cron = (spec) => ({
    ...workload("Job", "a"),
    kind: "CronJob",
    spec: { ...spec, jobTemplate: workload("Job", "a") },
  });
  it.each([
    [workload("Deployment", "a"), 1],
    [workload("Deployment", "a", { replicas: 3 }), 3],
    [workload("Deployment", "a", { replicas: 0 }), 0],
    [workload("Job", "a", { completions: 9 }), 1],
    [workload("Job", "a", { parallelism: 5, completions: 2 }), 2],
    [workload("Job", "a", { parallelism: 5, suspend: true }), 0],
    [cron({}), 1],
    [cron({ suspend: true }), 0],
    [{ apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, spec: podSpec("1") }, 1],
    [{ apiVersion: "v1", kind: "Service", metadata: { name: "a" } }, 0],
  ])("makes as many pods as the controller would (%#)", async (manifest, count) => {
    expect(new Set((await add([manifest])).names("Pod")).size).toBe(count);
  });

  it("takes requests from limits, then from the namespace's LimitRange, and adds the runtime's overhead", async () => {
    const containers = [{ name: "a", resources: { limits: { cpu: 2 } } }, { name: "b" }];
    const range = (namespace, cpu) => ({
      kind: "LimitRange",
      metadata: { name: "r", namespace },
      spec: { limits: [{ type: "Container", default: { cpu: "1", memory: "1Gi" }, defaultRequest: { cpu } }] },
    });
    const runtime = { kind: "RuntimeClass", metadata: { name: "vm" }, overhead: { podFixed: { cpu: "50m" } } };
    const { checker, first } = await add(
      [workload("Deployment", "a", {}, { containers, runtimeClassName: "vm" })],
      [range("default", "300m"), range("other", "900m"), runtime],
    );
    expect(checker.requests(first)).toMatchObject({ cpu: 2350, memory: 2 * 2 ** 30 });
  });

  it("looks priorities up, and warns of a class that it cannot find", async () => {
    const named = (name) => workload("Deployment", name, {}, podSpec("1", { priorityClassName: name }));
    const low = { kind: "PriorityClass", metadata: { name: "low" }, value: -20 };
    const { of, stderr } = await add([named("low"), named("system-node-critical"), named("lost"), low]);
    expect(of("Pod").map((one) => one.spec.priority)).toEqual([-20, 2_000_001_000, 0]);
    expect(stderr).toBe("warning: PriorityClass lost is not in the input, so it counts as 0\n");
  });

  it("makes a StatefulSet's missing pods and claims, and leaves those that exist", async () => {
    const bound = { ...claim({ volumeName: "v" }), kind: "PersistentVolumeClaim", metadata: { name: "data-db-2" } };
    const { of, names, stderr } = await add([database({ replicas: 3, ordinals: { start: 1 } })], [pod("db-1"), bound]);
    expect(names("Pod")).toEqual(["db-2", "db-3"]);
    expect(names("PersistentVolumeClaim")).toEqual(["data-db-1", "data-db-3"]);
    expect(of("Pod")[0].spec.volumes).toEqual([{ name: "data", persistentVolumeClaim: { claimName: "data-db-2" } }]);
    expect(stderr).toContain("StatefulSet default/db: the cluster has 1 of its pods");
  });

  const only = (zone) => ({ allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: [zone] }] }] });
  const isDefault = { "storageclass.kubernetes.io/is-default-class": "true" };
  it.each([
    ["no classes at all", [], ["n"]],
    [
      "a default class that waits",
      [storageClass("s", { volumeBindingMode: "WaitForFirstConsumer" }, isDefault)],
      ["n"],
    ],
    ["a default class that binds at once", [storageClass("s", only("a"), isDefault)], ["n"]],
    ["a default class in another zone", [storageClass("s", only("b"), isDefault)], []],
    ["no default class", [storageClass("s")], []],
  ])("places a new claim where it could be provisioned: %s", async (_, classes, nodes) => {
    const ephemeral = podSpec("1", { volumes: [{ name: "tmp", ephemeral: { volumeClaimTemplate: claim() } }] });
    for (const manifest of [database(), workload("Job", "a", {}, ephemeral)]) {
      const { checker, first } = await add([manifest], [node("n", "g"), ...classes]);
      expect(checker.fitsOn(first)).toEqual(nodes);
    }
  });

  it("keeps a new revision apart from itself only, if matchLabelKeys says so", async () => {
    const term = {
      topologyKey: ZONE,
      labelSelector: { matchLabels: { app: "a" } },
      matchLabelKeys: ["pod-template-hash"],
    };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const old = pod("old", "1", { nodeName: "n" });
    Object.assign(old.metadata, { labels: { app: "a", "pod-template-hash": "old" } });
    const { checker, first, names } = await add(
      [workload("Deployment", "a", { replicas: 2 }, podSpec("1", { affinity }))],
      [node("n", "g"), old],
    );
    expect(checker.fitsOn(first)).toEqual(["n"]);
    checker.place(first, "n");
    expect(checker.fitsOn(`default/${names("Pod")[1]}`)).toEqual([]);
  });

  it("warns of a workload that it cannot expand, and of one given with -f", async () => {
    const rollout = { ...workload("Rollout", "a"), apiVersion: "argoproj.io/v1alpha1" };
    const { stderr, names } = await add([rollout], [workload("Deployment", "b")]);
    expect(names("Pod")).toEqual([]);
    expect(stderr).toMatch(/Rollout default\/a: --add does not know this kind.*\n.*give them with --add/);
  });

  it.each([
    [workload("Deployment", "a", { replicas: "many" }), /:1: Deployment default\/a: spec.replicas must be a whole/],
    [workload("Deployment", "a", { replicas: 1e9 }), /spec.replicas goes past the limit of 500,000 added pods/],
    [workload("Deployment", "a", { template: {} }), /Deployment default\/a: spec.template.spec.containers is missing/],
    [workload("Job", "a", {}, podSpec("lots")), /Job default\/a: .*containers\[0\].resources.requests.cpu/],
  ])("names file, object and field of a mistake (%#)", async (manifest, message) => {
    await expect(add([manifest])).rejects.toMatchObject({
      code: "invalid-input",
      message: expect.stringMatching(message),
    });
  });
});

describe("--add with a HorizontalPodAutoscaler", () => {
  const hpa = (name, minReplicas) => ({
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name, namespace: "default" },
    spec: { minReplicas, maxReplicas: 20, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } },
  });
  it.each([
    [undefined, 4],
    [6, 6],
    [0, 0],
  ])("of minimum 4, replicas %s make %i pods, whether it is added or in the cluster", async (replicas, pods) => {
    const web = () => workload("Deployment", "web", { replicas });
    expect((await add([web(), hpa("web", 4)])).of("Pod")).toHaveLength(pods);
    expect((await add([web()], [hpa("web", 4)])).of("Pod")).toHaveLength(pods);
  });

  it("names what it passed over and may make pods, and nothing else", async () => {
    const custom = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: "x" }, spec: { instances: 3 } });
    const { stderr } = await add([
      hpa("elsewhere", 4),
      custom("postgresql.cnpg.io/v1", "Cluster"),
      custom("cert-manager.io/v1", "Certificate"),
      custom("monitoring.coreos.com/v1", "ServiceMonitor"),
      custom("v1", "ConfigMap"),
    ]);
    expect(stderr.match(/: [A-Z]\w+ /g).sort()).toEqual([": Cluster ", ": HorizontalPodAutoscaler "]);
  });
});
