import { buildTemplates } from "@bellows/core";
import { node, nodeGroup, pod } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import { bought, GPU, MINUTE, NOW, noSchedule, planOf, snapshotOf, ZONE, ZONES } from "./support.ts";

const templatesOf = (nodes, group = {}, more = {}) =>
  buildTemplates({
    group: nodeGroup("g", { nodes: nodes.map(({ metadata }) => metadata.name), ...group }),
    snapshot: snapshotOf(nodes),
    ...more,
  });

describe("a template", () => {
  it("takes overrides before real sizes before declared ones, and says which", () => {
    const options = { groups: { g: { template: { allocatable: { pods: 20 }, labels: { team: "blue" } } } } };
    const group = { template: { labels: { team: "red", tier: "declared" } } };
    const [template] = templatesOf(
      [node("n", { allocatable: { memory: "15Gi", pods: 58 }, labels: { tier: "seen" } })],
      group,
      { options },
    );
    expect(template.allocatable).toEqual({ cpu: 4000, memory: 15 * 2 ** 30, pods: 20 });
    expect(template.labels).toEqual({ team: "blue", tier: "declared", [ZONE]: "zone-a" });
    expect(template.sources).toMatchObject({
      "allocatable:cpu": "the provider",
      "allocatable:memory": "the group's nodes",
      "allocatable:pods": "the autoscaler's options",
    });
  });

  it("has the labels that all nodes share, rewritten for each zone", () => {
    const inZone = (name, zone, more) =>
      node(name, { zone, labels: { pool: "web", "csi/zone": zone, "cloud/zone-id": `id-${zone}`, ...more } });
    const [a, , c] = templatesOf([inZone("n1", "zone-a", { canary: "true" }), inZone("n2", "zone-b", {})], {
      zones: ZONES,
    });
    expect(a.labels).toEqual({ pool: "web", "csi/zone": "zone-a", "cloud/zone-id": "id-zone-a", [ZONE]: "zone-a" });
    expect(c.labels).toEqual({ pool: "web", "csi/zone": "zone-c", [ZONE]: "zone-c" });
  });

  it("takes neither the taint nor the label of a drain script", () => {
    const drained = node("n", { taints: [noSchedule("draining")], labels: { draining: "true" } });
    const [{ taints, labels }] = templatesOf([drained], { template: { taintsComplete: false } });
    expect([taints, labels.draining]).toEqual([[], undefined]);
  });

  it("is not changed by a label put on the last node by hand", () => {
    const group = nodeGroup("g", { nodes: ["n"] });
    const { memory } = planOf([group, node("n", { labels: { pool: "web" } })]);
    const [{ labels }] = templatesOf([node("n", { labels: { pool: "web", debug: "true" } })], {}, { memory });
    expect(labels).toEqual({ pool: "web", [ZONE]: "zone-a" });
  });

  it("learns nothing from nodes that are unready, lack their device, or are of an older revision", () => {
    const odd = { allocatable: { cpu: 1 }, labels: { odd: "true" } };
    const instances = [{ id: "old", nodeName: "old", state: "running", revision: "1" }];
    const nodes = [
      node("down", { ...odd, ready: false }),
      node("blind", odd),
      node("old", { allocatable: { cpu: 1, [GPU]: 1 } }),
    ];
    const [template] = templatesOf(nodes, {
      nodes: ["down", "blind"],
      instances,
      revision: "2",
      template: { allocatable: { [GPU]: 1 } },
    });
    expect([template.allocatable.cpu, template.labels.odd]).toEqual([4000, undefined]);
  });

  it("of mixed sizes is never raised by a larger node", () => {
    const nodes = [
      node("n", { allocatable: { cpu: 16, memory: "15Gi" }, labels: { "node.kubernetes.io/instance-type": "big" } }),
    ];
    const [{ allocatable, labels }] = templatesOf(nodes, { template: { mixedSizes: true } });
    expect([allocatable.cpu, allocatable.memory, Object.keys(labels)]).toEqual([4000, 15 * 2 ** 30, [ZONE]]);
  });
});

describe("what was learned", () => {
  const { memory } = planOf([
    nodeGroup("g", { nodes: ["n"], revision: "1" }),
    node("n", { allocatable: { memory: "14Gi" }, labels: { pool: "web" } }),
  ]);
  const later = (minutes, revision, wanted, before = memory) =>
    planOf([nodeGroup("g", { revision }), pod("p", wanted)], {
      memory: JSON.parse(JSON.stringify(before)),
      now: NOW + minutes * MINUTE,
    });

  it("outlasts the nodes, but not a new revision", () => {
    const selecting = { spec: { nodeSelector: { pool: "web" } } };
    expect(bought(later(600, "1", selecting))).toEqual({ g: 1 });
    expect(bought(later(600, "2", selecting))).toEqual({});
  });

  it("blocks a pod only for a time", () => {
    const large = { requests: { memory: "15Gi" } };
    expect(later(59, "1", large).pending[0].outcome).toBe("unhelpable");
    expect(bought(later(62, "1", large, later(61, "1", large).memory))).toEqual({ g: 1 });
  });
});
