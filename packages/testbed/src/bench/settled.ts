// What a workload costs once the simulator's scheduler has every pod running, beside what the first plan bought.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createSimulation } from "@bellows/simulator";
import { workloads } from "./workloads.ts";

const [name = "cost-services", seed = "1", scale = "1"] = process.argv.slice(2);
const objects: object[] =
  workloads[name]?.(Number(seed), Number(scale)) ??
  JSON.parse(readFileSync(resolve(process.env.INIT_CWD ?? ".", name), "utf8")).items;

const simulation = createSimulation({ objects, seed: Number(seed) });
const bought: number[] = [];
let waiting = Infinity;
simulation.on("planned", ({ plan }) => {
  const cost = plan.scaleUp.reduce((total, { dollarsPerHour }) => total + dollarsPerHour, 0);
  if (cost > 0) bought.push(cost);
  waiting = plan.pending.filter(({ outcome }) => outcome !== "unhelpable" && outcome !== "ignored").length;
});
let seconds = 0;
do {
  await simulation.advance("10s");
  seconds += 10;
} while ((bought.length === 0 || waiting > 0) && seconds < 3600);
const running = simulation.status();
await simulation.advance("60m");
const later = simulation.status();
await simulation.stop();

const dollars = (amount: number) => `$${amount.toFixed(2)}`;
console.log(`orders: ${bought.map(dollars).join(" + ")} an hour`);
console.log(
  `after ${seconds} s: ${dollars(running.dollarsPerHour)} on ${running.nodes} nodes, ${running.pendingPods} pods pending`,
);
console.log(`an hour later: ${dollars(later.dollarsPerHour)} on ${later.nodes} nodes`);
