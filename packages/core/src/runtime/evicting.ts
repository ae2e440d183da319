// What drains and moves have in common: fresh pods, the rules again, the hook, and the eviction API.
import { z } from "zod";
import type { EvictionResult } from "../api/cluster.ts";
import { BellowsError } from "../api/errors.ts";
import type { DrainRequest } from "../api/extensions.ts";
import { type Blocker, firstHold } from "../disruption/eviction-rules.ts";
import { PdbTracker } from "../disruption/pdb-tracker.ts";
import type { Drain } from "../memory/stored.ts";
import { infoOf, type Pod, refOf } from "../model/pod.ts";
import { check } from "../util/check.ts";
import { formatDuration } from "../util/duration.ts";
import { messageOf } from "../util/errors.ts";
import type { ExecutionContext } from "./context.ts";

type Progress = Pick<Drain, "phaseAt" | "askAgainAt" | "blockedSince" | "evictedAt">;

/** The unfinished pods on a node, from the API server. */
export async function podsNowOn(context: ExecutionContext, node: string): Promise<Pod[] | Blocker> {
  const objects = await context.call(`listing the pods on ${node}`, "cluster-failed", (signal) =>
    context.cluster.listPodsOn(node, signal),
  );
  try {
    return objects.map((object) => context.snapshot.reader.pod(object)).filter(({ phase }) => phase !== "Finished");
  } catch (error) {
    return { code: "unreadable-object", message: `a pod on it cannot be read: ${messageOf(error)}` };
  }
}

export function holdNow(context: ExecutionContext, pods: readonly Pod[]): Blocker | undefined {
  let budgets: PdbTracker | undefined;
  return firstHold(pods, {
    now: context.now,
    settings: context.settings,
    extensions: context.snapshot.extensions,
    isBudgeted(pod) {
      budgets ??= new PdbTracker(context.snapshot.state);
      return budgets.of(pod).length > 0;
    },
    guarded(extension, call, fallback) {
      try {
        return call();
      } catch (cause) {
        context.emit("fault", {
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
  context: ExecutionContext,
  progress: Progress,
  request: Omit<DrainRequest, "pods">,
  pods: readonly Pod[],
): Promise<boolean | Blocker> {
  const hook = context.snapshot.extensions.beforeDrain;
  if (!hook) return true;
  const { maxHookDelayMs } = context.settings.drain;
  const veto = (message: string): Blocker => ({ code: "vetoed", message });
  if (progress.askAgainAt !== undefined && context.now - progress.phaseAt > maxHookDelayMs) {
    return veto(`the beforeDrain hook delayed it for over ${formatDuration(maxHookDelayMs)}`);
  }
  if (context.now < (progress.askAgainAt ?? 0)) return false;
  const doing = `the beforeDrain hook for ${request.node}`;
  const verdict = await context.attempt(async () => {
    const answer = await context.call(doing, "extension-failed", (signal) =>
      hook({ ...request, pods: pods.map(infoOf) }, signal),
    );
    return check(verdictSchema, answer, () => doing, "extension-failed");
  });
  if (!verdict) return veto("the beforeDrain hook failed");
  if (verdict.action === "veto") return veto(`the beforeDrain hook vetoed it: ${verdict.reason}`);
  if (verdict.action === "delay") progress.askAgainAt = context.now + verdict.forMs;
  return verdict.action === "proceed";
}

const refusalIn = (result: EvictionResult | undefined) =>
  result && "message" in result ? result.message : "the request failed";

export async function evict(context: ExecutionContext, pod: Pod, purpose: DrainRequest["purpose"]) {
  const gracePeriodSeconds = Math.min(
    pod.evictionTraits.graceSeconds,
    Math.ceil(context.settings.drain.maxGracePeriodMs / 1000),
  );
  const result = await context.attempt(() =>
    context.call(`evicting ${pod.key}`, "cluster-failed", (signal) =>
      context.cluster.evictPod({ ...refOf(pod), gracePeriodSeconds }, signal),
    ),
  );
  const event = { pod: refOf(pod), node: pod.nodeName ?? "", purpose };
  if (result?.outcome === "evicted") context.emit("podEvicted", event);
  else if (result?.outcome !== "gone") context.emit("evictionFailed", { ...event, message: refusalIn(result) });
  return result;
}

/** Evicts the pods in order. Those that are refused are left for the next pass. Returns why to give up, if so. */
export async function evictAll(
  context: ExecutionContext,
  progress: Progress,
  pods: readonly Pod[],
  purpose: DrainRequest["purpose"],
): Promise<Blocker | undefined> {
  let blocked: Blocker | undefined;
  for (const pod of pods) {
    if (context.paused()) return undefined;
    const result = await evict(context, pod, purpose);
    if (result?.outcome === "evicted" || result?.outcome === "gone") {
      progress.evictedAt = context.now;
      continue;
    }
    const message = `pod ${pod.key} could not be evicted: ${refusalIn(result)}`;
    if (result?.outcome === "refused") return { code: "drain-failed", message, pod: pod.key };
    blocked ??= { code: result ? "disruption-budget" : "drain-failed", message, pod: pod.key };
    // An API server that does not answer for one pod is not asked about the rest.
    if (!result) break;
  }
  progress.blockedSince = blocked && (progress.blockedSince ?? context.now);
  return context.now - (progress.blockedSince ?? Infinity) >= context.settings.drain.evictionTimeoutMs
    ? blocked
    : undefined;
}
