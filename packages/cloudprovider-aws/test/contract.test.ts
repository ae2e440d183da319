import { providerContract } from "@bellows/core/testing";
import { describe, expect, it } from "vitest";
import { DISCOVER, startAws, ZONES } from "../../testbed/src/aws/index.ts";
import { awsProvider } from "../src/index.ts";

const NOTHING_TO_CANCEL = "an order that cannot be filled leaves nothing to cancel";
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
    if (!maySkip.includes(result.reason)) expect(result).toEqual({ outcome: "passed" });
  });
});
