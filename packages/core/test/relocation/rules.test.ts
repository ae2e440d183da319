import { describe, expect, it } from "vitest";
import { node } from "../../src/testing/index.ts";
import { budget, followers, large, planFor, pods, SAFE, small } from "./support.ts";

const N = "n";
const BLOCKED = { buys: {}, moves: [], outcomes: ["unhelpable: relocation-blocked"] };
const WHOLE = ["red-0 red-near-0 red-near-1"];
const job = { owner: { kind: "Job", name: "batch" } };
/** A family that must go to a large node, with these settings on its anchor and its followers. */
const outgrown = (anchor = {}, follower = {}) => [
  pods("red", 2, [N], anchor),
  followers("red", 1, [N, N, null], follower),
];
const planOf = (objects, input = {}) => planFor([small([N]), large()], objects, input);

describe("pods that may not be moved", () => {
  const FIXED = [
    ["marked unsafe to evict", { annotations: { [SAFE]: "false" } }, SAFE],
    ["marked do-not-disrupt", { annotations: { "karpenter.sh/do-not-disrupt": "true" } }, "do-not-disrupt"],
    ["without a controller", { owner: null }, "no controller"],
    [
      "without a controller, though safe to evict",
      { owner: null, annotations: { [SAFE]: "true" } },
      "not be recreated",
    ],
    ["of a Job", job, "Job"],
  ];

  it.each(FIXED)("an anchor %s holds its family", (_, settings, words) => {
    const result = planOf(outgrown(settings));
    expect(result).toMatchObject({ ...BLOCKED, reason: { pod: "default/red-0" } });
    expect(result.reason.message).toContain(words);
  });

  it.each(FIXED)("so does a follower %s", (_, settings) => {
    expect(planOf(outgrown({}, settings))).toMatchObject({ ...BLOCKED, reason: { pod: "default/red-near-0" } });
  });

  it.each(FIXED)("an unrelated pod %s stays, and the family goes instead", (_, settings) => {
    const objects = [pods("red", 1, [N]), followers("red", 1, [N, null]), pods("web", 2, [N], settings)];
    expect(planOf(objects).moves).toEqual(["red-0 red-near-0"]);
  });

  it("local storage holds a pod, as it does in a scale-down", () => {
    expect(planOf(outgrown({ spec: { volumes: [{ name: "scratch", emptyDir: {} }] } }))).toMatchObject(BLOCKED);
  });

  it("a Job's pod moves if it is marked safe to evict", () => {
    expect(planOf(outgrown({}, { ...job, annotations: { [SAFE]: "true" } })).moves).toEqual(WHOLE);
  });

  it("a finished follower is no part of the family", () => {
    const done = followers("red", 1, [N], {
      ...job,
      status: { phase: "Succeeded" },
      metadata: { name: "done", uid: "done" },
    });
    expect(planOf([outgrown(), done]).moves).toEqual(WHOLE);
  });

  it("no pod leaves a protected node", () => {
    const annotations = { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" };
    expect(planOf([outgrown(), node(N, { annotations })])).toMatchObject(BLOCKED);
  });

  it("room is made around an anchor that is protected", () => {
    const red = [pods("red", 1, [N], { annotations: { [SAFE]: "false" } }), followers("red", 2, [null])];
    expect(planOf([red, pods("web", 1, [N, N, N])])).toMatchObject({ buys: { small: 1 }, moves: ["web-0 web-1"] });
  });

  it("a rule is not blamed for a move that would not help", () => {
    const objects = [pods("red", 1, [N]), followers("red", 9, [null]), pods("web", 3, [N], { owner: null })];
    expect(planOf(objects).outcomes).toEqual(["unhelpable: family-too-large"]);
  });
});

describe("disruption budgets", () => {
  it("one that forbids the move is named", () => {
    const result = planOf([outgrown(), budget("red", 0)]);
    expect(result).toMatchObject({ ...BLOCKED, reason: { budgets: ["default/red"] } });
    expect(result.reason.message).toContain("budget default/red allows 0");
  });

  it("one that allows half a family allows none of it", () => {
    expect(planOf([outgrown(), budget("red-near", 1)])).toMatchObject(BLOCKED);
    expect(planOf([outgrown(), budget("red-near", 2)]).moves).toEqual(WHOLE);
  });

  it("one that is only spent for now is waited for", () => {
    const result = planOf([outgrown(), budget("red", 0, { expectedPods: 1, desiredHealthy: 0 })]);
    expect(result).toMatchObject({ buys: {}, moves: [], outcomes: ["waiting: relocation-blocked"] });
  });

  it("one on a family has its neighbour moved instead", () => {
    const two = ["red", "blue"].map((app) => [pods(app, 1, [N]), followers(app, 1, [N, null])]);
    expect(planOf([two, budget("blue", 0)])).toMatchObject({
      moves: ["red-0 red-near-0"],
      outcomes: ["relocation: relocation"],
    });
  });

  it("one is counted over all the moves of a plan, and scale-down gets the rest", () => {
    const stuck = (app, on) => [pods(app, 1, [on], { owner: null }), followers(app, 3, [null])];
    const objects = [stuck("red", N), stuck("blue", "x"), pods("web", 1, [N, "x", "y"]), budget("web", 1)];
    const result = planFor([small([N, "x"]), large(["y"])], objects);
    expect(result).toMatchObject({ moves: ["web-1"], unneeded: [] });
  });
});

describe("the switches", () => {
  it.each([{ relocation: { enabled: false } }, { scaleDown: { enabled: false } }])(
    "%j moves and buys nothing",
    (options) => {
      const result = planOf(outgrown(), { options });
      expect(result).toMatchObject(BLOCKED);
      expect(result.reason.message).toContain("switched off");
    },
  );

  it("a stale view moves nothing", () => {
    expect(planFor([small([N]), large(["spare"])], outgrown(), { stalenessMs: 600_000 }).moves).toEqual([]);
  });

  it.each(["NoSchedule", "PreferNoSchedule"])("a relocation taint with effect %s is no cause to buy", (effect) => {
    const tainted = node(N, { taints: [{ key: "bellows/relocation", effect }] });
    expect(planOf([tainted, pods("web", 1, [null])]).buys).toEqual({});
  });
});
