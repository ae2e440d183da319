// Agreement with the real scheduler is tested against it, in the testbed. This pins each refusal's code.
import { createFitChecker } from "@bellows/core";
import { node, pod } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import { apart, app, mounts, near, noSchedule, snapshotOf, spread, volumeIn, ZONE } from "./support.ts";

const port = { containers: [{ name: "c", ports: [{ hostPort: 80 }] }] };
const disk = { volumes: [{ name: "d", awsElasticBlockStore: { volumeID: "vol-1" } }] };
const byName = { nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: ["other"] }] }] };
const [volume, claim] = volumeIn("data", "zone-a");
const labelled = { ...volume, metadata: { name: "data", labels: { [ZONE]: "zone-b__zone-c" } } };
const waiting = [
  { kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec: { storageClassName: "late" } },
  {
    kind: "StorageClass",
    metadata: { name: "late" },
    provisioner: "disk.example.com",
    volumeBindingMode: "WaitForFirstConsumer",
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ["zone-b"] }] }],
  },
];
const oneVolume = {
  kind: "CSINode",
  metadata: { name: "n" },
  spec: { drivers: [{ name: "disk.example.com", allocatable: { count: 1 } }] },
};
const there = (name, spec = {}) => app(name, 0.1, { on: "n", spec });

describe("the fit checker", () => {
  it.each([
    [undefined, {}, []],
    ["cordoned", {}, [node("n", { cordoned: true })]],
    ["taint", {}, [node("n", { taints: [noSchedule("team", "red")] })]],
    [undefined, {}, [node("n", { taints: [{ key: "soft", effect: "PreferNoSchedule" }] })]],
    ["node-selector", { nodeSelector: { constructor: "x" } }, []],
    ["node-affinity", { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: byName } } }, []],
    ["insufficient-resource", {}, [node("n", { allocatable: { pods: 1 } }), there("other")]],
    ["host-port", port, [there("other", port)]],
    ["pod-affinity", near("db"), []],
    [undefined, near("web"), []],
    ["pod-anti-affinity", apart("db"), [there("db")]],
    ["existing-anti-affinity", {}, [there("db", apart("web"))]],
    ["topology-spread", spread("web", ZONE), [there("web-1"), node("b", { zone: "zone-b" })]],
    ["claim-unusable", mounts("data"), []],
    [
      "claim-in-use",
      mounts("data"),
      [volumeIn("data", "zone-a", ZONE, ["ReadWriteOncePod"]), there("db", mounts("data"))],
    ],
    ["volume-node-affinity", mounts("data"), volumeIn("data", "zone-b")],
    ["volume-zone", mounts("data"), [labelled, claim]],
    ["volume-unavailable", mounts("data"), waiting],
    ["volume-conflict", disk, [there("db", disk)]],
    [
      "volume-limit",
      mounts("data"),
      [volume, claim, oneVolume, volumeIn("more", "zone-a"), there("db", mounts("more"))],
    ],
    [undefined, mounts("data"), [volume, claim, oneVolume, there("db", mounts("data"))]],
  ])("answers %s (%#)", (code, spec, objects) => {
    const checker = createFitChecker(snapshotOf([node("n"), objects, app("web", 0.1, { spec })]));
    expect(checker.check("default/web", "n")?.code).toBe(code);
    expect(checker.fitsOn("default/web").includes("n")).toBe(code === undefined);
  });

  it("leaves a nominated pod's room to it, unless the other ranks higher", () => {
    const nominee = pod("nominee", { requests: { cpu: 3 }, spec: { priority: 5 }, status: { nominatedNodeName: "n" } });
    const ranked = (name, priority) => pod(name, { requests: { cpu: 3 }, spec: { priority } });
    const checker = createFitChecker(snapshotOf([node("n"), nominee, ranked("equal", 5), ranked("higher", 6)]));
    expect(["nominee", "equal", "higher"].map((name) => checker.fitsOn(`default/${name}`))).toEqual([["n"], [], ["n"]]);
  });

  it("counts a placed pod in later checks", () => {
    const checker = createFitChecker(
      snapshotOf([node("a"), node("b"), app("web-1", 1, { spec: apart("web") }), app("web-2", 1)]),
    );
    checker.place("default/web-1", "a");
    expect(checker.fitsOn("default/web-2")).toEqual(["b"]);
    expect(() => checker.place("default/web-1", "b")).toThrow("no pending pod default/web-1");
  });

  it("tells pods apart by what a custom predicate declares, and refuses if it throws", () => {
    const refuse = ({ fields, annotations }, { labels }) => {
      if (annotations.boom) throw new Error("boom");
      return fields["spec.runtimeClassName"] === labels.runtime ? undefined : "wrong runtime";
    };
    const predicates = [
      { name: "runtime", reads: { podFields: ["spec.runtimeClassName"], podAnnotations: ["boom"] }, refuse },
    ];
    const objects = [
      node("n", { labels: { runtime: "kata" } }),
      pod("a", { spec: { runtimeClassName: "kata" } }),
      pod("b"),
      pod("c", { annotations: { boom: "1" } }),
    ];
    const first = snapshotOf(objects, { predicates });
    for (const snapshot of [first, snapshotOf(first.objects(), { predicates })]) {
      const messages = ["a", "b", "c"].map((name) => createFitChecker(snapshot).check(`default/${name}`, "n")?.message);
      expect(messages).toEqual([undefined, "runtime: wrong runtime", "runtime: it threw an error"]);
    }
  });
});
