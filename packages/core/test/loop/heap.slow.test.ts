import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createSimulation } from "@bellows/simulator";
import { expect, test } from "vitest";
import { budget, deployment, pool } from "./support.ts";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

/** Weak references are cleared between turns of the event loop, so it takes a few rounds. */
async function heapBytes() {
  for (let round = 0; round < 3; round++) {
    collect();
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  return process.memoryUsage().heapUsed;
}

test("the heap is flat over 10,000 passes with churn", { timeout: 600_000 }, async () => {
  const sim = createSimulation({
    groups: [pool("main", { bootMs: 2000, maxSize: 3 })],
    cloud: { historyLimit: 10, faults: { lostReplies: 0.1, throws: 0.01 } },
    nodeGraceMs: 1000,
    options: {
      scanIntervalMs: 1000,
      scaleUp: { initialBackoffMs: 5000, maxBackoffMs: 5000 },
      scaleDown: { unneededMs: 2000, delayAfterAddMs: 0 },
      drain: { settleMs: 1000 },
    },
  });
  let [passes, rounds] = [0, 0];
  sim.on("passFinished", () => passes++);
  // Every round has names, labels and pod shapes that no other had. Their bulk makes any that is kept show.
  async function churnUntil(total) {
    for (; passes < total; rounds++) {
      const name = `app${rounds}`;
      const tolerations = [{ key: "example.com/bulk", value: name.padEnd(40_000, "x") }];
      const spec = { cpu: `${1500 + rounds}m`, tolerations, terminationGracePeriodSeconds: 1 };
      const objects = [deployment(name, 3, spec), budget(name, name, { maxUnavailable: 1 })];
      sim.apply(...objects);
      await sim.advance("10s");
      for (const object of objects) sim.delete(object);
      await sim.advance("35s");
      // What is held weakly is only let go after a collection, which a small heap seldom needs.
      if (total - passes < 500) collect();
    }
    return heapBytes();
  }
  const warm = await churnUntil(3000);
  // A leak only grows, so the least of a few readings shows it, and the noise of one does not.
  const late = Math.min(await churnUntil(10_000), await churnUntil(10_500), await churnUntil(11_000));
  await sim.stop();
  expect(sim.status().nodesRemoved).toBeGreaterThan(400);
  // One string kept from each round would come to 6 MiB. Compiled code comes and goes by up to 1.
  expect((late - warm) / 2 ** 20).toBeLessThan(2);
});
