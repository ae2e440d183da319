import { createSnapshot, groupFromDocument, plan } from "@bellows/core";
import { describe, expect, it } from "vitest";
import { faultsOf } from "../../../core/test/reference.ts";
import { workloads } from "../../src/bench/workloads.ts";

const now = Date.UTC(2030, 0, 1);
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

function planned(name, scale, unlike = false) {
  const objects = workloads[name](1, scale, unlike);
  const snapshot = createSnapshot();
  for (const object of objects) snapshot.add(object);
  const groups = objects
    .filter(({ kind }) => kind === "NodeGroup")
    .map((each) => groupFromDocument(each, { snapshot, now }));
  return { objects, snapshot, groups, first: plan({ snapshot, groups, now }) };
}

describe.each([
  ["burst", 0.03, { nodes: 30 }],
  ["anti-affinity", 0.03, { nodes: 15 }],
  ["spread", 0.03, { nodes: 6 }],
  ["shrink", 0.03, { unneeded: 9 }],
  ["largest", 0.012, { nodes: 3 }],
  ["diverse", 0.3, {}],
  ["cost-services", 0.5, {}],
  ["cost-jobs", 0.5, {}],
])("the %s workload", (name, scale, right) => {
  it.each([false, true])("is served soundly in one plan, and not ordered again (pods unlike: %s)", (unlike) => {
    const { objects, snapshot, groups, first } = planned(name, scale, unlike);
    expect({ nodes: sum(first.scaleUp, "count"), unneeded: first.unneeded.length }).toMatchObject(right);
    expect(first.pending.filter(({ outcome }) => outcome !== "scale-up")).toEqual([]);
    expect(faultsOf(objects, groups, first)).toEqual([]);

    const ordered = (group) =>
      sum(
        first.scaleUp.filter((order) => order.group === group.name),
        "count",
      );
    const grown = groups.map((group) => ({ ...group, targetSize: group.targetSize + ordered(group) }));
    for (const memory of [first.memory, undefined])
      expect(plan({ snapshot, groups: grown, now, memory }).scaleUp).toEqual([]);
  });
});
