import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { ZONES } from "../../testbed/src/aws/index.ts";
import { setUp, signal } from "./setup.ts";

const poolNamed = (name) => ({
  name,
  launchTemplate: "nodes",
  subnets: ["subnet-b"],
  maxSize: 5,
  instanceTypes: ["m5.large"],
});
const POOLS = { cluster: "test", pools: [poolNamed("p"), poolNamed("q")] };
const ONLY_POOLS = { ...POOLS, discover: [] };

async function account(options) {
  const bed = await setUp({}, options);
  bed.aws.templates.set("nodes", [{ imageId: "ami-linux" }]);
  bed.aws.addGroup("g", { zones: ZONES, size: 1 });
  const check = async () => bed.provider.checkPermissions(await bed.list(), signal);
  return { ...bed, check };
}
const inState = (permissions, wanted) =>
  permissions.filter(({ state }) => state === wanted).map(({ name, importance }) => `${name} ${importance}`);

it("says that no write to an Auto Scaling group can be checked, and tries none", async () => {
  const { aws, check } = await account();
  aws.deny("autoscaling:SetDesiredCapacity");
  const permissions = await check();
  const policy = JSON.parse(readFileSync(new URL("../../../examples/eks/iam-policy.json", import.meta.url), "utf8"));
  const writes = policy.Statement.flatMap(({ Action }) => Action).filter((name) =>
    /^autoscaling:(?!Describe)/.test(name),
  );
  expect(permissions.flatMap(({ name, state }) => (state === "unknown" ? name : [])).sort()).toEqual(writes.sort());
  expect(inState(permissions, "missing")).toEqual([]);
  expect([...aws.requests.filter((action) => !/:(Describe|Get)/.test(action)), ...aws.dryRuns]).toEqual([]);
});

it("names the reads that the listing was refused, with what is lost", async () => {
  const { aws, check } = await account();
  aws.deny("ec2:DescribeInstanceTypes");
  const missing = (await check()).filter(({ state }) => state === "missing");
  expect(missing).toContainEqual(
    expect.objectContaining({
      name: "ec2:DescribeInstanceTypes",
      importance: "optional",
      neededFor: expect.stringContaining("a new node's size"),
    }),
  );
});

it("tries each pool's launch as a dry run with an order's tags, and launches nothing", async () => {
  const { aws, check } = await account(ONLY_POOLS);
  const permissions = await check();
  expect(inState(permissions, "unknown")).toEqual(["ec2:TerminateInstances needed"]);
  expect(inState(permissions, "missing")).toEqual([]);
  expect(
    aws.dryRuns
      .map((query) => query.text("Action"))
      .sort()
      .join(),
  ).toBe("CreateFleet,CreateFleet,RunInstances,RunInstances");
  for (const query of aws.dryRuns) expect(String(query)).toMatch(/subnet-b.*bellows-cluster|bellows-cluster.*subnet-b/);
  expect(aws.fleets.instances).toEqual([]);
});

it.each([
  ["ec2:CreateFleet", ONLY_POOLS, "ec2:CreateFleet essential"],
  ["ec2:CreateFleet", POOLS, "ec2:CreateFleet needed"],
  ["iam:PassRole", ONLY_POOLS, "ec2:RunInstances needed"],
])("finds that %s is missing, which is essential only if no group is left", async (action, options, finding) => {
  const { aws, check } = await account(options);
  aws.deny(action);
  aws.refusalEnding = ". Encoded authorization failure message: AbCd";
  const missing = (await check()).filter(({ state }) => state === "missing");
  expect(inState(missing, "missing")).toEqual([finding, finding]);
  expect(missing[0]).toMatchObject({
    neededFor: "ordering nodes of the pool p",
    remedy: expect.stringContaining(action),
    detail: `UnauthorizedOperation: You are not authorized to perform: ${action}`,
  });
});

it("fails on prices that were asked for and are refused", async () => {
  const { aws, check } = await account(ONLY_POOLS);
  aws.deny("pricing:GetProducts");
  expect(inState(await check(), "missing")).toEqual(["pricing:GetProducts needed"]);
});

it("takes neither an outage nor an organisation's policy on instances for a missing permission", async () => {
  const { aws, check } = await account({ ...ONLY_POOLS, pools: [poolNamed("p")] });
  aws.deny("ec2:RunInstances");
  aws.refusalEnding = " with an explicit deny in a service control policy";
  expect(inState(await check(), "unknown")).toContain("ec2:RunInstances needed");
  aws.fail("dry-run", "error", 100);
  const permissions = await check();
  expect(inState(permissions, "unknown")).toContain("ec2:CreateFleet needed");
  expect(inState(permissions, "missing")).toEqual([]);
});

it("tries a termination only on an instance that is ending anyway", async () => {
  const { aws, check, add, provider } = await account(ONLY_POOLS);
  const choices = [{ instanceType: "m5.large", capacityType: "on-demand" }];
  const { instanceIds } = await add(undefined, 2, { group: "p", zone: ZONES[1], choices });
  const tried = () => aws.dryRuns.flatMap((query) => query.list("InstanceId"));
  await check();
  expect(tried()).toEqual([]);
  await provider.removeInstances({ group: "p", mode: "shrink", instances: [{ id: instanceIds[1] }] }, signal);
  aws.deny("ec2:TerminateInstances");
  expect(inState(await check(), "missing")).toEqual(["ec2:TerminateInstances needed"]);
  expect(tried()).toEqual([instanceIds[1]]);
});

it("leaves the interruption queue alone", async () => {
  const { check } = await account({ interruptionQueue: "http://127.0.0.1:1/queue" });
  expect(inState(await check(), "unknown")).toContain("sqs:ReceiveMessage needed");
});
