import fc from "fast-check";
import { expect, it } from "vitest";
import { deployment, live, times } from "../../../simulator/test/support.ts";
import { fleet, followersOf, near, simulation } from "./families.ts";

const LARGEST = 8000;
const family = fc.record({
  anchor: fc.constantFrom(100, 500, 1500),
  replicas: fc.constantFrom(1, 1, 1, 2),
  follower: fc.constantFrom(250, 500, 1000, 2000),
  followers: fc.integer({ min: 1, max: 6 }),
  leaves: fc.integer({ min: 0, max: 2 }),
});
const world = fc.record({
  families: fc.array(family, { minLength: 1, maxLength: 4 }),
  ring: fc.constantFrom(0, 0, 3, 6),
  web: fc.integer({ min: 0, max: 8 }),
  seed: fc.nat(1000),
});

/** Whether the family fits the largest node even if one anchor takes every follower. */
const fits = ({ anchor, follower, followers, leaves }) => anchor + follower * followers + 250 * leaves <= LARGEST;

it("tied workloads come to rest, with every family that a node can hold running together", async () => {
  let moves = 0;
  const property = fc.asyncProperty(world, async ({ families, ring, web, seed }) => {
    const anchors = families.map(({ anchor, replicas }, i) => deployment(`f${i}`, replicas, { cpu: `${anchor}m` }));
    const fleets = [fleet("small", ["home"]), fleet("large", [], { cpu: "8", memory: "32Gi" })];
    const options = { scanIntervalMs: 90_000, scaleDown: { unneededMs: 120_000, delayAfterAddMs: 120_000 } };
    const { sim, seen, taints, nodesOf } = simulation([fleets, anchors, deployment("web", web, { cpu: "700m" })], {
      seed,
      options,
    });
    await sim.advance("2m");
    sim.apply(deployment("ring", ring, { affinity: near("ring") }));
    for (const [i, { follower, followers, leaves }] of families.entries())
      sim.apply(
        followersOf(`f${i}`, followers, { cpu: `${follower}m` }),
        followersOf(`f${i}-near`, leaves, { cpu: "250m" }),
      );
    await sim.advance("30m");
    const settled = sim.status();
    await sim.advance("12m");

    expect(sim.status()).toEqual(settled);
    expect([taints(), sim.stranded().filter(({ excuse }) => !excuse)]).toEqual([[], []]);
    expect(nodesOf("ring", "web")).not.toContain(undefined);
    expect(nodesOf("ring").length).toBeLessThan(2);
    for (const [i, each] of families.entries()) {
      const chain = times(3, (depth) => `f${i}${"-near".repeat(depth)}`);
      if (fits(each)) expect(nodesOf(...chain)).not.toContain(undefined);
      for (const [anchor, follower] of [chain.slice(0, 2), chain.slice(1)])
        for (const { spec } of live(sim, follower)) if (spec.nodeName) expect(nodesOf(anchor)).toContain(spec.nodeName);
    }
    moves += seen.relocationStarted.length;
  });
  await fc.assert(property, { seed: 6, numRuns: Number(process.env.BELLOWS_PROPERTY_RUNS ?? 6), endOnFailure: true });
  expect(moves).toBeGreaterThan(3);
});
