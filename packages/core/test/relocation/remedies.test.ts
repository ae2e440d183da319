import { describe, expect, it } from "vitest";
import { node } from "../../src/testing/index.ts";
import { fleet, followers, large, NOW, near, nearAndApart, planFor, pods, small, ZONE } from "./support.ts";

const N = "n";
const MOVED = ["relocation: relocation"];
const NOTHING = { buys: {}, moves: [] };
const twoFamilies = ["red", "blue"].map((app) => [pods(app, 1, [N]), followers(app, 1, [N, null])]);
/** Fills a small node, and needs 5 CPUs in all. */
const outgrown = [pods("red", 2, [N]), followers("red", 1, [N, N, null])];

describe("the choice of a remedy", () => {
  it("moves one of two families, which leaves the other room", () => {
    const result = planFor([small([N]), large()], twoFamilies);
    expect(result).toMatchObject({ buys: { small: 1 }, moves: ["blue-0 blue-near-0"], outcomes: MOVED });
    expect(result.scaleUp[0].purpose).toBe("relocation");
  });

  it("moves one unrelated pod rather than a family of three", () => {
    const objects = [pods("red", 1, [N]), followers("red", 0.5, [N, N, null]), pods("web", 2, [N])];
    expect(planFor([small([N])], objects)).toMatchObject({ buys: { small: 1 }, moves: ["web-0"], outcomes: MOVED });
  });

  it("moves a lone anchor rather than four unrelated pods", () => {
    const objects = [pods("red", 1, [N]), followers("red", 2, [null]), pods("web", 0.5, Array(6).fill(N))];
    expect(planFor([small([N])], objects)).toMatchObject({ buys: { small: 1 }, moves: ["red-0"] });
  });

  it("leaves the anchor alone when an unrelated pod does as well", () => {
    const objects = [pods("red", 1, [N]), followers("red", 1, [null]), pods("web", 3, [N])];
    expect(planFor([small([N])], objects).moves).toEqual(["web-0"]);
  });

  it("buys the cheaper node when the evictions are as many", () => {
    const objects = [pods("red", 1, [N]), followers("red", 1, [null]), pods("web", 7, [N])];
    expect(planFor([small(), large([N])], objects)).toMatchObject({ buys: { small: 1 }, moves: ["red-0"] });
  });

  it("evicts no more unrelated pods than it must, and the smallest that will do", () => {
    const family = [pods("red", 1, [N]), followers("red", 0.5, [N, N, N, null])];
    const others = [pods("big", 4, [N]), pods("mid", 1, [N]), pods("tiny", 0.25, [N, N])];
    expect(planFor([large([N]), small(["spare"])], [family, others])).toMatchObject({ buys: {}, moves: ["mid-0"] });
  });

  it("evicts two pods into free room rather than buy a node for one", () => {
    const family = [pods("red", 0.5, [N]), pods("red-old", 0.5, [N, N, N], { spec: near("red") })];
    const others = [pods("big", 4, [N]), pods("web", 1, [N, N]), pods("base", 3, ["x", "y"])];
    const result = planFor([large([N]), small(["x", "y"])], [family, followers("red", 2, [null]), others]);
    expect(result).toMatchObject({ buys: {}, moves: ["web-0 web-1"] });
  });

  it("moves a smaller family that lacks nothing, whole, to make room for a larger one", () => {
    const red = [pods("red", 1, [N]), followers("red", 0.5, [N, N, N, N, null])];
    const blue = [pods("blue", 0.5, [N]), followers("blue", 0.5, [N])];
    expect(planFor([small([N])], [red, blue])).toMatchObject({ buys: { small: 1 }, moves: ["blue-0 blue-near-0"] });
  });

  it("combines a neighbour's family with unrelated pods, and starts none before all have a node", () => {
    const red = [pods("red", 1, [N], { owner: null }), followers("red", 3, [null])];
    const others = [pods("blue", 0.5, [N]), followers("blue", 0.5, [N]), pods("web", 2, [N]), pods("base", 3, ["x"])];
    const result = planFor([small([N, "x"])], [red, others]);
    expect(result).toMatchObject({ buys: { small: 1 }, moves: ["blue-0 blue-near-0", "web-0"], outcomes: MOVED });
    expect(result.relocations.map(({ state }) => state)).toEqual(["waiting", "waiting"]);
  });

  it("gives five families that need a node each four new ones, in one plan", () => {
    const five = ["a", "b", "c", "d", "e"].map((app) => [
      pods(app, 0.25, [N]),
      followers(app, 0.5, [N, ...Array(5).fill(null)]),
    ]);
    const result = planFor([small([N])], five);
    expect(result).toMatchObject({ buys: { small: 4 } });
    expect(result.moves).toHaveLength(4);
  });

  it("puts two families on one new node if it holds both", () => {
    const four = ["a", "b", "c", "d"].map((app) => [pods(app, 1, [N]), followers(app, 1, [null])]);
    expect(planFor([small([N])], four)).toMatchObject({ buys: { small: 1 }, moves: ["a-0", "c-0"] });
  });

  it("does not depend on the order of the objects", () => {
    const objects = [
      twoFamilies,
      pods("web", 1, ["x", "x", "x"]),
      pods("green", 1, ["x"]),
      followers("green", 2, [null]),
    ].flat(2);
    const [forwards, backwards] = [objects, objects.toReversed()].map((each) =>
      planFor([small([N, "x"]), large()], each),
    );
    expect(forwards.moves).toHaveLength(2);
    expect(backwards).toEqual(forwards);
  });

  it("waits for room that a terminating pod is freeing, but not for one that is stuck", () => {
    const leaving = (at) => pods("web", 3, [N], { metadata: { deletionTimestamp: new Date(at).toISOString() } });
    const red = [pods("red", 1, [N]), followers("red", 1, [null])];
    expect(planFor([small([N])], [red, leaving(NOW + 10_000)])).toMatchObject({
      ...NOTHING,
      outcomes: ["waiting: room-exists"],
    });
    expect(planFor([small([N])], [red, leaving(NOW - 600_000)]).moves).toEqual(["red-0"]);
  });

  it.each([
    ["there is no anchor", []],
    ["its anchor is terminating", [pods("red", 1, [N], { metadata: { deletionTimestamp: "2020-01-01T00:00:00Z" } })]],
    ["its anchor's node is cordoned", [pods("red", 1, [N]), node(N, { cordoned: true })]],
    ["its anchor's node has a taint", [pods("red", 1, [N]), node(N, { taints: [{ key: "k", effect: "NoSchedule" }] })]],
  ])("moves nothing for a follower if %s", (_, objects) => {
    const result = planFor([small([N])], [objects, pods("web", 3, [N]), followers("red", 1, [null])]);
    expect(result).toMatchObject({ ...NOTHING, outcomes: ["unhelpable: no-group-fits"] });
  });

  it("moves nothing for a pod whose affinity is only preferred", () => {
    const [podAffinityTerm] = near("red").affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution;
    const podAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
    const objects = [pods("red", 4, [N]), pods("web", 1, [null], { spec: { affinity: { podAffinity } } })];
    expect(planFor([small([N])], objects)).toMatchObject({ buys: { small: 1 }, moves: [] });
  });
});

