import { isDaemon, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import { addInto, type Vector } from "../model/resources.ts";
import { attaches } from "../model/shape.ts";

/** A summary of the unfinished pods on one node. It is kept until they change, so a quiet pass reads few pods. */
export interface Load {
  /** In no particular order. */
  readonly pods: readonly Pod[];
  readonly used: Readonly<Vector>;
  /** Those with host ports or volumes. */
  readonly attached: readonly Pod[];
  readonly workloads: number;
  /** Those that are not workloads: DaemonSet, mirror and terminating pods. */
  readonly others: readonly Pod[];
  readonly lowestPriority: number;
  /** The workloads by name, once they have been asked for. */
  sorted: readonly Pod[] | undefined;
  /** The deletion cost that its pods were found to need no change for. */
  deletionCost?: number | "none";
}

export function loadOf(all: Iterable<Pod>): Load {
  const pods = [...all];
  const used = [0, 0, 0];
  const attached: Pod[] = [];
  const others: Pod[] = [];
  let lowestPriority = Infinity;
  for (const pod of pods) {
    addInto(used, pod.shape.need);
    if (attaches(pod.shape)) attached.push(pod);
    if (!isWorkload(pod)) others.push(pod);
    if (pod.shape.priority < lowestPriority) lowestPriority = pod.shape.priority;
  }
  return { pods, used, attached, workloads: pods.length - others.length, others, lowestPriority, sorted: undefined };
}

export const NO_LOAD: Load = {
  pods: [],
  used: [],
  attached: [],
  workloads: 0,
  others: [],
  lowestPriority: Infinity,
  sorted: [],
};

/** Whether a pod that is terminating is still waited for. */
export const isLeavingInTime = (pod: Pod, now: number): boolean =>
  pod.deletionAt !== undefined && now < pod.deletionAt + OVERDUE_MS && !isDaemon(pod) && !isMirror(pod);

/** How long after its grace period a pod counts as stuck: time for the kubelet to kill it and report back. */
export const OVERDUE_MS = 30_000;
