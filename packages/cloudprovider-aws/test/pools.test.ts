import { describe, expect, it } from "vitest";
import { onDemandPrice, spotPrice, ZONES } from "../../testbed/src/aws/index.ts";
import { awsProvider } from "../src/index.ts";
import { BOOTSTRAP, setUp, signal } from "./setup.ts";

const [A, B] = ZONES;
const POOL = {
  name: "g",
  launchTemplate: "nodes",
  version: "$Latest",
  subnets: ["subnet-a", "subnet-b"],
  maxSize: 10,
  capacityTypes: ["spot", "on-demand"],
  instanceTypes: ["m5.large", "c5.xlarge"],
};
const CHOICES = ["spot", "on-demand"].flatMap((capacityType) =>
  POOL.instanceTypes.map((instanceType) => ({ instanceType, capacityType })),
);

async function withPool(pool = {}, options = {}) {
  const bed = await setUp({}, { discover: [], cluster: "test", pools: [{ ...POOL, ...pool }], ...options });
  bed.aws.templates.set("nodes", [
    { imageId: "ami-linux", userData: `${BOOTSTRAP} --kubelet-extra-args --node-labels=team=a` },
  ]);
  const order = (count, through = bed, more = {}) =>
    through.add(undefined, count, { key: "key", zone: A, choices: CHOICES, ...more });
  const launched = () => bed.aws.fleets.live().map(({ type, spot }) => `${spot ? "spot " : ""}${type}`);
  return { ...bed, fleets: bed.aws.fleets, order, launched };
}

describe("a pool's catalogue", () => {
  it("has each type's size, zones and prices, under what the launch template says", async () => {
    const { read, fleets } = await withPool();
    fleets.unsold.add(`m5.large ${B}`);
    const pool = await read();
    expect(pool).toMatchObject({ zones: [A, B], template: { labels: { team: "a" } }, warnings: [] });
    expect(pool.instanceTypes[1]).toMatchObject({
      name: "m5.large",
      zones: [A],
      allocatable: { cpu: "1930m", pods: "29" },
      offerings: [
        { capacityType: "spot", zone: A, pricePerHour: spotPrice(fleets, "m5.large", A) },
        { capacityType: "on-demand", pricePerHour: onDemandPrice("m5.large") },
      ],
    });
  });

  it("takes types by requirements, and only those of the image's architecture", async () => {
    const requirements = { VCpuCount: { Min: 2, Max: 2 }, MemoryMiB: { Min: 8000 } };
    const { instanceTypes, warnings } = await (
      await withPool({ requirements, instanceTypes: ["m6g.large", "m9.none"] })
    ).read();
    expect(instanceTypes.map(({ name }) => name)).toEqual(["m5.large", "m7i.large", "r5.large"]);
    expect(warnings).toEqual([expect.stringContaining("m6g.large, m9.none")]);
  });

  it.each([
    [{ launchTemplate: "none" }, [], "the launch template none $Latest does not exist"],
    [{ subnets: ["subnet-x"] }, [], "There is no subnet subnet-x"],
    [{}, ["ec2:DescribeSubnets"], "The permission ec2:DescribeSubnets is missing"],
    [{}, ["ec2:DescribeInstanceTypes"], "The permission ec2:DescribeInstanceTypes is missing"],
  ])("is malformed, and says why: %j %j", async (pool, denied, why) => {
    const { aws, read } = await withPool(pool);
    aws.deny(...denied);
    expect((await read()).malformed).toContain(why);
  });

  it("costs one request in a quiet pass", async () => {
    const { aws, read, clock } = await withPool();
    await read();
    await clock.advance(10_000);
    aws.requests.length = 0;
    await read();
    expect(aws.requests).toEqual(["ec2:DescribeInstances"]);
  });
});

describe("prices", () => {
  const pricesIn = ({ instanceTypes }) => instanceTypes[1].offerings.map(({ pricePerHour }) => pricePerHour);

  it("from the user's table win", async () => {
    const { read } = await withPool({}, { prices: { "m5.large": 0.05, "spot:m5.large": 0.01 } });
    expect(pricesIn(await read())).toEqual([0.01, 0.01, 0.05]);
  });

  it("that cannot be read are left to the estimate, with a warning, and later the last good ones stand", async () => {
    const { aws, read, clock } = await withPool();
    aws.deny("pricing:GetProducts", "ec2:DescribeSpotPriceHistory");
    const blind = await read();
    expect([pricesIn(blind), blind.warnings.length]).toEqual([[undefined, undefined, undefined], 2]);
    aws.deny();
    await clock.advance(120_000);
    const known = pricesIn(await read());
    aws.deny("pricing:GetProducts", "ec2:DescribeSpotPriceHistory");
    await clock.advance(24 * 3_600_000);
    expect([known.every(Boolean), pricesIn(await read())]).toEqual([true, known]);
  });

  it("are read for Auto Scaling groups only when asked for", async () => {
    const { aws, list, connect } = await setUp();
    aws.addGroup("g");
    aws.addGroup("s", { spot: true, zones: [A, B] });
    expect((await list()).map(({ pricePerHour }) => pricePerHour)).toEqual([undefined, undefined]);
    expect((await connect({ readPrices: true }).list()).map(({ pricePerHour }) => pricePerHour)).toEqual([
      onDemandPrice("m5.large"),
      spotPrice(aws.fleets, "m5.large", B),
    ]);
  });
});

