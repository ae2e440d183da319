import { conditionOf, isReady, type Pod } from "../api/objects.ts";

const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

/** The controller compares ages by their power of two, in nanoseconds, so that pods of about one age are equals. */
const roughAge = (time: string | undefined, now: number) =>
  Math.floor(Math.log2(Math.max(1, (now - Date.parse(time ?? "")) * 1e6 || 0)));

/**
 * The pods in the order in which a ReplicaSet deletes them: those without a node, pending, unready, of the lowest
 * deletion cost, sharing a node with the most of their kind, ready for the least time, and newest.
 */
export function inDeletionOrder(pods: readonly Pod[], now: number): Pod[] {
  const crowd = new Map<string | undefined, number>();
  for (const { spec } of pods) crowd.set(spec.nodeName, (crowd.get(spec.nodeName) ?? 0) + 1);
  const keysOf = (pod: Pod) => [
    pod.spec.nodeName ? 1 : 0,
    pod.status.phase === "Running" ? 1 : 0,
    isReady(pod) ? 1 : 0,
    Number(pod.metadata.annotations?.[DELETION_COST]) || 0,
    -(crowd.get(pod.spec.nodeName) ?? 0),
    isReady(pod) ? roughAge(conditionOf(pod, "Ready")?.lastTransitionTime, now) : 0,
    roughAge(pod.metadata.creationTimestamp, now),
  ];
  // Among equals it goes by uid, which is as good as chance. Here the last one made goes first.
  const ranked = pods.toReversed().map((pod) => ({ pod, keys: keysOf(pod) }));
  ranked.sort((a, b) => a.keys.map((key, at) => key - (b.keys[at] ?? 0)).find(Boolean) ?? 0);
  return ranked.map(({ pod }) => pod);
}