describe("a family", () => {
  it("goes to a larger node when it has outgrown its own", () => {
    const result = planFor([small([N]), large()], outgrown);
    expect(result).toMatchObject({ buys: { large: 1 }, moves: ["red-0 red-near-0 red-near-1"], outcomes: MOVED });
  });

  it("stays, and says so, if no node holds it whole, even though some followers could be helped", () => {
    const objects = [pods("red", 1, [N]), pods("web", 3, [N]), followers("red", 2, Array(4).fill(null))];
    expect(planFor([small([N]), large()], objects)).toMatchObject({
      ...NOTHING,
      outcomes: ["unhelpable: family-too-large"],
    });
  });

  it("counts the new node's DaemonSets", () => {
    const containers = [{ name: "main", resources: { requests: { cpu: "3500m" } } }];
    const agent = {
      kind: "DaemonSet",
      metadata: { name: "agent", namespace: "default" },
      spec: { template: { spec: { containers } } },
    };
    expect(planFor([small([N]), large(), fleet("huge", 16)], [outgrown, agent]).buys).toEqual({ huge: 1 });
  });

  it("goes only where every member may run", () => {
    const picky = pods("picky", 0, [N], { spec: { ...near("red"), nodeSelector: { disk: "ssd" } } });
    const ssd = fleet("ssd", 16, [], { template: { allocatable: { cpu: 16 }, labels: { disk: "ssd" } } });
    expect(planFor([small([N]), large(), ssd], [outgrown, picky]).buys).toEqual({ ssd: 1 });
    expect(planFor([small([N]), large()], [outgrown, picky])).toMatchObject(NOTHING);
  });

  it("is not held back by a follower that more than room keeps away", () => {
    const lost = pods("lost", 1, [null], { spec: { ...near("red"), nodeSelector: { pool: "none" } } });
    const solo = pods("solo", 1, [null, null, null], { spec: nearAndApart("red", "solo") });
    const result = planFor([small([N]), large()], [outgrown, lost, solo]);
    expect(result.buys).toEqual({ large: 1 });
    const served = result.pending.filter(({ outcome }) => outcome === "relocation");
    expect(served.map(({ pod }) => pod)).toEqual(["default/red-near-2", "default/solo-0"]);
  });

  it("takes a chain along, whichever link is pending", () => {
    const chain = (mid, leaf) => [pods("red", 2, [N]), followers("red", 1, mid), followers("red-near", 1, leaf)];
    for (const objects of [chain([N], [N, null]), chain([N, null], [N])]) {
      const moves = ["red-0 red-near-0 red-near-near-0"];
      expect(planFor([small([N]), large()], objects)).toMatchObject({ buys: { large: 1 }, moves, outcomes: MOVED });
    }
  });

  it("is sized for pending followers of pending followers", () => {
    const objects = [
      pods("red", 1, [N]),
      pods("web", 3, [N]),
      followers("red", 1, [null]),
      followers("red-near", 3, [null]),
    ];
    expect(planFor([small([N]), large()], objects)).toMatchObject({
      buys: { large: 1 },
      moves: ["red-0"],
      outcomes: MOVED,
    });
  });

  it("of pods that are tied to each other moves whole", () => {
    const objects = pods("ring", 2, [N, N, null], { spec: near("ring") });
    expect(planFor([small([N]), large()], objects)).toMatchObject({ buys: { large: 1 }, moves: ["ring-0 ring-1"] });
    expect(planFor([small([N])], objects)).toMatchObject({ ...NOTHING, outcomes: ["unhelpable: family-too-large"] });
  });

  it("stays whole when its followers carry the anchor's label too", () => {
    const objects = [
      pods("red", 2, [N]),
      followers("red", 1, [N, N, null], { labels: { app: "red" }, owner: { kind: "ReplicaSet", name: "red-near" } }),
    ];
    const moves = ["red-0 red-near-0 red-near-1"];
    expect(planFor([small([N]), large()], objects)).toMatchObject({ buys: { large: 1 }, moves });
  });

  it("leaves behind a DaemonSet's pod that its anchor is tied to", () => {
    const template = { metadata: { labels: { app: "agent" } }, spec: { containers: [{ name: "main" }] } };
    const agent = { kind: "DaemonSet", metadata: { name: "agent", namespace: "default" }, spec: { template } };
    const daemon = pods("agent", 0, [N], { owner: { kind: "DaemonSet", name: "agent" } });
    const family = [pods("red", 3, [N], { spec: near("agent") }), followers("red", 2, [null])];
    expect(planFor([small([N]), large()], [agent, daemon, family])).toMatchObject({
      buys: { large: 1 },
      moves: ["red-0"],
    });
  });

  it("does not take along a pod of another namespace that follows its own anchor", () => {
    const theirs = [pods("red", 0, [N], { namespace: "other" }), followers("red", 0, [N], { namespace: "other" })];
    expect(planFor([small([N]), large()], [outgrown, theirs]).moves).toEqual(["red-0 red-near-0 red-near-1"]);
  });
});

