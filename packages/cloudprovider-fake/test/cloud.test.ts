import { manualClock } from "@bellows/core/testing";
import { describe, expect, test } from "vitest";
import { fakeCloud, nodeOf } from "../src/index.ts";

const signal = new AbortController().signal;

function start(group = {}, options = {}) {
  const clock = manualClock();
  const cloud = fakeCloud({ clock, groups: [{ name: "g", zones: ["a", "b"], ...group }], ...options });
  let keys = 0;
  return {
    ...{ cloud, clock },
    add: (count, zone = undefined, abort = signal) =>
      cloud.addNodes({ key: `k${keys++}`, group: "g", count, zone }, abort),
    remove: (id, mode = "shrink") => cloud.removeInstances({ group: "g", instances: [{ id }], mode }, signal),
    own: () => cloud.groups()[0],
    states: () => cloud.groups()[0].instances.map(({ state }) => state),
    zones: () => cloud.groups()[0].instances.map(({ zone }) => zone),
  };
}

describe("an instance", () => {
  test("is launched, boots, gets ready and lingers, each in its time", async () => {
    const { cloud, clock, add, remove, states, own } = start({ bootMs: 20 }, { launchMs: 10, readyMs: 30, stopMs: 40 });
    const after = async (ms) => {
      await clock.advance(ms);
      return [states(), cloud.machines().map(({ ready }) => ready)];
    };
    await add(1, "a");
    expect(await after(9)).toEqual([[], []]);
    expect(await after(1)).toEqual([["starting"], []]);
    expect(await after(20)).toEqual([["running"], [false]]);
    expect(await after(30)).toEqual([["running"], [true]]);
    await remove("g-00001");
    expect(await after(39)).toEqual([["stopping"], []]);
    expect([await after(1), own().targetSize]).toEqual([[[], []], 0]);
  });

  test("is not what its group declares, and finishes start-up late", async () => {
    const hidden = { key: "hidden", effect: "NoSchedule" };
    const cni = { key: "cni", effect: "NoSchedule" };
    const { cloud, clock, add, own } = start({
      bootMs: 0,
      template: { allocatable: { cpu: 4, gpu: 1 }, zoneLabels: { b: { rack: "2" } }, volumeLimits: { ebs: 25 } },
      machine: {
        ...{ labels: { driver: "on" }, taints: [hidden], allocatable: { cpu: "3" } },
        ...{ startupTaints: [cni], lateLabels: ["driver"], lateResources: ["gpu"] },
      },
    });
    await add(1, "b");
    const labels = {
      rack: "2",
      "topology.kubernetes.io/zone": "b",
      "kubernetes.io/hostname": "g-00001",
      "bellows/node-group": "g",
    };
    const [young] = cloud.machines();
    expect([young.labels, young.taints, young.allocatable]).toEqual([labels, [hidden, cni], { cpu: "3", pods: "110" }]);
    expect(cloud.machines()[0]).toBe(young);

    await clock.advance(30_000);
    expect(cloud.machines()[0].volumeLimits).toEqual({ ebs: 25 });
    expect(nodeOf(cloud.machines()[0])).toMatchObject({
      metadata: { name: "g-00001", labels: { ...labels, driver: "on" } },
      spec: { providerID: own().instances[0].providerId, taints: [hidden] },
      status: { allocatable: { cpu: "3", gpu: "1" }, conditions: [{ type: "Ready", status: "True" }] },
    });
    expect(JSON.stringify(own())).not.toMatch(/hidden|driver|cni/);
  });

  test("may never register", async () => {
    const { cloud, add, states } = start({ bootMs: 0, machine: { neverRegisters: true } });
    await add(1);
    expect([states(), cloud.machines()]).toEqual([["running"], []]);
  });

  test("keeps its template when the group's changes", async () => {
    const { cloud, add, own } = start({ running: 1, bootMs: 0 });
    cloud.updateGroup("g", { template: { allocatable: { cpu: "8" } } });
    await add(1);
    expect(cloud.machines().map(({ allocatable }) => allocatable.cpu)).toEqual(["4", "8"]);
    expect(own().instances.map(({ revision }) => revision === own().revision)).toEqual([false, true]);
  });

  test("is adopted under the names that it has, and no others", () => {
    const { cloud, own } = start({
      targetSize: 3,
      launchMs: 1,
      instances: [{ id: "x", nodeName: "node-x", zone: "b" }],
    });
    cloud.adopt("g", [{ id: "y", providerId: "aws:///a/y", nodeName: "node-y", zone: "a" }]);
    expect(own().instances[0]).toEqual({ id: "x", nodeName: "node-x", zone: "b", state: "running" });
    expect([own().targetSize, cloud.history().launched]).toEqual([3, 0]);
    expect(cloud.machines().map(({ nodeName }) => nodeName)).toEqual(["node-x", "node-y"]);
  });

  test("gets a valid node name in any group", () => {
    const groups = ["GPU_pool/1", "gpu-pool-1", "日本", "x".repeat(200)].map((name) => ({ name, running: 1 }));
    const names = fakeCloud({ groups })
      .machines()
      .map(({ nodeName }) => nodeName);
    expect(names).toEqual(groups.map(() => expect.stringMatching(/^[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$/)));
  });
});

describe("a shortage", () => {
  test("reported at once fills part of an order, then none, and spares other zones", async () => {
    const { cloud, add, zones } = start();
    cloud.stockout({ group: "g", zone: "a", available: 1 });
    expect(await add(3, "a")).toMatchObject({ outcome: "partial", count: 1, kind: "capacity" });
    expect(await add(1, "a")).toMatchObject({ outcome: "refused", kind: "capacity" });
    expect([await add(1, "b"), zones()]).toEqual([{ outcome: "accepted" }, ["a", "b"]]);
  });

  test.each([
    ["later", 1],
    ["silent", 0],
  ])("reported %s leaves the order unfilled until it ends", async (report, listed) => {
    const { cloud, clock, add, own, zones } = start();
    cloud.stockout({ group: "g", zone: "a", report, forMs: 90_000 });
    expect(await add(2, "a")).toEqual({ outcome: "accepted" });
    const failures = Array(listed).fill({ kind: "capacity", zone: "a", at: clock.now() });
    expect(own()).toMatchObject({ targetSize: 2, instances: [], failures });
    await clock.advance(120_000);
    expect(zones()).toEqual(["a", "a"]);
  });

  test("by quota counts launches that are owed, and frees up with a removal", async () => {
    const { cloud, add, remove } = start({ running: 1, launchMs: 1000 });
    cloud.quota({ group: "g", limit: 2 });
    await add(1, "a");
    expect(await add(1, "b")).toMatchObject({ outcome: "refused", kind: "quota" });
    await remove("g-00001");
    expect(await add(1, "b")).toEqual({ outcome: "accepted" });
  });

  test("sends a balanced group's launches to its other zones", async () => {
    const { cloud, add, zones } = start({ placement: "balanced" });
    const lift = cloud.stockout({ group: "g", zone: "a" });
    await add(2);
    lift();
    await add(3);
    expect(zones()).toEqual(["b", "b", "a", "a", "a"]);
    expect(await add(1, "a")).toMatchObject({ outcome: "refused", kind: "configuration" });
  });

  test("ends a launch for good in a group without a target size", async () => {
    const { cloud, clock, add, own } = start({ keepsTargetSize: false });
    cloud.stockout({ group: "g", report: "later", forMs: 1000 });
    await add(1, "a");
    await clock.advance(300_000);
    expect([own().instances, own().failures.length, "targetSize" in own()]).toEqual([[], 1, false]);
  });

  test("is cancelled in the zone that failed first", async () => {
    const { cloud, clock, add, zones } = start({ launchMs: 10 });
    await add(1, "a");
    await add(1, "b");
    await cloud.cancelCapacity({ group: "g", count: 1, expectedSize: 2, zone: "a" }, signal);
    await clock.advance(10);
    expect(zones()).toEqual(["b"]);
  });
});

test("a zone outage makes machines unready, and holds back boots and launches", async () => {
  const { cloud, clock, add, own } = start({ running: 2 });
  const machines = () => cloud.machines().map(({ zone, ready }) => `${zone} ${ready}`);
  await add(1, "a");
  const end = cloud.zoneOutage("a");
  await add(1, "a");
  await clock.advance(60_000);
  expect([machines(), own().instances.length, own().failures]).toEqual([["a false", "b true"], 3, []]);
  end();
  await clock.advance(120_000);
  expect(machines()).toEqual(["a true", "b true", "a true", "a true"]);
});

test("each termination is told at once with its cause, and a listener that throws harms nothing", async () => {
  const { cloud, remove, own } = start({ running: 3 });
  const heard = [];
  cloud.onTermination(({ id, cause }) => heard.push(`${id} ${cause} ${cloud.machines().length}`));
  const removed = remove("g-00003");
  expect(heard).toEqual(["g-00003 removed 2"]);
  await removed;
  cloud.reclaim("g", "g-00001");
  expect(own().targetSize).toBe(2);
  const stop = cloud.onTermination(() => expect.unreachable("undrained"));
  expect(() => cloud.resize("g", 1)).toThrow("undrained");
  stop();
  cloud.deleteGroup("g");
  expect(heard.slice(1)).toEqual(["g-00001 reclaimed 1", "g-00002 resized 0", "g-00004 group-deleted 0"]);
  expect(await cloud.listGroups(signal)).toEqual([]);
});

describe("a call", () => {
  test.each([
    ["throw", "provider-failed", 0],
    ["throw-after", "provider-failed", 1],
    ["hang", "aborted", 0],
    ["hang-after", "aborted", 1],
    ["lose", "unknown", 0],
    ["lose-after", "unknown", 1],
    ["nonsense", expect.not.stringMatching(/accepted|refused|unknown/), 1],
  ])("spoiled by %s", async (fault, ending, size) => {
    const { cloud, add, own } = start();
    const stop = new AbortController();
    cloud.failNext("addNodes", fault);
    const call = add(1, "a", stop.signal);
    stop.abort({ code: "aborted" });
    expect(
      await call.then(
        (answer) => String(answer?.outcome),
        (error) => error.code,
      ),
    ).toEqual(ending);
    expect([own().targetSize, await add(1)]).toEqual([size, { outcome: "accepted" }]);
  });

  test("may read a stale listing, which keeps its time and shares nothing", async () => {
    const { cloud, clock, add } = start({ running: 1 }, { staleMs: 1000 });
    const first = structuredClone(await cloud.listGroups(signal));
    await add(1);
    await clock.advance(999);
    const [scribbled] = await cloud.listGroups(signal);
    scribbled.instances[0].id = scribbled.template.allocatable.cpu = "changed";
    await clock.advance(1);
    cloud.failNext("listGroups", "stale");
    expect(await cloud.listGroups(signal)).toEqual(first);
    expect(await cloud.listGroups(signal)).toMatchObject([{ readAt: clock.now(), targetSize: 2 }]);
  });
});

describe("seeded faults", () => {
  async function story(faults, seed = 1, peek = false) {
    const { cloud, clock, add } = start({ capacityType: "spot" }, { faults, seed });
    const told = [];
    for (let n = 0; n < 12; n++) {
      const stop = new AbortController();
      const calls = [add(2, "a", stop.signal), cloud.listGroups(stop.signal)].map((call) => call.catch(String));
      stop.abort("stop");
      told.push(await Promise.all(calls));
      await clock.advance(50_000);
      if (peek) cloud.machines();
      await clock.advance(50_000);
      told.push(cloud.machines().length);
    }
    return told;
  }
  const rates = [
    "throws",
    "hangs",
    "nonsense",
    "lostReplies",
    "staleReads",
    "stockouts",
    "partialOrders",
    "neverRegisters",
    "slowBoots",
  ];

  test.each([...rates.map((rate) => ({ [rate]: 0.5 })), { reclaimsPerHour: 20 }])(
    "%j follow the seed, however often the cloud is read",
    async (faults) => {
      const told = await story(faults);
      expect(told).not.toEqual(await story({}));
      expect(told).not.toEqual(await story(faults, 2));
      expect(told).toEqual(await story(faults, 1, true));
    },
  );

  test("reclaim at about their rate, and leave a bounded history", async () => {
    const options = { faults: { reclaimsPerHour: 2 }, historyLimit: 10 };
    const { cloud, clock, own } = start({ capacityType: "spot", targetSize: 20 }, options);
    await clock.advance(50 * 3_600_000);
    const { launches, terminations, launched, terminated } = cloud.history();
    expect(terminated / 2000).toBeCloseTo(1, 1);
    expect([launches.length, terminations.length, launched - terminated, own().instances.length]).toEqual([
      10, 10, 20, 20,
    ]);
  });
});

test.each([
  [() => fakeCloud({ groups: [], bootTime: 1 }), "options: bootTime: is not known"],
  [() => fakeCloud({ groups: [{ name: "g" }, { name: "g" }] }), "two groups named g"],
  [() => start({ minSize: 5, maxSize: 2 }), "minSize is above"],
  [() => start({ running: 1.5 }), "running: must be a whole number"],
  [() => start({ template: { allocatable: { memory: "1GB" } } }), "memory is not a quantity"],
  [() => start({ instances: [{ id: "x" }, { id: "x" }] }), "instance x twice"],
  [() => start({}, { faults: { throws: 2 } }), "faults.throws: must be at most 1"],
  [() => start().cloud.stockout({ group: "g", zone: "z" }), "has no zone z"],
  [() => start().cloud.resize("h", 1), "no group h"],
  [() => start().cloud.failNext("listGroups", "lose"), "a fault of listGroups: expected one of"],
])("refuses bad input by name (%#)", (act, message) => {
  expect(act).toThrow(expect.objectContaining({ code: "invalid-option", message: expect.stringContaining(message) }));
});
