import type { EvictionResult, PodRef } from "@bellows/core";
import type { World } from "../world.ts";
import { type Budget, isFinished, isReady, keyOf, type Pod, timestamp } from "./objects.ts";
import { selects } from "./selectors.ts";

/** Starts a pod's graceful termination, which its kubelet ends. A second deletion can only shorten the first. */
export function deletePod(world: World, target: Pod, gracePeriodSeconds?: number): void {
  const pod = world.store.current(target);
  if (!pod) return;
  const grace = gracePeriodSeconds ?? pod.spec.terminationGracePeriodSeconds ?? 30;
  if (grace === 0 || !pod.spec.nodeName || isFinished(pod)) {
    world.store.remove(pod);
    return;
  }
  const { deletionTimestamp: deadline, deletionGracePeriodSeconds: earlier = 30 } = pod.metadata;
  if (deadline && grace >= earlier) return;
  const began = deadline ? Date.parse(deadline) - earlier * 1000 : world.now();
  const deletionTimestamp = timestamp(began + grace * 1000);
  world.store.put({ ...pod, metadata: { ...pod.metadata, deletionTimestamp, deletionGracePeriodSeconds: grace } });
}

export const budgetsOf = (world: World, { metadata }: Pod): Budget[] =>
  world.store
    .list("PodDisruptionBudget")
    .filter((budget) => budget.metadata.namespace === metadata.namespace)
    .filter((budget) => selects(budget.spec.selector, metadata.labels));

/** Takes one disruption from the pod's budget if the eviction needs one, or says why it may not go. */
function charge(world: World, pod: Pod): EvictionResult | undefined {
  if (isFinished(pod) || pod.status.phase === "Pending" || pod.metadata.deletionTimestamp) return undefined;
  const [budget, second] = budgetsOf(world, pod);
  if (!budget) return undefined;
  if (second) {
    const names = `${keyOf(budget)} and ${keyOf(second)}`;
    return { outcome: "refused", message: `the pod is under more than one disruption budget: ${names}` };
  }
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status;
  const mayDropUnhealthy =
    budget.spec.unhealthyPodEvictionPolicy === "AlwaysAllow" ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  if (!isReady(pod) && mayDropUnhealthy) return undefined;
  if (disruptionsAllowed <= 0) {
    const health = `needs ${desiredHealthy} healthy pods and has ${currentHealthy}`;
    return { outcome: "blocked", message: `disruption budget ${keyOf(budget)} allows no eviction: it ${health}` };
  }
  const disruptedPods = { ...budget.status.disruptedPods, [pod.metadata.name]: timestamp(world.now()) };
  world.store.put({
    ...budget,
    status: { ...budget.status, disruptionsAllowed: disruptionsAllowed - 1, disruptedPods },
  });
  return undefined;
}

/** The eviction API. Like the real one, it charges the budget before it looks at the uid. */
export function evictPod(world: World, ref: PodRef & { gracePeriodSeconds?: number }): EvictionResult {
  const pod = world.store.get("Pod", `${ref.namespace}/${ref.name}`);
  if (!pod) return { outcome: "gone" };
  const refusal = charge(world, pod);
  if (refusal) return refusal;
  if (pod.metadata.uid !== ref.uid) return { outcome: "gone" };
  deletePod(world, pod, ref.gracePeriodSeconds);
  return { outcome: "evicted" };
}