describe("several replicas of an anchor", () => {
  it("need no move while one has room beside it", () => {
    const objects = [pods("red", 1, [N, "x"]), pods("web", 3, [N]), followers("red", 1, [null])];
    expect(planFor([small([N, "x"])], objects)).toMatchObject({ ...NOTHING, outcomes: ["fits: room-exists"] });
  });

  it("on one node part, and the running followers stay with the one that stays", () => {
    const objects = [pods("red", 1, [N, N]), followers("red", 1, [N, N, null, null, null, null])];
    expect(planFor([small([N])], objects)).toMatchObject({ buys: { small: 1 }, moves: ["red-0"], outcomes: MOVED });
  });

  it("share followers that no single node would hold", () => {
    const objects = [
      pods("red", 1, [N, "x"]),
      pods("web", 1, [N, N, N, "x", "x", "x"]),
      followers("red", 1, Array(6).fill(null)),
    ];
    expect(planFor([small([N, "x"])], objects)).toMatchObject({
      buys: { small: 2 },
      moves: ["red-0", "red-1"],
      outcomes: MOVED,
    });
  });
});

describe("the destination", () => {
  it("is an existing node if one holds the family, which then is not unneeded", () => {
    const result = planFor([small([N, "spare"])], twoFamilies);
    expect(result).toMatchObject({ buys: {}, relocations: [{ from: N, to: "spare", state: "moving" }], unneeded: [] });
    expect(result.kept.find((each) => each.node === "spare").reason.code).toBe("reserved");
  });

  it("is a new node if the existing ones have room for the anchor alone", () => {
    const result = planFor([small([N, "x"])], [twoFamilies, pods("base", 2.5, ["x"])]);
    expect(result).toMatchObject({ buys: { small: 1 }, relocations: [{ state: "waiting" }] });
  });

  it("is not ordered again while it boots, with or without a memory of the order", () => {
    const { memory } = planFor([small([N])], twoFamilies);
    for (const input of [{ memory, now: NOW + 10_000 }, {}]) {
      const result = planFor([small([N], { targetSize: 2, readAt: NOW + 5000 })], twoFamilies, input);
      expect(result).toMatchObject({ buys: {}, relocations: [{ state: "waiting" }], outcomes: MOVED });
    }
  });

  it("must be ready before anything moves", () => {
    const result = planFor([small([N, "new"])], [twoFamilies, node("new", { ready: false, createdAt: NOW - 20_000 })]);
    expect(result).toMatchObject({ buys: {}, relocations: [{ to: "new", state: "waiting" }], unneeded: [] });
  });

  it("is named when its group is at its maximum, and nothing moves", () => {
    const result = planFor([small([N], { maxSize: 1 })], twoFamilies);
    expect(result).toMatchObject({ ...NOTHING, outcomes: ["unhelpable: relocation-blocked"] });
    expect(result.reason.message).toMatch(/group small.*maximum of 1/);
  });

  it("may be a node outside the groups, but the anchor's own node may not", () => {
    expect(planFor([small([N])], [twoFamilies, node("static")]).relocations).toMatchObject([{ to: "static" }]);
    expect(planFor([small()], [twoFamilies, node(N)])).toMatchObject({
      ...NOTHING,
      outcomes: ["unhelpable: relocation-blocked"],
    });
  });

  it("is not bought if the scheduler would prefer a node outside the groups that is too small", () => {
    const red = [
      pods("red", 1, [N], { requests: { cpu: "100m", memory: "8Gi" } }),
      followers("red", 1, [N, N, N, null]),
    ];
    const result = planFor([small([N]), large()], [red, node("static", { allocatable: { cpu: 3, memory: "256Gi" } })]);
    expect(result).toMatchObject(NOTHING);
    expect(result.reason.message).toContain("would put pod default/red-0 on static");
  });
});

