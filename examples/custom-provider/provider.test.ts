import { manualClock, providerContract } from "@bellows/core/testing";
import { createSimulation } from "@bellows/simulator";
import { expect, onTestFinished, test } from "vitest";
import { serverApiProvider } from "./provider.ts";
import { LAG_MS, PAGE_SIZE, startServerApi } from "./server-api.ts";

const workers = () => ({
  name: "workers",
  maxSize: 10,
  zones: ["rack-1", "rack-2"],
  revision: "image-1",
  instanceTypes: [
    { name: "small", pricePerHour: 0.1, allocatable: { cpu: 2, memory: "8Gi" } },
    { name: "large", pricePerHour: 0.18, allocatable: { cpu: 4, memory: "16Gi" } },
  ],
});

const checks = providerContract(async () => {
  const [clock, pool] = [manualClock(), workers()];
  const api = await startServerApi("test-token", clock);
  const labels = { "bellows-format": "1", "bellows-cluster": "production", "bellows-pool": "workers" };
  return {
    group: "workers",
    clock,
    pageSize: PAGE_SIZE,
    connect: () => serverApiProvider(api.url, "test-token", [pool], clock),
    settle: () => clock.advance(2 * LAG_MS),
    close: api.close,
    withholdCapacity: (withheld) => Object.assign(api.faults, { available: withheld ? 0 : Infinity }),
    limitCapacity: (available) => Object.assign(api.faults, { available }),
    exhaust: ({ instanceType }) => api.faults.soldOut.add(instanceType),
    loseNextReply: (write) => Object.assign(api.faults, { dropReplyTo: write === "addNodes" ? "POST" : "DELETE" }),
    breakListing: () => Object.assign(api.faults, { down: true }),
    changeTemplate: () => Object.assign(pool, { revision: "image-2" }),
    addParkedInstance: () => api.machines.push({ id: "m-0", name: "spare", status: "in-repair", labels, createdAt: 0 }),
    giveNotice: (id) =>
      Object.assign(
        api.machines.find((each) => each.id === id),
        { endsAt: clock.now() + 120_000 },
      ),
  };
});

test.each(checks)("$name", async (check) => {
  const result = await check.run();
  // Any other skip would be a gap in the harness.
  if (result.outcome === "skipped")
    expect(result.reason).toMatch(/^the (provider has no release|group has no target size)$/);
});

test("grows and shrinks a simulated cluster, and orders nothing twice after a lost reply and a restart", async () => {
  const api = await startServerApi("test-token", { now: () => sim.clock.now() });
  onTestFinished(api.close);
  const containers = [{ name: "main", resources: { requests: { cpu: "4" } } }];
  const spec = {
    replicas: 3,
    selector: { matchLabels: { app: "web" } },
    template: { metadata: { labels: { app: "web" } }, spec: { containers } },
  };
  const sim = createSimulation({
    objects: [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec }],
    provider: (clock) => serverApiProvider(api.url, "test-token", [workers()], clock),
  });
  api.faults.dropReplyTo = "POST";
  await sim.advance("20s");
  expect(api.faults.dropReplyTo).toBe("");
  sim.restart();
  await sim.advance("10m");
  expect([api.machines.map(({ type }) => type), sim.status().pendingPods]).toEqual([["large", "large", "large"], 0]);

  sim.scale("Deployment/web", 1);
  await sim.advance("20m");
  expect([api.machines.filter(({ deletedAt }) => !deletedAt).length, sim.status().nodes]).toEqual([1, 1]);
  await sim.stop();
});
