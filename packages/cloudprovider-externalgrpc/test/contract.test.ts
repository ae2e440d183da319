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

describe.each([
  { form: "1.31", placeholders: true },
  { form: "1.35", placeholders: false },
])("form $form, placeholders $placeholders", (options) => {
  test.each(providerContract(() => harness(options)))("$name", async ({ name, run }) => {
    const skipped = { outcome: "skipped", reason: "the provider has no release" };
    expect(await run()).toEqual(name.startsWith("releases") ? skipped : { outcome: "passed" });
  });
});
