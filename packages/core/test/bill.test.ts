import { explainBill, plan } from "@bellows/core";
import { node } from "@bellows/core/testing";
import { describe, expect, test } from "vitest";
import { app, budget, CA, GPU, HOST, NOW, replicas, sized, snapshotOf, times } from "./support.ts";

/** A group of `count` nodes of 4 CPUs and 16Gi, named `NAME-0` and so on. */
function fleet(name, count, more = {}) {
  const nodes = times(count, (i) => node(`${name}-${i}`, { labels: more.template?.labels }));
  return [sized(name, 4, { pricePerHour: 1, nodes: nodes.map(({ metadata }) => metadata.name), ...more }), nodes];
}
const onEach = (name, count, cpu, more = {}) =>
  times(count, (i) => app(`${name}-${i}`, cpu, { on: `main-${i}`, ...more }));

function billOf(world, options = {}) {
  const all = world.flat(Infinity);
  const groups = all.filter(({ kind }) => !kind).map((group) => ({ ...group, readAt: NOW }));
  const input = { snapshot: snapshotOf(all.filter(({ kind }) => kind)), groups, now: NOW, options };
  const result = plan(input);
  return { ...explainBill(input, result), plan: result };
}
const PROTECTED = { [`${CA}safe-to-evict`]: "false" };
const codesOf = ({ blockers }) => blockers.map(({ code }) => code).sort();

describe("the least that the pods could cost", () => {
  const shaped = (name, cpu, gib, pricePerHour, more = {}) =>
    sized(name, cpu, { pricePerHour, template: { allocatable: { memory: `${gib}Gi`, ...more } } });

  test("is their share of the cheapest nodes for their busiest resource", () => {
    expect(billOf([fleet("main", 4), onEach("web", 4, "1")]).leastPerHour).toBeCloseTo(1);
    expect(billOf([fleet("main", 4), onEach("web", 4, "1"), shaped("cheap", 16, 64, 2)]).leastPerHour).toBeCloseTo(0.5);
  });

  test("mixes types: 8 CPUs and 40Gi take one node of 4 and 12Gi and one of 4 and 28Gi", () => {
    const pods = onEach("web", 4, "2", { requests: { memory: "10Gi" } });
    const others = [shaped("compute", 4, 12, 0.3), shaped("memory", 4, 28, 0.5)];
    expect(billOf([fleet("main", 4), pods, others]).leastPerHour).toBeCloseTo(0.8);
  });

  test("counts a pod only on the types that it may run on and fits", () => {
    const pinned = onEach("web", 4, "1", { spec: { nodeSelector: { team: "a" } } });
    const main = fleet("main", 4, { template: { labels: { team: "a" } } });
    expect(billOf([main, pinned, shaped("cheap", 16, 64, 2)]).leastPerHour).toBeCloseTo(1);
    expect(billOf([fleet("main", 4), onEach("web", 4, "3"), shaped("tiny", 2, 8, 0.1)]).leastPerHour).toBeCloseTo(3);
  });

  test("leaves out pending pods, and types that nothing needs", () => {
    const world = [
      fleet("main", 1),
      onEach("web", 1, "2"),
      replicas("new", 9, "3"),
      shaped("gpu", 4, 16, 9, { [GPU]: 1 }),
    ];
    expect(billOf(world)).toMatchObject({ dollarsPerHour: 1, leastPerHour: 0.5, estimated: false });
  });
});

describe("what holds the difference", () => {
  const tenOnSix = [fleet("main", 10), times(120, (i) => app(`web-${i}`, "200m", { on: `main-${i % 10}` }))];

  test("ten nodes that fit on six: the threshold, and the option that lifts it", () => {
    const { dollarsPerHour, leastPerHour, findings } = billOf(tenOnSix);
    expect([dollarsPerHour, leastPerHour]).toEqual([10, 6]);
    expect(findings[0]).toMatchObject({
      removable: true,
      dollarsPerHour: 4,
      blockers: [{ code: "utilization", remedy: expect.stringContaining("replacement.enabled") }],
    });
  });

  test("with consolidation on, the plan takes them", () => {
    const { findings, plan } = billOf(tenOnSix, { replacement: { enabled: true } });
    expect(plan.replacement.nodes).toHaveLength(4);
    expect(findings[0]).toMatchObject({ dollarsPerHour: 4, blockers: [{ code: "waiting" }] });
    expect(findings[0].nodes.toSorted()).toEqual(plan.replacement.nodes.toSorted());
  });

  test("pods that hold nodes are named, with every blocker, dearest first", () => {
    const held = onEach("held", 3, "100m", { annotations: PROTECTED });
    const strict = [onEach("db", 4, "100m"), budget("db", "db", 0, { maxUnavailable: 0 })];
    const { findings } = billOf([
      fleet("main", 5),
      held,
      strict,
      app("web", "3", { on: "main-4", spec: { nodeSelector: { [HOST]: "main-4" } } }),
    ]);
    expect(findings.slice(0, 2).map((each) => [each.nodes, each.dollarsPerHour, codesOf(each)])).toEqual([
      [["main-0", "main-1", "main-2"], 3, ["disruption-budget", "pod-protected"]],
      [["main-3"], 1, ["disruption-budget"]],
    ]);
    expect(findings[0].pods).toEqual(expect.arrayContaining(["default/held-0", "default/held-2"]));
  });

  test("a group's minimum is blamed only for the nodes that it keeps", () => {
    const { findings } = billOf([fleet("main", 5, { minSize: 3 }), onEach("web", 1, "4")]);
    expect(Object.fromEntries(findings.map((each) => [codesOf(each), each.nodes.length]))).toEqual({
      waiting: 2,
      "min-size": 2,
    });
  });
});

test("estimated prices are called so, and a dollar limit that cannot count them gives a warning", () => {
  const world = [fleet("main", 1, { pricePerHour: undefined }), onEach("web", 1, "3")];
  const { estimated, plan } = billOf(world, { limits: { maxDollarsPerHour: 5 } });
  expect([estimated, plan.status.groups[0].estimated]).toEqual([true, true]);
  expect(plan.warnings).toMatchObject([{ code: "unpriced-groups", message: expect.stringContaining("main") }]);
  expect(billOf(world).plan.warnings).toEqual([]);
});
