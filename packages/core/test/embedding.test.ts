import { createEvictionChecker, createUsageTracker, resolveOptions } from "@bellows/core";
import { node, nodeGroup, pod } from "@bellows/core/testing";
import { expect, test } from "vitest";
import { deployment, pool, ready, start, until } from "./loop/support.ts";
import { app, budget, CA, NOW, planOf, snapshotOf } from "./support.ts";

test.each([
  [{ scaleDown: { unneededMs: -1 } }, "scaleDown.unneededMs"],
  [{ scaleUp: { enable: true } }, "scaleUp.enable"],
  [{ headroom: [{ name: "a", pods: 0.5, requests: { cpu: 1 } }] }, "headroom[0].pods"],
])("an invalid option has its path: %j", (options, path) => {
  expect(() => resolveOptions(options)).toThrow(expect.objectContaining({ code: "invalid-option", path }));
});

test("a warning names its group or node, and an option for no group gives one", () => {
  const unreadable = { kind: "Node", metadata: { name: "bad" }, bellowsUnreadable: "it is bad" };
  const options = { groups: { general: {}, genral: {} }, limits: { scopes: [{ name: "s", groups: ["gone"] }] } };
  const { warnings } = planOf([nodeGroup("general", { warnings: ["odd"] }), unreadable], { options });
  expect(warnings.map(({ code, group, node }) => `${code} ${group ?? node}`).sort()).toEqual([
    "malformed-object bad",
    "provider general",
    "unknown-group genral",
    "unknown-group gone",
  ]);
});

test("a snapshot lists its pods with their nodes, and its nodes with their state", () => {
  const snapshot = snapshotOf([node("a", { cordoned: true, createdAt: NOW }), pod("waits"), pod("runs", { on: "a" })]);
  expect(snapshot.pods().map(({ name, node }) => [name, node])).toEqual([
    ["runs", "a"],
    ["waits", undefined],
  ]);
  expect(snapshot.nodes()).toMatchObject([{ createdAt: NOW, ready: true, cordoned: true }]);
});

test("the eviction rules work alone", () => {
  const pods = {
    free: {},
    pinned: { annotations: { [`${CA}safe-to-evict`]: "false" } },
    bare: { owner: null },
    db: {},
    leader: {},
    local: { spec: { volumes: [{ name: "data", emptyDir: {} }] } },
  };
  const objects = Object.entries(pods).map(([name, more]) => [node(name), app(name, 1, { on: name, ...more })]);
  const evictionRules = [{ name: "leaders", hold: ({ node }) => (node === "leader" ? "it leads" : undefined) }];
  const snapshot = snapshotOf([objects, budget("db", "db", 0), pod("waits")], { evictionRules });
  const checker = createEvictionChecker(snapshot, { now: NOW });
  const codes = [undefined, "pod-protected", "no-controller", "disruption-budget", "eviction-rule", "local-storage"];
  expect(Object.keys(pods).map((name) => checker.checkNode(name)?.code)).toEqual(codes);
  expect(Object.keys(pods).map((name) => checker.checkPod(`default/${name}`)?.code)).toEqual(codes);
  expect(checker.checkNode("absent")?.code).toBe("node-gone");
  expect(() => checker.checkPod("default/waits")).toThrow("no bound pod default/waits");
  const options = { scaleDown: { skipLocalStorage: false } };
  expect(createEvictionChecker(snapshot, { now: NOW, options }).checkNode("local")).toBeUndefined();
});

test("the usage tracker goes on when a candidate or a destination has gone", () => {
  const snapshot = snapshotOf([node("a"), node("b"), node("c"), node("d"), app("web", 1, { on: "a" })]);
  const tracker = createUsageTracker();
  expect(tracker.reserve(snapshot, ["d", "a"])[1].moves).toEqual([{ pod: "default/web", to: "b" }]);
  for (const name of ["b", "d"]) snapshot.remove(node(name));
  expect(tracker.reserve(snapshot, ["d", "a"])).toMatchObject([
    { node: "d", fits: false, reason: { code: "node-gone" } },
    { node: "a", fits: true, moves: [{ to: "c" }] },
  ]);
});

test.each([{}, { instanceTypes: [{ name: "one", allocatable: { cpu: 4 } }] }])(
  "a cleared backoff lets its group alone be tried at once: %j",
  async (more) => {
    const groups = ["a", "b"].map((name) => pool(name, { ...more, template: { labels: { pool: name } } }));
    const { sim, seen } = start({ groups });
    const lifts = ["a", "b"].map((group) => sim.cloud.stockout({ group, report: "later" }));
    for (const name of ["a", "b"]) sim.apply(deployment(name, 1, { nodeSelector: { pool: name } }));
    const backedOff = () => seen.plan?.status.groups.flatMap(({ name, backoff }) => (backoff.length > 0 ? name : []));
    await until(sim, () => backedOff()?.length === 2);
    for (const lift of lifts) lift();
    await sim.advance("30s");
    sim.autoscaler.clearBackoff("a");
    await until(sim, () => ready(sim, "a").length === 1, 2);
    expect(backedOff()).toEqual(["b"]);
  },
);
