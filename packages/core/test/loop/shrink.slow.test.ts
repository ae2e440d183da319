import { simulate } from "@bellows/simulator";
import { expect, it } from "vitest";
import { group, node, pod, times } from "../../../simulator/test/support.ts";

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
