import { setImmediate } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DISCOVERY_TAG, ZONES } from "../../testbed/src/aws/index.ts";
import { BOOTSTRAP, listed, setUp } from "./setup.ts";

const names = (groups) => groups.map(({ name }) => name);

describe("discovery", () => {
  it("takes groups that match every tag of any entry, and named ones, over every page", async () => {
    const { aws, connect } = await setUp({ pageSize: 1 });
    const many = Object.fromEntries([..."abcdef"].map((key) => [key, "1"]));
    aws.addGroup("all", { tags: many });
    aws.addGroup("all-but-the-last", { tags: { ...many, f: "2" } });
    aws.addGroup("blue", { tags: { cluster: "blue" } });
    aws.addGroup("blue-too", { tags: { cluster: "blue" } });
    aws.addGroup("green", { tags: { cluster: "green" } });
    aws.addGroup("with:colon", { max: 9 });
    const { list } = connect({
      discover: [`asg:tag=${DISCOVERY_TAG},cluster=blue`, "asg:tag=a,b,c,d,e,f=1"],
      nodes: ["1:5:with:colon", "0:20:blue"],
    });
    const groups = await list();
    expect(groups.map(({ name, minSize, maxSize }) => `${minSize}:${maxSize}:${name}`)).toEqual([
      "0:10:all",
      "0:10:blue",
      "0:10:blue-too",
      "1:5:with:colon",
    ]);
    expect(groups[1].warnings).toEqual([expect.stringContaining("0:20 reach beyond")]);
  });

  it("names a group that does not exist", async () => {
    const { aws, connect } = await setUp();
    aws.addGroup("g");
    const byName = (...nodes) => connect({ discover: [], nodes }).list();
    await expect(byName("0:1:typo")).rejects.toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining("named typo"),
    });
    expect((await byName("0:1:typo", "0:1:g"))[0].warnings).toEqual([expect.stringContaining("named typo")]);
  });

  it("rejects, with the cause, if a later page fails", async () => {
    const { aws, list } = await setUp({ pageSize: 1 });
    aws.addGroup("a");
    aws.addGroup("b");
    const action = "autoscaling:DescribeAutoScalingGroups";
    aws.before(action, () => aws.fail(action, "error", 3));
    await expect(list()).rejects.toMatchObject({ code: "provider-failed", cause: { name: "InternalFailure" } });
  });

  it("writes to no group but the managed ones", async () => {
    const { aws, add, remove, cancel } = await setUp();
    const group = aws.addGroup("g", { size: 1 });
    delete group.tags[DISCOVERY_TAG];
    group.desired = 2;
    const answers = [await add(2, 1), ...(await remove(group.instances)), await cancel(2, 1)];
    expect(answers.map(({ outcome }) => outcome)).toEqual(["refused", "refused", "refused"]);
    expect(new Set(aws.requests)).toEqual(new Set(["autoscaling:DescribeAutoScalingGroups"]));
  });
});

it("makes at most 6 requests in a quiet pass over 200 groups, and still notices changes", async () => {
  const { aws, clock, connect } = await setUp();
  const nodes = Array.from({ length: 200 }, (_, i) => `0:10:${aws.addGroup(`g${i}`, { size: i % 10 ? 0 : 1 }).name}`);
  aws.templates.get("g0")[0].instanceType = "m5.xlarge";
  const { list } = connect({ discover: [], nodes });
  expect(await list()).toHaveLength(200);
  expect(aws.count("ec2:DescribeInstanceTypes") + aws.count("ec2:DescribeImages")).toBe(2);
  for (const versions of aws.templates.values()) versions.push({ instanceType: "m5.xlarge" });
  let groups;
  for (let pass = 0; pass < 10; pass++) {
    await clock.advance(10_000);
    aws.requests.length = 0;
    groups = await list();
    expect(aws.requests.length).toBeLessThanOrEqual(6);
  }
  expect(groups.filter(({ template }) => template.allocatable.cpu === "3920m").length).toBeGreaterThanOrEqual(10);
});

it("maps lifecycle states, and lists warm instances as parked", async () => {
  const { aws, read, clock } = await setUp();
  const group = aws.addGroup("g", { aws: { WarmPoolConfiguration: { MinSize: 3 } } });
  const states = {
    starting: ["Pending", "Pending:Wait", "Pending:Proceed"],
    running: ["InService"],
    stopping: ["Terminating", "Terminating:Wait", "Terminating:Proceed"],
    parked: [
      "Terminating:Retained",
      "Standby",
      "Detaching",
      "Novel",
      "Warmed:Stopped",
      "Warmed:Pending",
      "Warmed:Running",
    ],
  };
  const expected = Object.entries(states).flatMap(([state, lifecycles]) =>
    lifecycles.map((lifecycle) => {
      const { id, zone } = aws.addInstance(group, lifecycle);
      return { id, state, zone, providerId: `aws:///${zone}/${id}` };
    }),
  );
  expect(await read()).toMatchObject({ readAt: clock.now(), instances: expected });
});

const weights = (WeightedCapacity) => ({
  MixedInstancesPolicy: { LaunchTemplate: { Overrides: [{ InstanceType: "m5.large", WeightedCapacity }] } },
});

