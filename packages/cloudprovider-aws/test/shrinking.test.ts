import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { clientsFor } from "../../testbed/src/aws/clients.ts";
import { ZONES } from "../../testbed/src/aws/index.ts";
import { setUp } from "./setup.ts";

const TERMINATE = "autoscaling:TerminateInstanceInAutoScalingGroup";
const SET = "autoscaling:SetDesiredCapacity";
const PROTECT = "autoscaling:SetInstanceProtection";
const REFRESHES = "autoscaling:DescribeInstanceRefreshes";
const outcomes = (results) => results.map(({ outcome }) => outcome);
const protection = (group) => group.instances.map((instance) => instance.protected);
const marks = (group) => Object.keys(group.tags).filter((key) => key.startsWith("bellows/"));

describe("terminating", () => {
  it.each(["lose-reply", "error-after", undefined])(
    "decrements once, with stale reads and the fault %s",
    async (fault) => {
      const { aws, remove } = await setUp({ protectionChecksState: false });
      const group = aws.addGroup("g", { size: 3 });
      const doomed = group.instances.slice(2);
      aws.staleGroups = aws.snapshot();
      if (fault) aws.fail(TERMINATE, fault);
      for (let i = 0; i < 3; i++) expect(outcomes(await remove(doomed))).toEqual([fault ? "unknown" : "removed"]);
      aws.staleGroups = undefined;
      expect(outcomes(await remove(doomed))).toEqual(["removed"]);
      expect([aws.count(TERMINATE), group.desired]).toEqual([1, 2]);
    },
  );

  it("decrements once when a new process repeats it on a stale read", async () => {
    const { aws, remove, connect } = await setUp();
    const group = aws.addGroup("g", { size: 3 });
    const doomed = group.instances.slice(2);
    aws.staleGroups = aws.snapshot();
    await remove(doomed);
    expect(outcomes(await connect().remove(doomed))).toEqual(["unknown"]);
    expect(group.desired).toBe(2);
  });

  it("is sent again once a lost request has had time to show", async () => {
    const { aws, clock, remove } = await setUp();
    const group = aws.addGroup("g", { size: 1 });
    aws.fail(TERMINATE, "lose-request");
    expect(outcomes(await remove(group.instances))).toEqual(["unknown"]);
    await clock.advance(60_000);
    expect(outcomes(await remove(group.instances))).toEqual(["removed"]);
    expect(group.desired).toBe(0);
  });

  it("is not sent again after an abort in flight", async () => {
    const { aws, provider, remove } = await setUp({ protectionChecksState: false });
    const group = aws.addGroup("g", { size: 3 });
    aws.staleGroups = aws.snapshot();
    const stop = new AbortController();
    aws.before(TERMINATE, () => stop.abort("enough"));
    const removal = { group: "g", mode: "shrink", instances: group.instances.slice(1) };
    await expect(provider.removeInstances(removal, stop.signal)).rejects.toBe("enough");
    await remove([group.instances[1]]);
    expect([aws.count(TERMINATE), group.desired]).toEqual([1, 2]);
  });

  it("is retried after throttling, which means that it did not happen", async () => {
    const { aws, remove } = await setUp();
    const group = aws.addGroup("g", { size: 2 });
    aws.fail(TERMINATE, "throttle");
    expect(outcomes(await remove([group.instances[0]]))).toEqual(["removed"]);
    expect([aws.count(TERMINATE), group.desired]).toEqual([2, 1]);
  });

  it("shows in a stale listing", async () => {
    const { aws, remove, read } = await setUp();
    const group = aws.addGroup("g", { size: 3 });
    aws.staleGroups = aws.snapshot();
    await remove(group.instances.slice(1));
    expect(await read()).toMatchObject({
      targetSize: 1,
      instances: [{ state: "running" }, { state: "stopping" }, { state: "stopping" }],
    });
  });

  it("stops a batch at the minimum that was given, counting a lost reply", async () => {
    const { aws, remove } = await setUp({}, { nodes: ["2:10:g"] });
    const group = aws.addGroup("g", { size: 4 });
    aws.fail(TERMINATE, "lose-reply");
    expect(outcomes(await remove(group.instances))).toEqual(["unknown", "removed", "refused", "refused"]);
    expect(group.desired).toBe(2);
  });

  it("touches no parked instance, and none of another group", async () => {
    const { aws, remove } = await setUp();
    const group = aws.addGroup("g", { size: 2, aws: { WarmPoolConfiguration: { MinSize: 1 } } });
    const parked = ["Standby", "Warmed:Stopped", "Novel"].map((state) => aws.addInstance(group, state));
    expect(outcomes(await remove(parked))).toEqual(["refused", "refused", "refused"]);
    await remove(aws.addGroup("other", { size: 1 }).instances);
    expect(aws.count(TERMINATE)).toBe(0);
  });

  it("needs neither optional permission, and leaves protection as it was if refused", async () => {
    const { aws, remove } = await setUp();
    const group = aws.addGroup("g", { size: 2 });
    group.instances[0].protected = true;
    aws.deny(TERMINATE);
    expect((await remove(group.instances))[0].message).toContain(`permission ${TERMINATE}`);
    expect(protection(group)).toEqual([true, false]);
    aws.deny(PROTECT, REFRESHES);
    expect(outcomes(await remove(group.instances))).toEqual(["removed", "removed"]);
  });

  it("waits for an instance refresh, even one that began after the listing", async () => {
    const { aws, clock, read, remove, cancel } = await setUp();
    const group = Object.assign(aws.addGroup("g", { size: 1 }), { desired: 2, refresh: "Successful" });
    expect((await read()).cannotShrink).toBeUndefined();
    aws.fail(REFRESHES, "error", 3);
    expect(outcomes(await remove(group.instances))).toEqual(["refused"]);
    group.refresh = "InProgress";
    expect(outcomes([...(await remove(group.instances)), await cancel(2, 1)])).toEqual(["refused", "refused"]);
    expect((await read()).cannotShrink).toContain("instance refresh");
    group.refresh = "Cancelled";
    await clock.advance(30_000);
    expect((await read()).cannotShrink).toBeUndefined();
  });
});