describe("an order", () => {
  it("is launched with its key as token and tag, from the version that was read", async () => {
    const { aws, fleets, order, read } = await withPool();
    const { revision } = await read();
    aws.templates.get("nodes").push({ imageId: "ami-large" });
    await order(1);
    expect([[...fleets.tokens.keys()], fleets.instances]).toMatchObject([
      ["key"],
      [{ template: "lt-nodes:1", tags: { "bellows-order": "key", "bellows-cluster": "test" } }],
    ]);
    expect((await read()).instances).toMatchObject([
      { instanceType: "m5.large", capacityType: "spot", zone: A, revision },
    ]);
  });

  it("falls back through types and then to on-demand, and lists what failed", async () => {
    const { fleets, order, launched, read } = await withPool();
    fleets.shortages = [
      { spot: true, type: "m5.large" },
      { spot: true, after: 1, code: "MaxSpotInstanceCountExceeded" },
    ];
    expect((await order(3)).outcome).toBe("accepted");
    expect(launched()).toEqual(["spot c5.xlarge", "m5.large", "m5.large"]);
    expect((await read()).failures).toMatchObject([
      { kind: "capacity", instanceType: "m5.large", capacityType: "spot", zone: A },
    ]);
  });

  it("launches all of an atomic order or none", async () => {
    const { fleets, order, connect, launched } = await withPool();
    fleets.shortages = [{ after: 2 }];
    expect(await order(3, connect(), { atomic: true })).toMatchObject({ outcome: "refused", kind: "capacity" });
    expect(launched()).toEqual([]);
    expect((await order(2, connect(), { atomic: true })).outcome).toBe("accepted");
  });

  it("passes over a full subnet", async () => {
    const { fleets, order, read } = await withPool({ subnets: ["subnet-a", "subnet-a2"] });
    fleets.subnets.set("subnet-a2", A);
    fleets.shortages = [{ subnet: "subnet-a", code: "InsufficientFreeAddressesInSubnet" }];
    expect([(await order(1)).outcome, (await read()).failures]).toEqual(["accepted", undefined]);
  });

  it.each([
    [(aws) => aws.fleets.shortages.push({ code: "VcpuLimitExceeded" }), { outcome: "refused", kind: "quota" }],
    [(aws) => aws.fleets.shortages.push({ after: 1 }), { outcome: "partial", count: 1, kind: "capacity" }],
    [
      (aws) => aws.deny("iam:PassRole"),
      { outcome: "refused", kind: "configuration", message: expect.stringContaining("iam:PassRole") },
    ],
  ])("says why it fell short: %#", async (spoil, answer) => {
    const { aws, order } = await withPool();
    spoil(aws);
    expect(await order(2)).toMatchObject(answer);
  });

  it.each(["lose-reply", "lose-request", "error-after"])(
    "is launched once after %s, a restart and a new template version",
    async (fault) => {
      const { aws, fleets, order, connect, clock, launched } = await withPool();
      Object.assign(fleets, { lagMs: 90_000, shortages: [{ spot: true, after: 1 }] });
      aws.fail("ec2:CreateFleet", fault);
      await expect(order(3)).rejects.toThrow("Adding nodes to g");
      aws.templates.get("nodes").push({ imageId: "ami-large" });
      const next = connect();
      expect((await order(3, next, { repeat: true })).outcome).toBe("unknown");
      await clock.advance(120_000);
      expect([(await order(3, next, { repeat: true })).outcome, launched().length]).toEqual(["accepted", 3]);
    },
  );
});

it("terminates no instance that lacks the cluster's tag", async () => {
  const { aws, fleets, provider } = await withPool();
  const tags = { "bellows-format": "1", "bellows-cluster": "theirs", "bellows-pool": "g" };
  fleets.instances.push({ id: "i-1", zone: A, type: "m5.large", state: "running", tags, launchedAt: 0 });
  await provider.removeInstances({ group: "g", mode: "shrink", instances: [{ id: "i-1" }] }, signal);
  expect([aws.count("ec2:TerminateInstances"), fleets.live().length]).toEqual([0, 1]);
});

it.each([
  [{ cluster: undefined }, "pools need cluster"],
  [{ cluster: "prod*" }, "cluster: expected up to 100 letters"],
  [{ pools: [POOL, POOL] }, "the pool g is used twice"],
  [{ pools: [{ ...POOL, instanceTypes: undefined }] }, "pools[0]: give instanceTypes or requirements"],
  [{ pools: [{ ...POOL, subnets: ["sg-1"] }] }, "pools[0].subnets[0]: expected a subnet's id"],
])("refuses bad options by name: %#", (mistake, complaint) => {
  expect(() => awsProvider({ cluster: "test", pools: [POOL], ...mistake })).toThrow(complaint);
});
