import { describe, expect, it } from "vitest";
import { groupFromDocument, groupToDocument } from "../src/groups/document.ts";
import type { NodeGroup } from "../src/ports/provider.ts";

const now = Date.parse("2026-03-01T12:00:00Z");
const ZONE = "topology.kubernetes.io/zone";
const node = (name, labels) => ({
  name,
  providerId: `fake://${name}`,
  labels,
  annotations: {},
  taints: [],
  allocatable: {},
});
const document = (spec, status?) => ({
  apiVersion: "bellows/v1",
  kind: "NodeGroup",
  metadata: { name: "general" },
  spec: { maxSize: 5, ...spec },
  status,
});
const read = (input, nodes = [], at = now) => groupFromDocument(input, { snapshot: { nodes: () => nodes }, now: at });

describe("a written document", () => {
  const nodes = [
    node("a", { "bellows/node-group": "general", pool: "x", [ZONE]: "z1" }),
    node("b", { "bellows/node-group": "other", pool: "x", disk: "ssd" }),
    node("c", { disk: "ssd" }),
  ];

  it.each([undefined, {}, null])("takes the nodes labelled with its name when nodeSelector is %j", (nodeSelector) => {
    expect(read(document({ nodeSelector }), nodes)).toStrictEqual({
      name: "general",
      readAt: now,
      minSize: 0,
      maxSize: 5,
      targetSize: 1,
      zones: [],
      template: { labels: { "bellows/node-group": "general" }, labelsComplete: false, taintsComplete: true },
      instances: [{ id: "a", state: "running", providerId: "fake://a", nodeName: "a", zone: "z1" }],
    });
  });

  it("matches every label of its selector, and gives them to a new node", () => {
    const spec = { nodeSelector: { pool: "x", disk: "ssd" }, template: { labels: { team: "a" } } };
    const group = read(document(spec, { targetSize: 3 }), nodes);
    expect(group.instances.map((instance) => instance.id)).toEqual(["b"]);
    expect(group.template.labels).toEqual({ team: "a", pool: "x", disk: "ssd" });
    expect(group.targetSize).toBe(3);
  });

  it("looks at each node a few times, however many groups there are", () => {
    let looks = 0;
    const many = Array.from({ length: 5000 }, (_, i) => ({
      ...node(`n${i}`, {}),
      get labels() {
        looks++;
        return { os: "linux", pool: `p${i % 200}` };
      },
    }));
    for (let i = 0; i < 200; i++) {
      expect(read(document({ nodeSelector: { os: "linux", pool: `p${i}` } }), many).instances).toHaveLength(25);
    }
    expect(looks).toBeLessThan(5000 * 10);
  });

  it("reads what YAML makes of unquoted and quoted values", () => {
    const template = { labels: { gpu: true, gen: 5 }, allocatable: { cpu: 3.5 }, taints: null };
    expect(read(document({ maxSize: "7", pricePerHour: "0.5", template }))).toMatchObject({
      maxSize: 7,
      pricePerHour: 0.5,
      template: { labels: { gpu: "true", gen: "5" }, allocatable: { cpu: 3.5 } },
    });
  });

  it("warns of a field that it does not know, and only in that group", () => {
    expect(read(document({ price: 1 })).warnings).toEqual(["spec.price is not a field of a NodeGroup, and is ignored"]);
    expect(read(document({})).warnings).toBeUndefined();
  });

  it.each([
    [document({ maxSize: undefined, maxsize: 3 }), "spec.maxSize is missing; spec.maxsize is unknown"],
    [document({ maxSize: 1.5 }), "spec.maxSize must be a whole number, 0 or more, not 1.5"],
    [document({ minSize: 6 }), "spec.minSize 6 is above spec.maxSize 5"],
    [document({ zones: "a" }), 'spec.zones must be a list, not "a"'],
    [document({ zones: ["a", "a"] }), "spec.zones has a twice"],
    [
      document({ template: { allocatable: { memory: "16GB" } } }),
      "spec.template.allocatable.memory must be a quantity",
    ],
    [document({ template: { allocatable: { cpu: -1 } } }), "spec.template.allocatable.cpu must be a quantity"],
    [document({ template: { labels: { v: 1.1 } } }), "spec.template.labels.v must be text (put it in quotes)"],
    [document({ template: { taints: [{ key: "a", effect: "No" }] } }), "spec.template.taints[0].effect must be one of"],
    [document({ nodeSelector: { a: "1" }, template: { labels: { a: "2" } } }), "spec.template.labels has a=2, but"],
    [document({}, { readAt: "noon" }), "status.readAt must be a time"],
    [{ ...document({}), apiVersion: "bellows/v2" }, 'apiVersion must be bellows/v1, not "bellows/v2"'],
  ])("refuses a mistake by group and field (%#)", (input, problem) => {
    expect(() => read(input)).toThrow(
      expect.objectContaining({
        code: "invalid-input",
        message: expect.stringContaining(`NodeGroup general: ${problem}`),
      }),
    );
  });
});

describe("a provider's group", () => {
  const full: Required<NodeGroup> = {
    name: "gpu",
    readAt: now,
    minSize: 1,
    maxSize: 9,
    targetSize: 2,
    zones: ["z1", "z2"],
    placement: "balanced",
    template: {
      labels: { a: "b" },
      zoneLabels: { z1: { id: "1" } },
      labelsComplete: true,
      taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }],
      taintsComplete: false,
      allocatable: { cpu: "3920m", pods: 58 },
      mixedSizes: true,
      volumeLimits: { ebs: 25 },
      sources: { "label:a": "a tag" },
    },
    instances: [
      { id: "i-1", state: "starting", providerId: "p", nodeName: "n", zone: "z1", launchedAt: now - 1, revision: "1" },
    ],
    failures: [{ kind: "quota", at: now - 5, zone: "z2", message: "no more" }],
    pricePerHour: 1.25,
    capacityType: "spot",
    revision: "2",
    cannotGrow: "suspended",
    cannotShrink: "refreshing",
    options: {
      utilizationThreshold: 0.4,
      gpuUtilizationThreshold: 0.3,
      unneededMs: 1,
      unreadyMs: 2,
      ignoreDaemonSetUtilization: true,
      maxDrainPercent: 20,
      bootTimeoutMs: 3,
    },
    warnings: ["a bad tag"],
  };
  const saved = (group) => JSON.parse(JSON.stringify(groupToDocument(group)));

  it("loses nothing on its way through a file", () => {
    expect(read(saved(full))).toStrictEqual(full);
  });

  it("gains nothing either: no target size, label, instance or certainty about taints", () => {
    const bare = { name: "general", readAt: now, minSize: 0, maxSize: 1, zones: [], template: {}, instances: [] };
    expect(read(saved(bare), [node("a", { "bellows/node-group": "general" })])).toStrictEqual({
      ...bare,
      template: { labelsComplete: false, taintsComplete: false },
    });
  });

  it("is not stale an hour later, unless the document asks for that", () => {
    const later = now + 3_600_000;
    expect(saved(full).status.observedAt).toBe("2026-03-01T12:00:00.000Z");
    expect(read(saved(full), [], later).readAt).toBe(later);
    expect(read(document({}, { readAt: "2026-03-01T13:00:00+01:00" }), [], later).readAt).toBe(now);
  });
});
