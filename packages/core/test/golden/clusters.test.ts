// After a change of behaviour that is meant: npx vitest run packages/core/test/golden --update, and read the diff.
import { createSimulation } from "@bellows/simulator";
import { expect, test } from "vitest";
import { CLUSTERS } from "./clusters.ts";
import { transcript } from "./transcript.ts";

async function run({ objects, minutes = 3, play, ...config }) {
  const sim = createSimulation({ objects: objects.flat(Infinity), ...config });
  const end = sim.clock.now() + minutes * 60_000;
  const { lines, follow } = transcript();
  follow(sim, sim.clock);
  await play?.(sim);
  await sim.advance(end - sim.clock.now());
  await sim.stop();
  for (const { metadata, spec } of sim.nodes()) {
    const pods = sim.pods().filter((pod) => pod.spec.nodeName === metadata.name);
    const taints = (spec.taints ?? []).map(({ key, effect }) => `${key}:${effect}`);
    lines.push(["end", `${metadata.name}:`, ...pods.map((pod) => pod.metadata.labels.app).sort(), ...taints].join(" "));
  }
  return [...lines, `totals ${JSON.stringify(sim.status())}`];
}

test.each(Object.keys(CLUSTERS))("the plans and events of %s are as recorded", async (topic) => {
  const sections = [];
  for (const [name, cluster] of Object.entries(CLUSTERS[topic]))
    sections.push([`# ${name}`, ...(await run(cluster)), ""].join("\n"));
  await expect(sections.join("\n")).toMatchFileSnapshot(`files/${topic}.txt`);
});
