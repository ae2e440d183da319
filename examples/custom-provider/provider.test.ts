import { providerContract } from "@bellows/core/testing";
import { expect, onTestFinished, test } from "vitest";
import { startMachineApi } from "./machine-api.ts";
import { machineApiProvider } from "./provider.ts";

const checks = providerContract(async () => {
  const api = await startMachineApi("test-token");
  return {
    group: "workers",
    connect: () => machineApiProvider(api.url, "test-token"),
    settle() {
      api.tick();
      api.tick();
    },
    close: api.close,
    withholdCapacity: (stalled) => Object.assign(api.faults, { stalled }),
    loseNextReply: () => Object.assign(api.faults, { dropNextReply: true }),
    breakListing: () => Object.assign(api.faults, { down: true }),
    setMinSize: (min) => Object.assign(api.pool, { min }),
    changeTemplate: () => Object.assign(api.pool, { image: "worker-2" }),
    addParkedInstance: () =>
      api.pool.machines.push({ id: "m-0", hostname: "spare", rack: "rack-1", status: "in-repair" }),
  };
});

test.each(checks)("$name", async (check) => {
  const result = await check.run();
  // This provider leaves no marks in the cloud. Any other skip would be a gap in the harness.
  if (result.outcome === "skipped") expect(result.reason).toBe("the provider has no release");
});

test("reports a full rack as a lack of capacity, so that Bellows tries another", async () => {
  const api = await startMachineApi("test-token");
  onTestFinished(api.close);
  api.faults.soldOut = true;
  const order = { key: "k", group: "workers", zone: "rack-2", count: 1, expectedSize: 0 };
  const answer = await machineApiProvider(api.url, "test-token").addNodes(order, new AbortController().signal);
  expect(answer).toEqual({ outcome: "refused", kind: "capacity", message: "rack-2 is full" });
});
