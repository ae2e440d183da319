import { fakeCloud } from "@bellows/cloudprovider-fake";
import { manualClock, providerContract } from "@bellows/core/testing";
import { describe, expect, test } from "vitest";

const GROUP = "workers";

/** A harness on the fake cloud. `spoil` is called for each provider object, and gives methods to replace. */
function harness(spoil = () => ({}), group = {}) {
  const clock = manualClock();
  const groups = [{ name: GROUP, zones: ["a", "b"], running: 1, ...group }, { name: "other" }];
  const cloud = fakeCloud({ clock, groups, launchMs: 1000, stopMs: 1000 });
  const own = () => cloud.groups()[0];
  let lift;
  return {
    group: GROUP,
    clock,
    connect: () => ({ ...cloud, release: async () => [], ...spoil(cloud, own, clock) }),
    settle: () => clock.advance(180_000),
    withholdCapacity(withheld) {
      if (withheld) lift = cloud.stockout({ group: GROUP, report: "later" });
      else lift();
    },
    pageSize: 5,
    limitCapacity: (available) => cloud.stockout({ group: GROUP, available }),
    exhaust: (choice) => cloud.stockout({ group: GROUP, ...choice }),
    giveNotice: (id) => cloud.giveNotice(GROUP, id),
    loseNextReply: (write) => cloud.failNext(write, "lose-after"),
    breakListing: () => cloud.failNext("listGroups", "throw", 100),
    setMinSize: (minSize) => cloud.updateGroup(GROUP, { minSize }),
    changeTemplate: () => cloud.updateGroup(GROUP, { template: { allocatable: { cpu: 8 } } }),
    addParkedInstance: () => cloud.adopt(GROUP, [{ id: "warm", state: "parked" }]),
  };
}

const run = (name, start) =>
  providerContract(start)
    .find((check) => check.name === name)
    .run();
const listing = (change) => (cloud, _, clock) => ({
  listGroups: async (signal) =>
    (await cloud.listGroups(signal)).map((group) => ({ ...group, ...change(group, clock) })),
});
const ordering = (change) => (cloud) => ({ addNodes: (o, signal) => cloud.addNodes({ ...o, ...change(o) }, signal) });
const answering = (method, change) => (cloud) => ({
  [method]: async (...args) => change(await cloud[method](...args)),
});
const instances = (change) =>
  listing((group) => ({ instances: group.instances.map((it) => ({ ...it, ...change(it) })) }));
const afresh = () => ({ key: crypto.randomUUID(), expectedSize: undefined });
const never = new AbortController().signal;

/** Lowers the target size for each instance that it is not sure to have removed. */
const decrementing = (remembers) => (cloud, own) => {
  const done = new Set();
  return {
    async removeInstances(removal, signal) {
      const [{ id }] = removal.instances;
      const gone = !own().instances.some((it) => it.id === id && it.state === "running");
      if (gone && !(remembers && done.has(id))) cloud.resize(GROUP, own().targetSize - 1);
      done.add(id);
      return cloud.removeInstances(removal, signal);
    },
  };
};
/** Sets the target size outright, going by `view` of the group. */
const resizing = (view) => (cloud, own) => {
  const first = own();
  return {
    async cancelCapacity({ count, expectedSize }) {
      const fall = Math.min(count, view(first));
      cloud.resize(GROUP, expectedSize - fall);
      return { outcome: "cancelled", count: fall };
    },
  };
};

