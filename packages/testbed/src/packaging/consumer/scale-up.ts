// A user's first program. The install check compiles and runs it outside the checkout.
import assert from "node:assert/strict";
import { clusterApiProvider } from "@bellows/cloudprovider-clusterapi";
import { externalGrpcProvider } from "@bellows/cloudprovider-externalgrpc";
import { BellowsError, createAutoscaler } from "@bellows/core";
import { nodeGroup, pod } from "@bellows/core/testing";
import { createSimulation } from "@bellows/simulator";

const objects = ["a", "b", "c"].map((name) => pod(name, { requests: { cpu: "3" } }));
const sim = createSimulation({ objects, groups: [nodeGroup("general")], autoscale: false });
const autoscaler = createAutoscaler({ cluster: sim.cluster, provider: sim.cloud, clock: sim.clock });

await sim.advance("10s");
const { scaleUp } = await autoscaler.runOnce();
await sim.advance("5m");
const running = sim.pods().filter(({ status }) => status.phase === "Running");
console.log(`ordered ${scaleUp.reduce((total, { count }) => total + count, 0)}, running ${running.length}`);

// All packages share one copy of core.
assert.throws(() => externalGrpcProvider({ address: "" }), BellowsError);
assert.throws(
  () => clusterApiProvider({ getCurrentCluster: () => null, async applyToHTTPSOptions() {} }),
  BellowsError,
);
// @ts-expect-error: the types are there, and know the options.
assert.throws(() => autoscaler.setOptions({ scanInterval: 1 }), BellowsError);
