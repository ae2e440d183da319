import { createFitChecker, createSnapshot, plan } from "@bellows/core";
import { manualClock, node, nodeGroup, pod } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import { DATASET, datasetFits, SCRATCH } from "./policy.ts";

const job = (gib) => pod("job", { annotations: { [DATASET]: gib } });
const groups = [
  nodeGroup("small", { pricePerHour: 0.1, template: { labels: { [SCRATCH]: "100" } } }),
  nodeGroup("large", { pricePerHour: 0.3, template: { labels: { [SCRATCH]: "900" } } }),
];

function snapshotOf(...objects) {
  const snapshot = createSnapshot({ predicates: [datasetFits] });
  for (const object of objects) snapshot.add(object);
  return snapshot;
}
const planFor = (gib) => plan({ snapshot: snapshotOf(job(gib)), groups, now: manualClock().now() });

describe("datasetFits", () => {
  const nodes = [node("bare"), node("roomy", { labels: { [SCRATCH]: "500" } })];

  it.each([
    ["no dataset", pod("job"), ["bare", "roomy"]],
    ["a dataset that just fits", job("500"), ["roomy"]],
    ["one that is too large", job("501"), []],
    ["a mistyped size", job("lots"), []],
  ])("filters nodes for a pod with %s", (_, pending, fitting) => {
    expect(createFitChecker(snapshotOf(...nodes, pending)).fitsOn("default/job")).toEqual(fitting);
  });

  it("buys the dearer group only for a dataset that needs it", () => {
    expect(planFor("50").scaleUp).toMatchObject([{ group: "small", count: 1 }]);
    expect(planFor("500").scaleUp).toMatchObject([{ group: "large", count: 1 }]);
  });

  it("buys nothing for a dataset that no group can hold, and says why", () => {
    const { scaleUp, pending } = planFor("2000");
    expect(scaleUp).toEqual([]);
    expect(pending[0].groups.find(({ group }) => group === "large")).toMatchObject({
      code: "custom-predicate",
      message: expect.stringContaining("needs 2000 GiB of scratch disk; the node has 900"),
    });
  });
});