describe("a tie by zone", () => {
  const zonal = (cpu, places) => followers("db", cpu, places, { key: ZONE });
  const a = (nodes, maxSize = nodes.length) => fleet("a", 4, nodes, { maxSize });
  const b = (nodes = [], maxSize = 9) => fleet("b", 4, nodes, { zones: ["zone-b"], maxSize });

  it("is met by a node in that zone where one can be bought", () => {
    expect(planFor([a([N], 2), b()], [pods("db", 4, [N]), zonal(1, [null])])).toMatchObject({
      buys: { a: 1 },
      moves: [],
    });
  });

  it("sends unrelated pods to another zone, in one move, when its own cannot grow", () => {
    const objects = [
      pods("db", 1, [N]),
      zonal(1, [N, "x", "x", null, null]),
      pods("web", 1, [N, N]),
      pods("fixed", 2, ["x"], { owner: null }),
    ];
    expect(planFor([a([N, "x"]), b(["y"])], objects)).toMatchObject({
      buys: {},
      moves: ["web-0 web-1"],
      outcomes: MOVED,
    });
  });

  it("moves the family from all its nodes to a zone that can grow", () => {
    const objects = [pods("db", 2, [N]), zonal(2, [N, "x", "x", null])];
    const result = planFor([a([N, "x"]), b()], objects);
    expect(result).toMatchObject({ buys: { b: 3 }, moves: ["db-0 db-near-0 db-near-1 db-near-2"], outcomes: MOVED });
    expect(planFor([a([N, "x"]), b([], 2)], objects)).toMatchObject({
      ...NOTHING,
      outcomes: ["unhelpable: family-too-large"],
    });
  });

  it("does not move a family of hundreds", () => {
    const hosts = ["x", "y", "z"];
    const running = followers(
      "db",
      0.04,
      hosts.flatMap((host) => Array(100).fill(host)),
      { key: ZONE },
    );
    const result = planFor(
      [a(hosts), b()],
      [pods("db", 0, ["x"]), running, pods("more", 1, [null], { spec: near("db", ZONE) })],
    );
    expect(result).toMatchObject(NOTHING);
    expect(result.reason.message).toContain("301 running pods");
  });

  it("keeps an anchor in its zone when it moves for a follower on its host", () => {
    const objects = [pods("db", 4, [N]), zonal(4, ["x"]), pods("side", 1, [null], { spec: near("db") })];
    const cheap = fleet("cheap", 8, [], { zones: ["zone-b"], pricePerHour: 0.01 });
    expect(planFor([a([N, "x"]), large(), cheap], objects)).toMatchObject({ buys: { large: 1 }, moves: ["db-0"] });
  });
});

