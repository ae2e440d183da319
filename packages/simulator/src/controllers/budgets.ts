import { isDeepStrictEqual } from "node:util";
import { isController } from "../api/admission.ts";
import { budgetsOf } from "../api/eviction.ts";
import { type Budget, countOf, isReady, keyOf, type Pod } from "../api/objects.ts";
import type { World } from "../world.ts";
import { type Workloads, workloadKey } from "./workloads.ts";

/** A pod that was charged to a budget but never deleted counts as healthy again after this long. */
const DISRUPTION_EXPIRY_MS = 120_000;

/** Keeps the status of every disruption budget. Returns a function that has every budget looked at again. */
export function runBudgets(world: World, workloads: Workloads): () => void {
  const { store } = world;

  /** The pods' controllers' replicas in all, or `undefined` if one has no scale, as Jobs and DaemonSets do not. */
  function expectedOf(pods: Pod[]): number | undefined {
    let total = 0;
    for (const key of new Set(pods.map(workloadKey))) {
      const scale = key === undefined ? 0 : workloads.scaleOf(key);
      if (scale === undefined) return undefined;
      total += scale;
    }
    return total;
  }

  function statusOf({ metadata, spec, status }: Budget): Budget["status"] {
    const pods = store.podsMatching(spec.selector).filter((pod) => pod.metadata.namespace === metadata.namespace);
    const { minAvailable, maxUnavailable } = spec;
    const byScale = maxUnavailable !== undefined || String(minAvailable).endsWith("%");
    const expectedPods = byScale ? expectedOf(pods) : minAvailable === undefined ? 0 : pods.length;
    if (expectedPods === undefined) return { ...status, disruptionsAllowed: 0 };
    const desiredHealthy =
      maxUnavailable === undefined
        ? countOf(minAvailable ?? 0, expectedPods)
        : Math.max(0, expectedPods - countOf(maxUnavailable, expectedPods));
    const disruptedPods: Record<string, string> = {};
    let currentHealthy = 0;
    for (const pod of pods.filter((it) => !it.metadata.deletionTimestamp)) {
      const charged = status.disruptedPods?.[pod.metadata.name];
      const left = charged ? Date.parse(charged) + DISRUPTION_EXPIRY_MS - world.now() : 0;
      if (charged && left > 0) {
        disruptedPods[pod.metadata.name] = charged;
        world.after(left, () => review(keyOf({ metadata })));
      } else if (isReady(pod)) currentHealthy++;
    }
    const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
    return { ...status, expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed, disruptedPods };
  }

  const review: (key: string) => void = world.queue((key) => {
    const budget = store.get("PodDisruptionBudget", key);
    if (!budget) return;
    const status = statusOf(budget);
    if (!isDeepStrictEqual(status, budget.status)) store.put({ ...budget, status });
  });
  const reviewAll = () => {
    for (const budget of store.list("PodDisruptionBudget")) review(keyOf(budget));
  };

  store.on("PodDisruptionBudget", (budget) => review(keyOf(budget)));
  store.on("Pod", (pod, { before }) => {
    const versions = before && before.metadata.labels !== pod.metadata.labels ? [before, pod] : [pod];
    for (const version of versions) for (const budget of budgetsOf(world, version)) review(keyOf(budget));
  });
  store.onAny((object) => isController(object) && reviewAll());
  return reviewAll;
}
