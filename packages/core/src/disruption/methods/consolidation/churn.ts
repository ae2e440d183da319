import type { ClusterView } from "../../../groups/view.ts";
import type { PlannerMemory } from "../../../memory/memory.ts";
import type { Pod } from "../../../model/pod.ts";
import { isWorkload, workloadOf } from "../../../model/pod.ts";
import { digest, sum } from "../../../util/collections.ts";
import type { Immutable } from "../../../util/immutable.ts";
import { copyOf } from "../../../util/immutable.ts";
import type { Round } from "../../method.ts";

// Keeps consolidation from moving the same pods again, and from acting against the way that demand is going.

type Search = NonNullable<PlannerMemory["consolidationSearch"]>;

/** Moves and demand are remembered for this many times `replacement.minNodeAgeMs`. */
const RECALL = 4;
/** A pod that was moved within that time counts as this many. */
const MOVED_AGAIN = 3;
/** Demand that moves by no more than this share stands still. */
const STEADY = 0.005;
/** Creation times are cut to the second, and a controller takes a moment. */
const SLACK_MS = 2000;

/** The workloads that consolidation has moved pods of lately, with the drains under way noted. */
export function movesIn({ view, commands }: Round): PlannerMemory["moved"] {
  const { time, memory, settings, state } = view;
  const moved = copyOf<PlannerMemory["moved"]>(memory.moved).filter(
    ({ until }) => !time.hasReached(until + RECALL * settings.replacement.minNodeAgeMs),
  );
  for (const { id, reason, nodes, stepAt, evictedAt } of commands.drains()) {
    if (reason !== "consolidation") continue;
    const known = moved.find((each) => each.id === id);
    const workloads = () => [
      ...new Set(nodes.flatMap(({ name }) => state.load(name).pods.filter(isWorkload)).map(keyOf)),
    ];
    if (known) known.until = evictedAt ?? known.until;
    else moved.push({ id, from: stepAt, until: stepAt, workloads: workloads().sort() });
  }
  return moved;
}

const keyOf = (pod: Pod) => digest(workloadOf(pod) ?? pod.key);

/** What evicting the pods weighs. It is `Infinity` if one was moved less than `replacement.minNodeAgeMs` ago. */
export function disruptionOf({ now, memory, settings }: ClusterView, pods: readonly Pod[]): number {
  return sum(pods, (pod) => {
    const isSuccessor = ({ from, until, workloads }: Immutable<PlannerMemory["moved"][number]>) =>
      pod.createdAt >= from - SLACK_MS && pod.createdAt <= until + SLACK_MS && workloads.includes(keyOf(pod));
    if (!memory.moved.some(isSuccessor)) return 1;
    return now - pod.createdAt < settings.replacement.minNodeAgeMs ? Infinity : MOVED_AGAIN;
  });
}

/** The samples of demand to keep, oldest first. `least` is the demand now, as the least that it could cost. */
export function sampled({ now, memory, settings }: ClusterView, least: number): NonNullable<Search["demand"]> {
  const { minNodeAgeMs } = settings.replacement;
  const samples = (memory.consolidationSearch?.demand ?? []).filter(
    ({ at }) => now - at <= (RECALL + 1) * minNodeAgeMs,
  );
  return now - (samples.at(-1)?.at ?? -Infinity) >= minNodeAgeMs / 2 ? [...samples, { at: now, least }] : samples;
}

/**
 * How far demand is expected to move within `replacement.minNodeAgeMs`, in dollars an hour. Only a move in both halves
 * of the time that is remembered counts, so that one step is not taken for a trend.
 */
export function trendOf({ now, settings }: ClusterView, samples: NonNullable<Search["demand"]>, least: number): number {
  const [oldest, middle] = [samples[0], samples[samples.length >> 1]];
  if (!oldest || !middle || middle.at <= oldest.at || now <= middle.at) return 0;
  const [earlier, later] = [
    (middle.least - oldest.least) / (middle.at - oldest.at),
    (least - middle.least) / (now - middle.at),
  ];
  if (Math.sign(earlier) !== Math.sign(later)) return 0;
  return Math.sign(later) * Math.min(Math.abs(earlier), Math.abs(later)) * settings.replacement.minNodeAgeMs;
}

/** Whether demand has stood still for twice `replacement.minNodeAgeMs`, so that waiting will mend nothing. */
export function isSteady(
  { now, settings }: ClusterView,
  samples: NonNullable<Search["demand"]>,
  least: number,
): boolean {
  const from = samples.findLastIndex(({ at }) => now - at >= 2 * settings.replacement.minNodeAgeMs);
  return from >= 0 && samples.slice(from).every((sample) => Math.abs(sample.least - least) <= STEADY * least);
}
