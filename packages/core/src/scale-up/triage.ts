import { compareText } from "../collections.ts";
import { SCALE_UP_DELAY } from "../model/annotations.ts";
import { durationOf, formatDuration } from "../model/duration.ts";
import { infoOf, isDaemon, isWorkload, type Pod } from "../model/pod.ts";
import type { Pass } from "../plan/pass.ts";
import type { PendingCode } from "../plan/reasons.ts";
import type { PendingOutcome, PendingPod } from "../plan/types.ts";
import type { Steps } from "../steps.ts";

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

export const isExpendable = ({ shape }: Pod, { settings }: Pick<Pass, "settings">): boolean =>
  shape.priority < settings.expendablePriorityCutoff;

/** Why Bellows cannot tell where the pod could run. */
export function unmodelled({ shape }: Pod, { settings }: Pick<Pass, "settings">): Verdict | undefined {
  if (shape.usesResourceClaims)
    return verdict("ignored", "resource-claims", "it uses resource claims, which Bellows does not model");
  if (settings.schedulerNames.some((name) => name === "*" || name === shape.schedulerName)) return undefined;
  return verdict("ignored", "unknown-scheduler", `its scheduler, ${shape.schedulerName}, is not among schedulerNames`);
}

function leftAlone(pod: Pod, pass: Pass): Verdict | undefined {
  if (pod.shape.gated) return verdict("ignored", "gated", "it has a scheduling gate");
  if (isExpendable(pod, pass)) {
    return verdict("ignored", "expendable", `its priority is below ${pass.settings.expendablePriorityCutoff}`);
  }
  return unmodelled(pod, pass);
}

function buysNothing(pod: Pod, { now, settings, sandbox }: Pass): Verdict | undefined {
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
  const asked = pod.conduct.annotations[SCALE_UP_DELAY];
  const delay = Math.max(settings.scaleUp.newPodDelayMs, (asked && durationOf(asked)) || 0);
  if (delay === 0 || now - pod.createdAt >= delay) return undefined;
  return verdict("waiting", "too-young", `it is less than ${formatDuration(delay)} old`);
}

/** Sorts the pending pods by what may be done for them. Nominated pods take their room at once. */
export function* triage(pass: Pass): Steps<Triage> {
  const { sandbox, state, meter } = pass;
  const result: Triage = { demand: [], bystanders: [], verdicts: new Map() };
  const nominated: Pod[] = [];
  for (const pod of state.pending) {
    const ignored = leftAlone(pod, pass);
    const slot = pod.nominatedNode === undefined ? undefined : sandbox.slot(pod.nominatedNode);
    const idle = ignored ?? buysNothing(pod, pass);
    if (slot?.node.ready && !ignored && sandbox.filter(pod).suits(slot)) nominated.push(pod);
    else if (!idle) result.demand.push(pod);
    else {
      result.verdicts.set(pod, idle);
      if (!ignored) result.bystanders.push(pod);
    }
    if (meter.due(2)) yield;
  }
  for (const pod of nominated.sort((a, b) => compareText(a.key, b.key))) {
    const slot = sandbox.slot(pod.nominatedNode);
    if (slot) sandbox.add(pod, slot);
    const waiting = verdict("waiting", "nominated", `the scheduler is making room for it on ${pod.nominatedNode}`);
    result.verdicts.set(pod, { ...waiting, node: pod.nominatedNode });
  }
  // The pods of a machine that is being terminated under them will soon be pending.
  for (const { node, status } of pass.members.values()) {
    const slot = status === "leaving" && sandbox.slot(node.name);
    for (const pod of slot ? slot.load.pods : []) {
      if (!slot || !isWorkload(pod) || !pod.conduct.owner || leftAlone(pod, pass)) continue;
      sandbox.remove(pod, slot);
      result.demand.push(pod);
    }
  }
  return result;
}