describe("a family that is all pending", () => {
  const family = (app, count) => [pods(app, 1, [null]), followers(app, 1, Array(count).fill(null))];

  it("gets one node that holds it all", () => {
    expect(planFor([small(), large()], family("red", 5))).toMatchObject({ buys: { large: 1 }, moves: [] });
  });

  it("gets a node of its own where two would not fit together", () => {
    const result = planFor([small()], [family("red", 2), family("blue", 2), family("green", 2)]);
    expect(result).toMatchObject({ buys: { small: 3 }, outcomes: ["scale-up: node-ordered"] });
  });

  it("counts a chain, and pods that are tied to each other", () => {
    expect(planFor([small(), large()], [family("red", 1), followers("red-near", 3, [null])]).buys).toEqual({
      large: 1,
    });
    expect(planFor([small(), large()], pods("ring", 2, [null, null, null], { spec: near("ring") })).buys).toEqual({
      large: 1,
    });
  });

  it("that no node holds gets the largest, and the rest are told why they stay", () => {
    const result = planFor([small(), large()], family("red", 8));
    expect(result).toMatchObject({ buys: { large: 1 }, moves: [] });
    const left = result.pending.filter(({ outcome }) => outcome !== "scale-up");
    expect(left).toMatchObject([{ outcome: "unhelpable", reason: { code: "family-too-large" } }]);
  });

  it("gets that node also when an existing one has room for the anchor alone", () => {
    const result = planFor([small([N]), large()], [pods("web", 2, [N]), family("red", 5)]);
    expect(result).toMatchObject({ buys: { large: 1 }, moves: [] });
    expect(result.pending.filter(({ outcome }) => outcome === "unhelpable")).toEqual([]);
  });
});
