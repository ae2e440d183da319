import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { createSimulation } from "../src/index.ts";
import { budget, deployment, group, workload } from "./support.ts";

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
      const batch = deployment(`batch-${wave}`, 8, { memory: `${900 + wave}Mi` });
      sim.apply(batch, deployment("web", 2 + (wave % 4)));
      await sim.advance("40s");
      sim.delete(batch);
      await sim.advance("80s");
    }
    collect();
    // Compiled code comes and goes with the optimiser, whatever the program keeps.
    const data = getHeapSpaceStatistics().filter(({ space_name }) => !space_name.startsWith("code"));
    return data.reduce((sum, { space_used_size }) => sum + space_used_size, 0);
  }
  const warm = await heapAfter(4000);
  const grown = (await heapAfter(10_000)) - warm;
  expect(sim.status().nodesRemoved).toBeGreaterThan(100);
  expect(grown).toBeLessThan(2 ** 20);
  await sim.stop();
});
