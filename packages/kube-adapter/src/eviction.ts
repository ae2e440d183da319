import type { EvictionResult, PodRef } from "@bellows/core";
import { refusalOf } from "./api/answer.ts";
import type { ApiClient } from "./api/client.ts";
import { WATCHED } from "./api/resources.ts";

/** The API server's own 403s that pass by themselves: a namespace on its way out, a budget whose status lags. */
const PASSING = /because it is being terminated|pdb disruptions allowed is negative|DisruptedPods map too big/;

export async function evictPod(
  api: ApiClient,
  { namespace, name, uid, gracePeriodSeconds }: PodRef & { gracePeriodSeconds?: number },
  signal: AbortSignal,
): Promise<EvictionResult> {
  const target = { resource: WATCHED.Pod, namespace, name };
  const isGone = async () => (await api.read(target, signal))?.metadata.uid !== uid;
  // The API charges the budget before it checks the uid, so a namesake is ruled out first.
  if (await isGone()) return { outcome: "gone" };
  const body = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { namespace, name },
    deleteOptions: { preconditions: { uid }, gracePeriodSeconds },
  };
  try {
    await api.sendOnce({ ...target, verb: "create", subresource: "eviction", body }, signal);
    return { outcome: "evicted" };
  } catch (error) {
    const refusal = refusalOf(error);
    if (!refusal || refusal.lacksPermission) throw error;
    const { code, status } = refusal;
    const causes = (status.details?.causes ?? []).flatMap((cause) => cause.message ?? []);
    const message = [refusal.message, ...causes.filter((cause) => !refusal.message.includes(cause))].join(" ");
    // Either answer may be about the budget instead of the pod.
    if (code === 409 || refusal.missing)
      return (await isGone()) ? { outcome: "gone" } : { outcome: "blocked", message };
    if (code === 429 || (code === 403 && PASSING.test(message))) return { outcome: "blocked", message };
    const deniedByAdmission = status.code !== undefined && [400, 403, 422].includes(code);
    if (deniedByAdmission || /more than one PodDisruptionBudget/.test(message)) return { outcome: "refused", message };
    throw error;
  }
}
