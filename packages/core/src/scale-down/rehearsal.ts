// Room that exists is not room that the scheduler will find: it spreads pods, and may leave a large one no gap.
import type { Sandbox } from "../cluster/sandbox.ts";
import type { Slot } from "../cluster/slot.ts";
import { isWorkload, type Pod } from "../model/pod.ts";
import { CPU, MEMORY, shortColumn } from "../model/resources.ts";
import { isTiedToHost } from "../scale-up/kinds.ts";
import { inEvictionOrder } from "./evictions.ts";
import { closeSlot } from "./usage-tracker.ts";

/** kube-scheduler's two resource scores, least allocated and balanced, each from 0 to 1. */
export function schedulerScore({ shape: { need } }: Pod, { free, node: { room } }: Slot): number {
  const cpu = ((free[CPU] ?? 0) - (need[CPU] ?? 0)) / (room[CPU] || 1);
  const memory = ((free[MEMORY] ?? 0) - (need[MEMORY] ?? 0)) / (room[MEMORY] || 1);
  return (cpu + memory) / 2 + 1 - Math.abs(cpu - memory) / 2;
}

/** The node that the scheduler would pick. It prefers any other to one that is `avoided` by a soft taint. */
export function schedulersPick(
  sandbox: Sandbox,
  pod: Pod,
  slots: readonly Slot[],
  avoided: ReadonlySet<Slot>,
): Slot | undefined {
  const filter = sandbox.filter(pod);
  let best: Slot | undefined;
  let bestScore = -Infinity;
  sandbox.meter.spent += slots.length / 4;
  for (const slot of slots) {
    if (shortColumn(filter.need, slot.free) >= 0) continue;
    let score = schedulerScore(pod, slot);
    if (score > bestScore && avoided.has(slot)) score -= 3;
    if (score <= bestScore || !filter.accepts(slot)) continue;
    best = slot;
    bestScore = score;
  }
  return best;
}

const isAlone = ({ topology }: Sandbox, { shape }: Pod, leaving: Slot): boolean =>
  isTiedToHost(shape) && [...topology.tally(shape.affinity, true).bySlot.keys()].every((slot) => slot === leaving);

/** Plays the node's drain as the scheduler would, in the sandbox. Returns the pods that would be left pending. */
export function rehearse(
  sandbox: Sandbox,
  slot: Slot,
  destinations: readonly Slot[],
  avoided: ReadonlySet<Slot>,
  cutoff: number,
): Pod[] {
  const pods = inEvictionOrder(
    slot.load.pods.filter((pod) => isWorkload(pod) && pod.shape.priority >= cutoff && !slot.removed?.has(pod)),
  );
  closeSlot(sandbox, slot);
  for (const pod of pods) sandbox.remove(pod, slot);
  const stranded = (pod: Pod) => {
    // The first of a set that is tied to itself may go anywhere, but not while its old peers are terminating.
    if (isAlone(sandbox, pod, slot)) return true;
    const pick = schedulersPick(sandbox, pod, destinations, avoided);
    if (pick) sandbox.add(pod, pick);
    return !pick;
  };
  return pods.filter(stranded).filter(stranded);
}
