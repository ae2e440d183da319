import type { PendingOutcome, PendingPod } from "../../api/plan.ts";
import type { PendingCode } from "../../api/reasons.ts";
import type { ClusterView } from "../../groups/view.ts";
import { SCALE_UP_DELAY } from "../../model/annotations.ts";
import { infoOf, isDaemon, isWorkload, type Pod } from "../../model/pod.ts";
import { compareText } from "../../util/collections.ts";
import { durationOf, formatDuration } from "../../util/duration.ts";
import type { Steps } from "../../util/steps.ts";

export type Verdict = Omit<PendingPod, "pod" | "uid" | "owner" | "fitsOn">;

export const verdict = (outcome: PendingOutcome, code: PendingCode, message: string): Verdict => ({
  outcome,
  reason: { code, message },
});

export interface Triage {
  /** The pods that nodes may be bought for. */
  readonly demand: Pod[];
  /** Pods that buy nothing, but take room if there is some. */
  readonly bystanders: Pod[];
  readonly verdicts: Map<Pod, Verdict>;
}

export const isExpendable = ({ shape }: Pod, { settings }: Pick<ClusterView, "settings">): boolean =>
  shape.priority < settings.expendablePriorityCutoff;

/** Why Bellows cannot tell where the pod could run. */
export function unmodelled({ shape }: Pod, { settings }: Pick<ClusterView, "settings">): Verdict | undefined {
  if (shape.usesResourceClaims)
    return verdict("ignored", "resource-claims", "it uses resource claims, which Bellows does not model");
  if (settings.schedulerNames.some((name) => name === "*" || name === shape.schedulerName)) return undefined;
  return verdict("ignored", "unknown-scheduler", `its scheduler, ${shape.schedulerName}, is not among schedulerNames`);
}

function leftAlone(pod: Pod, view: ClusterView): Verdict | undefined {
  if (pod.shape.gated) return verdict("ignored", "gated", "it has a scheduling gate");
  if (isExpendable(pod, view)) {
    return verdict("ignored", "expendable", `its priority is below ${view.settings.expendablePriorityCutoff}`);
  }
  return unmodelled(pod, view);
}

function buysNothing(pod: Pod, { now, settings, sandbox }: ClusterView): Verdict | undefined {
  if (isDaemon(pod)) return verdict("ignored", "daemon-set", "a DaemonSet's pod can only run on its own node");
  for (const filter of sandbox.extensions.pendingPodFilters ?? []) {
    const why = sandbox.guarded(
      `pending-pod filter ${filter.name}`,
      () => filter.ignore(infoOf(pod), now),
      "it threw an error",
    );
    if (why !== undefined) return verdict("ignored", "filtered", `${filter.name}: ${why}`);
  }
  if (!pod.unschedulable)
    return verdict("waiting", "awaiting-scheduler", "the scheduler has not found it unschedulable");
  const asked = pod.evictionTraits.annotations[SCALE_UP_DELAY];
  const delay = Math.max(settings.scaleUp.newPodDelayMs, (asked && durationOf(asked)) || 0);
  if (delay === 0 || now - pod.createdAt >= delay) return undefined;
  return verdict("waiting", "too-young", `it is less than ${formatDuration(delay)} old`);
}

/** Sorts the pending pods by what may be done for them. Nominated pods take their room at once. */
export function* triage(view: ClusterView): Steps<Triage> {
  const { sandbox, state, meter } = view;
  const result: Triage = { demand: [], bystanders: [], verdicts: new Map() };
  const nominated: Pod[] = [];
  for (const pod of state.pending) {
    const ignored = leftAlone(pod, view);
    const simNode = pod.nominatedNode === undefined ? undefined : sandbox.node(pod.nominatedNode);
    const idle = ignored ?? buysNothing(pod, view);
    if (simNode?.node.ready && !ignored && sandbox.filter(pod).suits(simNode)) nominated.push(pod);
    else if (!idle) result.demand.push(pod);
    else {
      result.verdicts.set(pod, idle);
      if (!ignored) result.bystanders.push(pod);
    }
    if (meter.due(2)) yield;
  }
  for (const pod of nominated.sort((a, b) => compareText(a.key, b.key))) {
    const simNode = sandbox.node(pod.nominatedNode);
    if (simNode) sandbox.add(pod, simNode);
    const waiting = verdict("waiting", "nominated", `the scheduler is making room for it on ${pod.nominatedNode}`);
    result.verdicts.set(pod, { ...waiting, node: pod.nominatedNode });
  }
  // The pods of a machine that is being terminated under them will soon be pending.
  for (const { node, status } of view.managedNodes.values()) {
    const simNode = status === "leaving" && sandbox.node(node.name);
    for (const pod of simNode ? simNode.load.pods : []) {
      if (!simNode || !isWorkload(pod) || !pod.evictionTraits.owner || leftAlone(pod, view)) continue;
      sandbox.remove(pod, simNode);
      result.demand.push(pod);
    }
  }
  return result;
}