describe("cancelling capacity", () => {
  async function prepare(spec = {}) {
    const test = await setUp();
    const group = test.aws.addGroup("g", { size: 3, max: 200, ...spec });
    group.desired += 7;
    const launchLate = () => [1, 2].map(() => test.aws.addInstance(group, "InService").id);
    return { ...test, group, launchLate };
  }

  it("keeps instances that launch between the read and the write", async () => {
    const { aws, group, cancel, launchLate } = await prepare();
    aws.before(SET, launchLate);
    expect(await cancel(10, 7)).toEqual({ outcome: "cancelled", count: 5 });
    aws.settle();
    expect([group.desired, aws.scaledIn]).toEqual([5, []]);
  });

  it("lets AWS pick only among launches that no read showed", async () => {
    const { aws, group, cancel, launchLate } = await prepare();
    aws.staleGroups = aws.snapshot();
    const late = launchLate();
    expect(await cancel(10, 7)).toEqual({ outcome: "cancelled", count: 7 });
    aws.settle();
    expect([group.desired, aws.scaledIn]).toEqual([3, late]);
  });

  it("keeps protected late launches, rather than expose older nodes to them", async () => {
    const { aws, clock, group, cancel, read, launchLate } = await prepare();
    await cancel(10, 7);
    launchLate();
    for (const instance of group.instances.slice(3)) instance.protected = true;
    await clock.advance(120_000);
    await read();
    aws.settle();
    expect([group.desired, protection(group), aws.scaledIn]).toEqual([5, [false, false, false, true, true], []]);
  });

  it("holds its protection while AWS would terminate a node without it", async () => {
    const { clock, group, cancel, read } = await prepare();
    await cancel(10, 7);
    group.desired = 2;
    await clock.advance(120_000);
    expect((await read()).warnings).toEqual([expect.stringContaining("more instances than its desired capacity")]);
    expect([group.desired, protection(group)]).toEqual([2, [true, true, true]]);
  });

  it("lifts its own protection after two minutes, and never a person's", async () => {
    const { clock, group, cancel, read } = await prepare({ size: 120 });
    group.instances[5].protected = true;
    const before = protection(group);
    await cancel(127, 3);
    await clock.advance(100_000);
    await cancel(124, 4);
    await clock.advance(100_000);
    await read();
    expect([new Set(protection(group)), marks(group).length]).toEqual([new Set([true]), 5]);
    await clock.advance(20_000);
    await read();
    expect([group.desired, protection(group), marks(group)]).toEqual([120, before, []]);
  });

  it.each(["autoscaling:CreateOrUpdateTags", PROTECT, SET])(
    "is cleared up by release after a crash at %s",
    async (action) => {
      const { aws, group, provider, connect } = await prepare();
      group.instances[1].protected = true;
      const crash = new AbortController();
      aws.before(action, () => crash.abort());
      await provider.cancelCapacity({ group: "g", count: 7, expectedSize: 10 }, crash.signal).catch(() => {});
      expect((await connect().release()).at(-1)).toMatch(/^Deleted the tag bellows\/protected\//);
      expect([protection(group), marks(group)]).toEqual([[false, true, false], []]);
    },
  );

  it("leaves an earlier run's protection while it only lists, and lifts it once it acts", async () => {
    const { aws, clock, group, cancel, connect } = await prepare();
    await cancel(10, 7);
    await clock.advance(120_000);
    const { read, add } = connect();
    aws.requests.length = 0;
    expect((await read()).warnings).toEqual([expect.stringContaining("earlier run")]);
    expect(aws.requests.filter((action) => !action.includes(":Describe"))).toEqual([]);
    await add(3, 1);
    await read();
    expect([protection(group), marks(group)]).toEqual([[false, false, false], []]);
  });

  it("leaves a record in a later format alone", async () => {
    const { group, read, release } = await prepare({ tags: { "bellows/protected/1-a": "v2 anything" } });
    expect(await release()).toEqual([]);
    expect((await read()).warnings).toEqual([expect.stringContaining("bellows/protected/1-a")]);
    expect(marks(group)).toHaveLength(1);
  });

  it.each(["autoscaling:CreateOrUpdateTags", PROTECT])(
    "is refused without %s, unless the group is empty",
    async (action) => {
      const { aws, group, cancel } = await prepare();
      aws.deny(action);
      expect(await cancel(10, 7)).toMatchObject({ outcome: "refused", message: expect.stringContaining(action) });
      expect([group.desired, marks(group)]).toEqual([10, []]);
      group.instances = [];
      expect(await cancel(10, 10)).toEqual({ outcome: "cancelled", count: 10 });
    },
  );

  it.each(["Pending:Wait", "ReplacingRootVolume", "Novel"])("is refused while an instance is %s", async (lifecycle) => {
    const { aws, group, cancel } = await prepare();
    aws.addInstance(group, lifecycle);
    expect(await cancel(10, 7)).toMatchObject({ outcome: "refused", message: expect.stringContaining(lifecycle) });
    expect(group.desired).toBe(10);
  });

  it("does not count terminating or standby instances as filling the group", async () => {
    const { aws, group, cancel } = await prepare();
    for (const lifecycle of ["Terminating:Wait", "Standby"]) aws.addInstance(group, lifecycle);
    expect(await cancel(10, 10)).toEqual({ outcome: "cancelled", count: 7 });
  });

  it("is refused if a person resizes the group while it is being protected", async () => {
    const { aws, group, cancel } = await prepare();
    aws.before(PROTECT, () => Object.assign(group, { desired: 12 }));
    expect((await cancel(10, 7)).outcome).toBe("refused");
    expect(group.desired).toBe(12);
  });
});

it("never makes AWS pick a node that could carry pods, whatever the faults and stale reads", async () => {
  const step = fc.record({
    act: fc.constantFrom("add", "add", "remove", "remove", "cancel", "cancel", "shortage", "wait"),
    count: fc.integer({ min: 1, max: 3 }),
    fault: fc.constantFrom(undefined, undefined, "lose-reply", "lose-request"),
    lag: fc.nat(3),
    tick: fc.boolean(),
  });
  const seen = new Set();
  const property = fc.asyncProperty(fc.boolean(), fc.array(step, { minLength: 10 }), async (zonal, steps) => {
    const { aws, clock, connect } = await setUp({ protectionChecksState: false });
    aws.clients = () => clientsFor(aws.endpoint, 1);
    const { read, add, remove, cancel } = connect();
    const group = aws.addGroup("g", { size: 3, max: 50, zones: zonal ? ZONES : [ZONES[0]] });
    const busy = new Set(group.instances.map(({ id }) => id));
    let history = [];
    for (const { act, count, fault, lag, tick } of steps) {
      history.unshift(aws.snapshot());
      aws.staleGroups = history[lag] ?? history.at(-1);
      for (const action of [SET, TERMINATE]) aws.fail(action, fault, fault ? 1 : 0);
      aws.fail("autoscaling:LaunchInstances", fault, fault ? 1 : 0);
      const { targetSize, instances } = await read();
      if (act === "add") seen.add(`add ${(await add(targetSize, count, { zone: group.zones.at(-1) })).outcome}`);
      if (act === "remove") seen.add(`remove ${outcomes(await remove(instances.slice(-count)))[0]}`);
      if (act === "cancel") seen.add(`cancel ${(await cancel(targetSize, count)).outcome}`);
      if (act === "shortage") group.shortage = group.shortage ? undefined : {};
      if (tick || act === "wait") aws.tick();
      expect(aws.scaledIn.filter((id) => busy.has(id))).toEqual([]);
      if (act !== "wait") continue;
      aws.settle();
      await clock.advance(61_000);
      history = [];
      for (const { id } of group.instances) busy.add(id);
    }
    aws.settle();
    expect(aws.scaledIn.filter((id) => busy.has(id))).toEqual([]);
  });
  await fc.assert(property, { seed: 11, numRuns: 12 });
  expect([...seen]).toEqual(
    expect.arrayContaining(["add accepted", "remove removed", "remove unknown", "cancel cancelled"]),
  );
});