it.each([
  ["Launch is suspended", { suspended: ["Launch"] }, "Launch", undefined],
  ["Terminate is suspended", { suspended: ["Terminate"] }, undefined, "Terminate"],
  ["it has weights", { aws: weights("2") }, "weighted", "weighted"],
  ["its size is in vCPUs", { aws: { DesiredCapacityType: "vcpu" } }, "weighted", "weighted"],
  ["it is being deleted", { aws: { Status: "Delete in progress" } }, "Delete", "Delete"],
  ["its weights are all 1", { aws: weights("1") }, undefined, undefined],
])("says what a group cannot do, and holds to it, when %s", async (_, spec, grow, shrink) => {
  const { aws, read, add, remove } = await setUp();
  const { instances } = aws.addGroup("g", { size: 1, ...spec });
  const { cannotGrow, cannotShrink } = await read();
  expect([cannotGrow, cannotShrink]).toEqual([grow, shrink].map((word) => word && expect.stringContaining(word)));
  expect((await remove(instances, "replace"))[0].outcome).toBe(shrink ? "refused" : "removed");
  expect((await add(1, 1)).outcome).toBe(grow ? "refused" : "accepted");
});

it("does not report a weighted group's units as nodes", async () => {
  expect((await listed({ size: 2, aws: { ...weights("2"), DesiredCapacity: 4 } })).targetSize).toBe(2);
});

it("does not grow a group whose launch template is gone", async () => {
  const { aws, read } = await setUp();
  aws.addGroup("g");
  aws.templates.clear();
  expect((await read()).cannotGrow).toContain("lt-g $Latest does not exist");
});

it("warns where AZRebalance can terminate nodes", async () => {
  expect((await listed({ zones: ZONES, suspended: [] })).warnings).toEqual([expect.stringContaining("AZRebalance")]);
  expect((await listed({ zones: ZONES })).warnings).toBeUndefined();
  expect((await listed({ suspended: [] })).warnings).toBeUndefined();
});

describe("a read that the provider can do without", () => {
  it.each([
    "autoscaling:DescribeInstanceRefreshes",
    "autoscaling:DescribeLaunchConfigurations",
    "autoscaling:DescribeScalingActivities",
    "autoscaling:DescribeWarmPool",
    "ec2:DescribeAvailabilityZones",
    "ec2:DescribeImages",
    "ec2:DescribeInstanceTypes",
    "ec2:DescribeLaunchTemplateVersions",
    "ec2:GetInstanceTypesFromInstanceRequirements",
    "eks:DescribeNodegroup",
  ])("is named in a warning while %s is denied", async (action) => {
    const { aws, clock, list } = await setUp();
    aws.addGroup("a", { size: 1, nodegroup: {}, vcpus: { min: 2, max: 4 } }).desired = 2;
    aws.addGroup("b", { launchConfiguration: true, aws: { WarmPoolConfiguration: { MinSize: 0 } } });
    aws.deny(action);
    const warnings = (groups) => [...new Set(groups.flatMap((group) => group.warnings ?? []))];
    const groups = await list();
    expect(names(groups)).toEqual(["a", "b"]);
    expect(warnings(groups)).toEqual([expect.stringContaining(`The permission ${action} is missing`)]);
    aws.deny();
    await clock.advance(60_000);
    expect(warnings(await list())).toEqual([]);
  });

  it("leaves labels incomplete when the node group cannot be read", async () => {
    const { aws, read } = await setUp();
    aws.addGroup("g", { nodegroup: {}, userData: BOOTSTRAP });
    aws.deny("eks:DescribeNodegroup");
    expect((await read()).template).toMatchObject({ labelsComplete: false, taintsComplete: false });
  });

  it("keeps its last answer while throttled", async () => {
    const { aws, clock, read } = await setUp();
    aws.addGroup("g");
    const { template, revision } = await read();
    aws.fail("ec2:DescribeLaunchTemplateVersions", "throttle", 3);
    await clock.advance(60_000);
    expect(await read()).toMatchObject({
      template,
      revision,
      warnings: [expect.stringContaining("RequestLimitExceeded")],
    });
    await clock.advance(10_000);
    expect((await read()).warnings).toBeUndefined();
  });

  it("is given up, for all groups at once, when its service does not answer", async () => {
    const { aws, list } = await setUp();
    for (let i = 0; i < 20; i++) aws.addGroup(`g${i}`, { nodegroup: {} });
    aws.fail("eks:DescribeNodegroup", "hang", 20);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const listing = list();
    while (aws.count("eks:DescribeNodegroup") < 6) await setImmediate();
    vi.advanceTimersByTime(8000);
    const groups = await listing;
    expect(groups).toHaveLength(20);
    for (const { warnings } of groups) expect(warnings).toEqual([expect.stringContaining("no answer in 8 s")]);
    expect(aws.count("eks:DescribeNodegroup")).toBe(6);
  });

  it("ends with the signal, and is made again by the next listing", async () => {
    const { aws, provider, read } = await setUp();
    aws.addGroup("g");
    const stop = new AbortController();
    aws.before("ec2:DescribeImages", () => stop.abort("enough"));
    await expect(provider.listGroups(stop.signal)).rejects.toBe("enough");
    expect((await read()).warnings).toBeUndefined();
  });
});

it("neither reports nor logs user data", async () => {
  const lines = [];
  const log = (...line) => lines.push(line);
  const { aws, list, add } = await setUp({}, { logger: { debug: log, info: log, warn: log, error: log } });
  aws.addGroup("g", { userData: "[settings]\ntoken = SECRET" });
  aws.addGroup("h", { userData: `${BOOTSTRAP} --b64-cluster-ca SECRET` });
  const groups = await list();
  await add(0, 1);
  expect(groups[0].warnings).toEqual(["In the user data of launch template g version 1, a part is not valid TOML."]);
  expect(lines).toEqual([[{ group: "g", from: 0, to: 1 }, "Set the desired capacity"]]);
  expect(JSON.stringify(groups)).not.toContain("SECRET");
});
