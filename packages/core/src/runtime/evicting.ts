// What drains and moves have in common: fresh pods, the rules again, the hook, and the eviction API.
import { z } from "zod";
import { BellowsError, messageOf } from "../errors.ts";
import type { DrainRequest } from "../extensions.ts";
import { formatDuration } from "../model/duration.ts";
import { check } from "../model/fields.ts";
import { infoOf, type Pod, refOf } from "../model/pod.ts";
import type { Drain } from "../plan/memory.ts";
import type { EvictionResult } from "../ports/cluster.ts";
import { Budgets } from "../scale-down/budgets.ts";
import { firstHold, type Stay } from "../scale-down/eviction-rules.ts";
import type { Act } from "./act.ts";

type Progress = Pick<Drain, "phaseAt" | "askAgainAt" | "blockedSince" | "evictedAt">;

/** The unfinished pods on a node, from the API server. */
export async function podsNowOn(act: Act, node: string): Promise<Pod[] | Stay> {
  const objects = await act.call(`listing the pods on ${node}`, "cluster-failed", (signal) =>
    act.cluster.listPodsOn(node, signal),
  );
  try {
    return objects.map((object) => act.snapshot.reader.pod(object)).filter(({ phase }) => phase !== "Finished");
  } catch (error) {
    return { code: "unreadable-object", message: `a pod on it cannot be read: ${messageOf(error)}` };
  }
}

export function holdNow(act: Act, pods: readonly Pod[]): Stay | undefined {
  let budgets: Budgets | undefined;
  return firstHold(pods, {
    now: act.now,
    settings: act.settings,
    extensions: act.snapshot.extensions,
    isBudgeted(pod) {
      budgets ??= new Budgets(act.snapshot.state);
      return budgets.of(pod).length > 0;
    },
    guarded(extension, call, fallback) {
      try {
        return call();
      } catch (cause) {
        act.notify("fault", {
          error: new BellowsError("extension-failed", `the ${extension} threw: ${messageOf(cause)}`, { cause }),
        });
        return fallback;
      }
    },
  });
}

const verdictSchema = z.discriminatedUnion("action", [
  z.object({ action: z.literal("proceed") }),
  z.object({ action: z.literal("delay"), forMs: z.number().min(0) }),
  z.object({ action: z.literal("veto"), reason: z.string() }),
]);

/** Asks the embedder's hook. Returns whether evictions may begin, or why they never may. */
export async function askHook(
  act: Act,
  progress: Progress,
  request: Omit<DrainRequest, "pods">,
  pods: readonly Pod[],
): Promise<boolean | Stay> {
  const hook = act.snapshot.extensions.beforeDrain;
  if (!hook) return true;
  const { maxHookDelayMs } = act.settings.drain;
  const veto = (message: string): Stay => ({ code: "vetoed", message });
  if (progress.askAgainAt !== undefined && act.now - progress.phaseAt > maxHookDelayMs) {
    return veto(`the beforeDrain hook delayed it for over ${formatDuration(maxHookDelayMs)}`);
  }
  if (act.now < (progress.askAgainAt ?? 0)) return false;
  const doing = `the beforeDrain hook for ${request.node}`;
  const verdict = await act.attempt(async () => {
    const answer = await act.call(doing, "extension-failed", (signal) =>
      hook({ ...request, pods: pods.map(infoOf) }, signal),
    );
    return check(verdictSchema, answer, () => doing, "extension-failed");
  });
  if (!verdict) return veto("the beforeDrain hook failed");
  if (verdict.action === "veto") return veto(`the beforeDrain hook vetoed it: ${verdict.reason}`);
  if (verdict.action === "delay") progress.askAgainAt = act.now + verdict.forMs;
  return verdict.action === "proceed";
}

const refusalIn = (result: EvictionResult | undefined) =>
  result && "message" in result ? result.message : "the request failed";

export async function evict(act: Act, pod: Pod, purpose: DrainRequest["purpose"]) {
  const gracePeriodSeconds = Math.min(pod.conduct.graceSeconds, Math.ceil(act.settings.drain.maxGracePeriodMs / 1000));
  const result = await act.attempt(() =>
    act.call(`evicting ${pod.key}`, "cluster-failed", (signal) =>
      act.cluster.evictPod({ ...refOf(pod), gracePeriodSeconds }, signal),
    ),
  );
  const event = { pod: refOf(pod), node: pod.nodeName ?? "", purpose };
  if (result?.outcome === "evicted") act.notify("podEvicted", event);
  else if (result?.outcome !== "gone") act.notify("evictionFailed", { ...event, message: refusalIn(result) });
  return result;
}

/** Evicts the pods in order. Those that are refused are left for the next pass. Returns why to give up, if so. */
export async function evictAll(
  act: Act,
  progress: Progress,
  pods: readonly Pod[],
  purpose: DrainRequest["purpose"],
): Promise<Stay | undefined> {
  let blocked: Stay | undefined;
  for (const pod of pods) {
    if (act.paused()) return undefined;
    const result = await evict(act, pod, purpose);
    if (result?.outcome === "evicted" || result?.outcome === "gone") {
      progress.evictedAt = act.now;
      continue;
    }
    const message = `pod ${pod.key} could not be evicted: ${refusalIn(result)}`;
    if (result?.outcome === "refused") return { code: "drain-failed", message, pod: pod.key };
    blocked ??= { code: result ? "disruption-budget" : "drain-failed", message, pod: pod.key };
    // An API server that does not answer for one pod is not asked about the rest.
    if (!result) break;
  }
  progress.blockedSince = blocked && (progress.blockedSince ?? act.now);
  return act.now - (progress.blockedSince ?? Infinity) >= act.settings.drain.evictionTimeoutMs ? blocked : undefined;
}