// For each check, providers that break its promise, and what it must say of each.
const BROKEN = {
  "lists well-formed groups": [
    [listing((g) => ({ readAt: g.readAt + 1e6 })), /in the future/],
    [listing((g) => ({ readAt: g.readAt / 1000 })), /0\.readAt: must be in milliseconds/],
    [listing(() => ({ name: GROUP })), /names must be unique/],
    [listing(() => ({ minSize: 500 })), /minSize must not be above maxSize/],
    [listing(() => ({ template: { allocatable: { memory: "16GB" } } })), /allocatable\.memory: must be a quantity/],
    [listing(() => ({ template: { allocatable: { memory: 16 } } })), /memory: must be in bytes or have a unit/],
    [listing(() => ({ template: { allocatable: { cpu: 4000 } } })), /cpu: must be in cores/],
    [
      listing(() => ({ instanceTypes: [{ name: "t", allocatable: { memory: "32" } }] })),
      /instanceTypes\.0\.allocatable\.memory/,
    ],
    [listing(() => ({ instanceTypes: [{ name: "t", allocatable: {}, zones: ["z"] }] })), /has t in z/],
    [listing((g) => ({ instances: g.instances.slice(1) })), /settled group's target size/],
    [instances(() => ({ id: "same" })), /ids must be unique/],
    [instances(() => ({ providerId: undefined, nodeName: undefined })), /needs a providerId or a nodeName/],
    [instances(() => ({ zone: "use1-az1" })), /not among the group's zones/],
    [() => ({ listGroups: () => Promise.reject(new Error("no luck")) }), /listGroups rejected: no luck/],
  ],
  "lists every page of instances": [
    [listing((g) => ({ instances: g.instances.slice(0, 5) })), /should be 7, but is 5/],
  ],
  "settles a repeated order that never arrived": [
    [() => ({ addNodes: async () => ({ outcome: "unknown", message: "" }) }), /stays unknown/],
    [() => ({ addNodes: async () => ({ outcome: "accepted" }) }), /number of instances/],
  ],
  "reports an order that was filled in part": [
    [answering("addNodes", (answer) => ({ ...answer, outcome: "refused" })), /called refused, but 1 was launched/],
    [answering("addNodes", (answer) => ({ ...answer, count: 2 })), /count in the answer/],
    [answering("addNodes", () => ({ outcome: "accepted" })), /only 1 of 3 came/],
  ],
  "launches the choice that the order names, and lists it so": [
    [ordering(() => ({ choices: undefined })), /the new instance/],
    [instances(() => ({ instanceType: undefined })), /the new instance/],
  ],
  "falls back to the order's next choice": [
    [ordering(({ choices }) => ({ choices: choices.slice(0, 1) })), /number of instances/],
  ],
  "launches nothing beyond the order's choices": [[ordering(() => ({ choices: undefined })), /list of instances/]],
  "lists a notice on its instance alone, and wakes the loop if it listens for them": [
    [instances(() => ({ notice: undefined })), /instances with a notice/],
    [instances(({ notice }) => ({ notice: notice && { ...notice, deadline: 120_000 } })), /two minutes away/],
    [() => ({ watchNotices: async () => {} }), /did not call wake/],
  ],
  "keeps the first time of a cached listing": [
    [
      (cloud, _, clock) => {
        const cached = cloud.groups();
        return { listGroups: async () => cached.map((group) => ({ ...group, readAt: clock.now() })) };
      },
      /misses an earlier launch/,
    ],
  ],
  "rejects rather than leave a group out": [
    [(cloud) => ({ listGroups: (signal) => cloud.listGroups(signal).catch(() => []) }), /left out workers/],
    [
      (cloud, own) => ({ listGroups: (signal) => cloud.listGroups(signal).catch(() => [{ ...own(), instances: [] }]) }),
      /after a failed read/,
    ],
  ],
  "changes the revision with the template, and only then": [
    [listing(() => ({ revision: "1" })), /stayed the same/],
    [listing((g) => ({ revision: `${g.revision}/${g.targetSize}` })), /after a scale-up/],
  ],
  "does not count a parked instance": [[instances(() => ({ state: "running" })), /list of instances/]],
  "releases its marks once, and nothing else": [
    [() => ({ release: async () => ["a tag"] }), /second release/],
    [(cloud) => ({ release: async () => cloud.resize(GROUP, 0) ?? [] }), /list of instances/],
  ],
  "adds as many nodes as were ordered, to that group alone": [
    [ordering(() => ({ count: 1 })), /number of instances should be 3, but is 2/],
    [answering("addNodes", () => ({ outcome: "accepted", instanceIds: ["made-up"] })), /made-up/],
    [answering("addNodes", () => ({ outcome: "ok" })), /malformed answer/],
    [(cloud) => ({ addNodes: (...args) => cloud.resize("other", 1) ?? cloud.addNodes(...args) }), /other groups/],
  ],
  "takes like orders with different keys as different orders": [
    [ordering((order) => ({ key: `${order.group}-${order.count}` })), /number of instances/],
  ],
  "launches in the zone that the order names": [[ordering(() => ({ zone: undefined })), /zone should be "b"/]],
  "adds nothing when an order is repeated": [
    [ordering(afresh), /number of instances should be 2, but is 4/],
    [answering("addNodes", () => ({ outcome: "refused", kind: "quota", message: "" })), /a repeat should be/],
  ],
  "adds nothing when a new process repeats an order": [
    [
      (cloud) => {
        const process = crypto.randomUUID();
        return ordering((order) => ({ key: process + order.key, expectedSize: undefined }))(cloud);
      },
      /number of instances/,
    ],
  ],
  "adds once when an order's reply is lost": [
    [
      (cloud) => ({
        async addNodes(order, signal) {
          const answer = await cloud.addNodes(order, signal);
          return answer.outcome === "unknown" ? cloud.addNodes({ ...order, ...afresh() }, signal) : answer;
        },
      }),
      /number of instances/,
    ],
    [
      answering("addNodes", (a) => (a.outcome === "unknown" ? { ...a, outcome: "refused", kind: "capacity" } : a)),
      /capacity/,
    ],
  ],
  "refuses an order with a conflict once the target size has changed": [
    [ordering(() => ({ expectedSize: undefined })), /list of instances/],
    [answering("addNodes", (answer) => ({ ...answer, kind: "configuration" })), /the answer was/],
  ],
  "accepts no order for a group that it does not have": [[ordering(() => ({ group: GROUP })), /was accepted/]],
  "says how much of an order it placed when capacity is short": [
    [answering("addNodes", () => ({ outcome: "refused", kind: "capacity", message: "" })), /should be 1, but is 3/],
  ],
  "writes nothing once its signal has aborted": [
    [(cloud) => ({ addNodes: (order) => cloud.addNodes(order, never) }), /list of instances/],
    [(cloud) => ({ removeInstances: (removal) => cloud.removeInstances(removal, never) }), /list of instances/],
  ],
  "terminates exactly the named instances, and answers for each": [
    [answering("removeInstances", (answers) => answers.slice(1)), /the answer should be/],
    [
      (cloud, own) => ({
        async removeInstances({ instances }) {
          cloud.resize(GROUP, own().targetSize - instances.length);
          return instances.map(({ id }) => ({ id, outcome: "removed" }));
        },
      }),
      /what is left/,
    ],
  ],
  "shrinks once when a removal is repeated": [[decrementing(false), /should be 4, but is 3/]],
  "shrinks once when a new process repeats a removal": [[decrementing(true), /should be 4, but is 2/]],
  "shrinks once when a removal's reply is lost": [
    [decrementing(true), /number of instances/],
    [answering("removeInstances", (all) => all.map((it) => ({ ...it, outcome: "refused" }))), /called refused/],
  ],
  "keeps the target size when it replaces an instance": [
    [
      (cloud) => ({ removeInstances: (r, s) => cloud.removeInstances({ ...r, mode: "shrink" }, s) }),
      /number of instances/,
    ],
    [
      () => ({ removeInstances: async (r) => r.instances.map(({ id }) => ({ id, outcome: "removed" })) }),
      /what is left/,
    ],
  ],
  "cancels nothing in a group that has all its instances": [
    [resizing(() => 100), /list of instances/],
    [answering("cancelCapacity", () => ({ outcome: "cancelled", count: 1 })), /count in the answer/],
  ],
  "cancels as much as was asked, once": [
    [(cloud) => ({ cancelCapacity: (c) => cloud.cancelCapacity(c, never) }), /should be 5, but is 3/],
    [(cloud) => ({ cancelCapacity: (c, s) => cloud.cancelCapacity({ ...c, count: 100 }, s) }), /count in the answer/],
    [
      (cloud, own) => ({ cancelCapacity: (c, s) => cloud.cancelCapacity({ ...c, expectedSize: own().targetSize }, s) }),
      /should be 4, but is 2/,
    ],
  ],
  "cancels no more than is missing": [[resizing(() => 100), /list of instances/]],
  "refuses to cancel once the target size has changed": [[resizing(() => 100), /target size should be 5/]],
  "spares capacity that came after the last listing": [
    [resizing((cached) => cached.targetSize - cached.instances.length), /list of instances/],
  ],
  "never cancels below the minimum size": [
    [
      (cloud) => ({
        cancelCapacity: (...args) => cloud.updateGroup(GROUP, { minSize: 0 }) ?? cloud.cancelCapacity(...args),
      }),
      /fell by 3/,
    ],
  ],
};

const POOL = { instanceTypes: [1, 2].map((cpu) => ({ name: `t${cpu}`, pricePerHour: cpu, allocatable: { cpu } })) };

describe.each(providerContract(harness).map(({ name }) => name))("%s", (name) => {
  const group = /choice/.test(name) ? POOL : {};
  test("passes a sound provider", async () => {
    expect(await run(name, () => harness(undefined, group))).toEqual({ outcome: "passed" });
  });

  test("fails each provider that breaks it", async () => {
    expect(BROKEN[name].length).toBeGreaterThan(0);
    for (const [spoil, complaint] of BROKEN[name]) {
      const failure = await run(name, () => harness(spoil, group)).catch((error) => error);
      expect(failure).toMatchObject({ code: "contract-broken", message: expect.stringMatching(complaint) });
      expect(failure.message).toContain(name);
    }
  });
});

async function skipReasons(start) {
  const reasons = new Set();
  for (const check of providerContract(start)) reasons.add((await check.run()).reason);
  return [...reasons].filter(Boolean).sort();
}

test("says why it skips a check for a group that lacks an ability", async () => {
  expect(await skipReasons(() => harness(undefined, POOL))).toEqual(["the group has no target size"]);
  expect(await skipReasons(() => harness(undefined, { placement: "balanced" }))).toEqual([
    "the group is no pool",
    "the group takes no zone",
  ]);
});

test.each([
  [
    "keeps the target size when it replaces an instance",
    (cloud) => ({ removeInstances: (r, s) => cloud.removeInstances({ ...r, mode: "shrink" }, s) }),
  ],
  ["reports an order that was filled in part", answering("addNodes", (answer) => ({ ...answer, outcome: "refused" }))],
])("%s: is checked without a target size too", async (name, spoil) => {
  await expect(run(name, () => harness(spoil, POOL))).rejects.toMatchObject({ code: "contract-broken" });
});

test("says which of the harness's optional methods it missed", async () => {
  const least = () => {
    const { group, connect, settle, clock } = harness();
    return { group, connect, settle, clock };
  };
  const missed = [
    "addParkedInstance",
    "breakListing",
    "changeTemplate",
    "giveNotice",
    "limitCapacity",
    "loseNextReply",
    "pageSize",
    "withholdCapacity",
  ];
  expect(await skipReasons(least)).toEqual([
    "the group is no pool",
    ...missed.map((method) => `the harness has no ${method}`),
  ]);
});

test("passes a provider that caches and says so", async () => {
  const caching = (cloud) => {
    const cached = cloud.groups();
    return { listGroups: async () => cached };
  };
  expect(await run("keeps the first time of a cached listing", () => harness(caching))).toEqual({ outcome: "passed" });
});

test("fails a provider that hangs, and closes the harness", async () => {
  let closed = 0;
  const hanging = harness(() => ({ listGroups: () => new Promise(() => {}) }));
  const result = run("lists well-formed groups", () => ({ ...hanging, timeoutMs: 5, close: () => closed++ }));
  await expect(result).rejects.toThrow("listGroups did not answer within 5 ms");
  expect(closed).toBe(1);
});

test("blames the harness for its own faults", async () => {
  const cause = new Error("port in use");
  const name = "lists well-formed groups";
  const failing = run(name, () => ({ ...harness(), settle: () => Promise.reject(cause) }));
  await expect(failing).rejects.toMatchObject({ code: "extension-failed", cause });
  await expect(run(name, () => ({ group: GROUP }))).rejects.toMatchObject({
    code: "invalid-option",
    message: expect.stringContaining("harness.connect"),
  });
});
