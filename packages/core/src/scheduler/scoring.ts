import type { Pod } from "../model/pod.ts";
import { CPU, MEMORY, shortColumn } from "../model/resources.ts";
import type { Sandbox } from "./sandbox.ts";
import type { SimulatedNode } from "./simulated-node.ts";

/** kube-scheduler's two resource scores, least allocated and balanced, each from 0 to 1. */
export function schedulerScore({ shape: { need } }: Pod, { free, node: { room } }: SimulatedNode): number {
  const cpu = ((free[CPU] ?? 0) - (need[CPU] ?? 0)) / (room[CPU] || 1);
  const memory = ((free[MEMORY] ?? 0) - (need[MEMORY] ?? 0)) / (room[MEMORY] || 1);
  return (cpu + memory) / 2 + 1 - Math.abs(cpu - memory) / 2;
}

const SOFT_TAINT_WEIGHT = 3;

/** The node that the scheduler would pick, other than the pod's own. It prefers any other to one that is `avoided` by a soft taint. */
export function schedulersPick(
  sandbox: Sandbox,
  pod: Pod,
  simNodes: readonly SimulatedNode[],
  avoided: ReadonlySet<SimulatedNode>,
): SimulatedNode | undefined {
  const filter = sandbox.filter(pod);
  let best: SimulatedNode | undefined;
  let bestScore = -Infinity;
  sandbox.meter.spent += simNodes.length / 4;
  for (const simNode of simNodes) {
    if (shortColumn(filter.need, simNode.free) >= 0 || simNode.node.name === pod.nodeName) continue;
    let score = schedulerScore(pod, simNode);
    if (score > bestScore && avoided.has(simNode)) score -= SOFT_TAINT_WEIGHT;
    if (score <= bestScore || !filter.accepts(simNode)) continue;
    best = simNode;
    bestScore = score;
  }
  return best;
}
