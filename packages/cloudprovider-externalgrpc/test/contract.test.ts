import { providerContract } from "@bellows/core/testing";
import { describe, expect, test } from "vitest";
import { failure, startServer, throws } from "./server.ts";

async function harness(options) {
  const { cloud, clock, override, connect, close } = await startServer(options);
  let lift;
  return {
    ...{ group: "workers", clock, connect, close },
    settle: () => clock.advance(180_000),
    withholdCapacity(withheld) {
      if (withheld) lift = cloud.stockout({ group: "workers", report: "later" });
      else lift();
    },
    limitCapacity: (available) => cloud.stockout({ group: "workers", available, report: "later" }),
    loseNextReply(write) {
      const name = write === "addNodes" ? "NodeGroupIncreaseSize" : "NodeGroupDeleteNodes";
      override[name] = async (_, usual) => {
        delete override[name];
        await usual();
        throw failure("UNAVAILABLE", "connection reset");
      };
    },
    breakListing: () => Object.assign(override, { NodeGroupNodes: throws("UNKNOWN", "throttled") }),
    setMinSize: (minSize) => cloud.updateGroup("workers", { minSize }),
    changeTemplate: () => cloud.updateGroup("workers", { template: { allocatable: { cpu: "8" } } }),
    addParkedInstance: () => cloud.adopt("workers", [{ id: "odd", state: "parked" }]),
  };
}

const NOT_IN_THE_PROTOCOL = [
  "the provider has no release",
  "the group is no pool",
  "the harness has no pageSize",
  "the harness has no giveNotice",
];

describe.each([
  { form: "1.31", placeholders: true },
  { form: "1.35", placeholders: false },
])("form $form, placeholders $placeholders", (options) => {
  test.each(providerContract(() => harness(options)))("$name", async ({ run }) => {
    const result = await run();
    if (!NOT_IN_THE_PROTOCOL.includes(result.reason)) expect(result).toEqual({ outcome: "passed" });
  });
});
