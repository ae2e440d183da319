import { manualClock, providerContract } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import { DISCOVER, startAws, ZONES } from "../../testbed/src/aws/index.ts";
import { awsProvider } from "../src/index.ts";

const NOTHING_TO_CANCEL = "an order that cannot be filled leaves nothing to cancel";
/** Notices come through SQS, which the tests on moto cover. */
const NO_NOTICES = "the harness has no giveNotice";
/** A group's instances come with it, in no pages of their own. */
const NOT_FOR_GROUPS = [NO_NOTICES, "the group is no pool", "the harness has no pageSize"];
const otherWay = { launchRaisesDesired: false, launchHeedsMaximum: false, repeatDecrements: false, tieBreak: "last" };

describe.each([
  ["one zone", { zones: [ZONES[0]] }, {}, []],
  ["LaunchInstances", { zones: ZONES }, {}, [NOTHING_TO_CANCEL]],
  ["LaunchInstances, with AWS the other way", { zones: ZONES }, otherWay, [NOTHING_TO_CANCEL]],
])("the provider contract: %s", (_, spec, behaviour, maySkip) => {
  const checks = providerContract(async () => {
    const aws = await startAws(behaviour);
    const group = aws.addGroup("g", { ...spec, size: 1 });
    aws.addGroup("other", { size: 1 });
    return {
      group: "g",
      connect: () => awsProvider({ discover: DISCOVER, clients: aws.clients() }),
      settle: () => aws.settle(),
      withholdCapacity(withheld) {
        group.shortage = withheld ? {} : undefined;
      },
      limitCapacity(after) {
        group.shortage = { after };
      },
      loseNextReply(write) {
        if (write === "removeInstances")
          return aws.fail("autoscaling:TerminateInstanceInAutoScalingGroup", "lose-reply");
        aws.fail("autoscaling:LaunchInstances", "lose-reply", 3);
        aws.fail("autoscaling:SetDesiredCapacity", "lose-reply");
      },
      breakListing: () => aws.deny("autoscaling:DescribeAutoScalingGroups"),
      setMinSize(size) {
        group.min = size;
      },
      changeTemplate: () => aws.templates.get("g").push({ instanceType: "m5.xlarge" }),
      addParkedInstance: () => aws.addInstance(group, "Standby"),
      async close() {
        await aws.stop();
        expect(aws.scaledIn).toEqual([]);
      },
    };
  });
  it.each(checks.map(({ name, run }) => [name, run]))("%s", async (_, run) => {
    const result = await run();
    if (![...maySkip, ...NOT_FOR_GROUPS].includes(result.reason)) expect(result).toEqual({ outcome: "passed" });
  });
});

describe.each([true, false])(
  "the provider contract: a pool whose listing lags, with tokens kept: %s",
  (keepsTokens) => {
    const checks = providerContract(async () => {
      const clock = manualClock();
      const aws = await startAws({ clock });
      const { fleets } = aws;
      Object.assign(fleets, { lagMs: 90_000, pageSize: 3, keepsTokens });
      aws.templates.set("nodes", [{ imageId: "ami-linux" }]);
      const pool = {
        name: "p",
        launchTemplate: "nodes",
        version: "$Latest",
        subnets: [...fleets.subnets.keys()],
        maxSize: 10,
      };
      const pools = [{ ...pool, instanceTypes: ["m5.large", "c5.xlarge"], capacityTypes: ["spot", "on-demand"] }];
      return {
        group: "p",
        clock,
        pageSize: fleets.pageSize,
        connect: () => awsProvider({ cluster: "test", pools, clients: aws.clients(), clock }),
        settle: () => clock.advance(180_000).then(() => aws.settle()),
        withholdCapacity: (withheld) => Object.assign(fleets, { shortages: withheld ? [{}] : [] }),
        limitCapacity: (after) => fleets.shortages.push({ after }),
        exhaust: ({ instanceType, capacityType }) =>
          fleets.shortages.push({ type: instanceType, spot: capacityType === "spot" }),
        loseNextReply: (write) =>
          aws.fail(write === "addNodes" ? "ec2:CreateFleet" : "ec2:TerminateInstances", "lose-reply"),
        breakListing: () => aws.deny("ec2:DescribeInstances"),
        changeTemplate: () => aws.templates.get("nodes").push({ imageId: "ami-large" }),
        addParkedInstance() {
          const tags = { "bellows-format": "1", "bellows-cluster": "test", "bellows-pool": "p" };
          fleets.instances.push({ id: "i-0", zone: ZONES[0], type: "m5.large", state: "stopped", tags, launchedAt: 0 });
        },
        close: () => aws.stop(),
      };
    });
    it.each(checks.map(({ name, run }) => [name, run]))("%s", async (_, run) => {
      const result = await run();
      if (![NO_NOTICES, "the group has no target size"].includes(result.reason))
        expect(result).toEqual({ outcome: "passed" });
    });
  },
);
