import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { createSimulation, simulate } from "../src/index.ts";
import { budget, deployment, group, node, pod, times, workload } from "./support.ts";

it("takes the 300 light nodes out of 1,000 in 20 minutes, and adds none", async () => {
  const zones = ["a", "b", "c"];
  const size = { cpu: "16", memory: "64Gi" };
  let serial = 0;
  const fleet = times(1000, (i) => [
    node(`node-${i}`, { ...size, zone: zones[i % 3], group: zones[i % 3] }),
    ...times(i % 10 < 3 ? 10 : 22, () => {
      const app = `app-${serial % 499}`;
      return pod(`pod-${serial++}`, { app, owner: `ReplicaSet/${app}`, on: `node-${i}`, cpu: "500m" });
    }),
  ]);
  const objects = [...zones.map((zone) => group(zone, { ...size, zones: [zone] })), ...fleet.flat()];
  const { final, totals } = await simulate({ objects, durationMs: 20 * 60_000 });
  expect(final).toMatchObject({ nodes: 700, pendingPods: 0 });
  expect(totals).toMatchObject({ nodesAdded: 0, nodesRemoved: 300, evictions: 3000, podsHarmed: 0, timerResets: 0 });
});

it("keeps a flat heap over 10,000 passes with churn", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const sim = createSimulation({
    objects: [
      group("g", { zones: ["a", "b"] }),
      workload("DaemonSet", "agent", {}, { cpu: "0" }),
      budget("b", "web", { maxUnavailable: 1 }),
    ],
    cloud: { bootMs: 3000, historyLimit: 10 },
    options: { scanIntervalMs: 2000, scaleDown: { unneededMs: 10_000, delayAfterAddMs: 0 } },
  });
  let passes = 0;
  sim.on("passFinished", () => passes++);
  let wave = 0;
  async function heapAfter(target) {
    for (; passes < target; wave++) {
      // Each wave has names, labels and sizes that no other has.
      const batch = deployment(`batch-${wave}`, 8, { cpu: `${900 + wave}m` });
      sim.apply(batch, deployment("web", 2 + (wave % 4)));
      await sim.advance("40s");
      sim.delete(batch);
      await sim.advance("80s");
    }
    collect();
    return process.memoryUsage().heapUsed;
  }
  const warm = await heapAfter(4000);
  const grown = (await heapAfter(10_000)) - warm;
  expect(sim.status().nodesRemoved).toBeGreaterThan(100);
  expect(grown).toBeLessThan(2 ** 20);
  await sim.stop();
});
