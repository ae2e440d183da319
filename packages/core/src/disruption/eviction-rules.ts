import type { Extensions } from "../api/extensions.ts";
import type { Reason, StayCode } from "../api/reasons.ts";
import { DO_NOT_DISRUPT, SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT, SCALE_DOWN_DISABLED } from "../model/annotations.ts";
import type { Node } from "../model/node.ts";
import { infoOf, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import type { Settings } from "../model/settings.ts";
import { CORDON_TAINT, DRAIN_TAINT, tolerates } from "../model/taints.ts";
import { unmodelled } from "../scale-up/demand/pending.ts";
import { durationOf } from "../util/duration.ts";

export type Blocker = Reason<StayCode>;

/** What the rules depend on. The executor applies them again to pods fresh from the API server. */
export interface Rules {
  readonly now: number;
  readonly settings: Settings;
  readonly extensions: Extensions;
  isBudgeted(pod: Pod): boolean;
  guarded<T>(extension: string, call: () => T, fallback: T): T;
}

const OWN_CONTROLLERS = new Set(["ReplicaSet", "ReplicationController", "StatefulSet", "Job"]);

export function nodeProtection({ annotations }: Node): Blocker | undefined {
  const key = annotations[SCALE_DOWN_DISABLED] === "true" ? SCALE_DOWN_DISABLED : DO_NOT_DISRUPT;
  return annotations[key] === "true" ? { code: "node-protected", message: `the node is annotated ${key}` } : undefined;
}

export const isSafeToEvict = ({ evictionTraits }: Pod): boolean => evictionTraits.annotations[SAFE_TO_EVICT] === "true";

function protection({ evictionTraits: { annotations }, startedAt }: Pod, now: number): string | undefined {
  const safe = annotations[SAFE_TO_EVICT];
  if (safe === "false" || safe === "on-completion") return `${SAFE_TO_EVICT}: ${safe}`;
  const asked = annotations[DO_NOT_DISRUPT];
  if (asked === undefined || asked === "false") return undefined;
  // A value that is not a duration protects for good.
  return now < (startedAt ?? now) + (durationOf(asked) ?? Infinity) ? `${DO_NOT_DISRUPT}: ${asked}` : undefined;
}

function builtInHold(pod: Pod, rules: Rules): [StayCode, string] | undefined {
  const { scaleDown, drain } = rules.settings;
  const { owner, localVolumes, annotations } = pod.evictionTraits;
  const unknown = unmodelled(pod, rules);
  if (unknown) return ["unmodelled-pod", `is left alone: ${unknown.reason.message}`];
  const { tolerations } = pod.shape;
  if (
    tolerates(tolerations, { key: DRAIN_TAINT, effect: "NoSchedule" }) &&
    (!drain.cordon || tolerates(tolerations, CORDON_TAINT))
  ) {
    return ["tolerates-drain", "tolerates the drain's taint, so its replacement could land on this node again"];
  }
  if (isSafeToEvict(pod)) return undefined;
  if (!owner) return ["no-controller", "has no controller to recreate it"];
  if (scaleDown.skipCustomControllerPods && !OWN_CONTROLLERS.has(owner.kind)) {
    return ["no-controller", `belongs to a ${owner.kind}, which may not recreate it`];
  }
  const isYoung = rules.now - pod.createdAt < scaleDown.systemPodHoldMs;
  if (scaleDown.skipSystemPods && pod.namespace === "kube-system" && isYoung && !rules.isBudgeted(pod)) {
    return ["system-pod", "is a young kube-system pod without a disruption budget"];
  }
  const expendable = annotations[SAFE_LOCAL_VOLUMES]?.split(",").map((name) => name.trim());
  const volume = scaleDown.skipLocalStorage && localVolumes.find((name) => !expendable?.includes(name));
  return volume ? ["local-storage", `would lose its local volume ${volume}`] : undefined;
}

/** Why the pod holds its node, budgets and room aside. */
export function holdOf(pod: Pod, rules: Rules): Blocker | undefined {
  if (pod.phase === "Finished" || pod.deletionAt !== undefined || isMirror(pod)) return undefined;
  const held = (code: StayCode, why: string): Blocker => ({ code, message: `pod ${pod.key} ${why}`, pod: pod.key });
  // As in Cluster Autoscaler, `safe-to-evict` on a DaemonSet's pod holds no node.
  const annotation = protection(pod, rules.now);
  if (annotation && (isWorkload(pod) || annotation.startsWith(DO_NOT_DISRUPT)))
    return held("pod-protected", `is annotated ${annotation}`);
  if (!isWorkload(pod)) return undefined;
  for (const rule of rules.extensions.evictionRules ?? []) {
    const why = rules.guarded(
      `eviction rule ${rule.name}`,
      () => rule.hold(infoOf(pod), rules.now),
      "it threw an error",
    );
    if (why !== undefined) return held("eviction-rule", `is held by ${rule.name}: ${why}`);
  }
  const builtIn = builtInHold(pod, rules);
  return builtIn && held(...builtIn);
}

/** The hold of the pod whose name comes first, so that the answer does not depend on their order. */
export function firstHold(pods: readonly Pod[], rules: Rules): Blocker | undefined {
  let first: Blocker | undefined;
  for (const pod of pods) if (!first || pod.key < (first.pod ?? "")) first = holdOf(pod, rules) ?? first;
  return first;
}
