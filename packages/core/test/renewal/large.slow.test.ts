import { expect, test } from "vitest";
import { budget, DRIFT, deployment, fleet, MINUTE, revisions, SLOW, until } from "./support.ts";

const service = (name, replicas, cpu) => [
  deployment(name, replicas, { cpu, ...SLOW }),
  budget(name, name, { maxUnavailable: "10%" }),
];

test.each([
  ["one size", service("web", 1200, "1")],
  [
    "four sizes",
    [
      ...service("large", 300, "2"),
      ...service("medium", 300, "1"),
      ...service("small", 300, "750m"),
      ...service("tiny", 300, "250m"),
    ],
  ],
])(
  "300 full nodes with pods of %s roll in under two hours at a tenth at once, and no pod is evicted twice",
  async (_, objects) => {
    const options = { ...DRIFT, disruption: { budgets: [{ nodes: "10%" }] } };
    const config = { group: { maxSize: 400, zones: ["a", "b", "c"] }, cloud: { bootMs: 3 * MINUTE } };
    const { sim, seen, worst, revise } = await fleet(300, [], options, config);
    // The largest first, so that every node is full.
    for (const object of objects) {
      sim.apply(object);
      await sim.advance("1s");
    }
    await sim.advance("2m");
    const original = new Set(sim.pods().map(({ metadata }) => metadata.uid));
    revise();
    await until(sim, () => sim.status().nodesRemoved >= 300, 120);
    expect(new Set(revisions(sim))).toEqual(new Set(["new"]));
    expect(seen.podEvicted.filter(({ pod }) => !original.has(pod.uid))).toEqual([]);
    expect([seen.podEvicted.length, sim.status().outages]).toEqual([1200, 0]);
    expect(worst.draining).toBeLessThanOrEqual(30);
  },
);
