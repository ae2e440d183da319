import type { DrainHook, Predicate } from "@bellows/core";

export const DATASET = "example.com/dataset-gib";
export const SCRATCH = "example.com/scratch-gib";

/**
 * Mirrors a plug-in of our scheduler: a pod's dataset, given in an annotation, must fit the node's scratch disk, given
 * in a label. Without this, Bellows would buy nodes that the scheduler then refuses.
 */
export const datasetFits: Predicate = {
  name: "dataset-fits",
  reads: { podAnnotations: [DATASET] },
  refuse(pod, node) {
    const wanted = Number(pod.annotations[DATASET] ?? 0);
    const found = Number(node.labels[SCRATCH] ?? 0);
    if (Number.isNaN(wanted)) return `${DATASET} is not a number`;
    return wanted <= found ? undefined : `the dataset needs ${wanted} GiB of scratch disk; the node has ${found}`;
  },
};

/** Holds a drain back until the session service, asked at `POST /hand-over/NODE`, has no sessions left there. */
export function handOverSessions(serviceUrl: string, askEveryMs = 10_000): DrainHook {
  return async ({ node, pods }, signal) => {
    if (pods.length === 0) return { action: "proceed" };
    const response = await fetch(new URL(`/hand-over/${node}`, serviceUrl), { method: "POST", signal });
    if (!response.ok) return { action: "veto", reason: `the session service answered ${response.status}` };
    const { sessions } = (await response.json()) as { sessions: number };
    return sessions === 0 ? { action: "proceed" } : { action: "delay", forMs: askEveryMs };
  };
}
