import type { Autoscaler, Clock, ErrorCode, GroupStatus } from "@bellows/core";
import { isRenewal, RENEWAL_REASONS } from "@bellows/core/internal";
import type { activityMetrics } from "./catalogue.ts";

/** Cluster Autoscaler's error types. Any other code is an `internalError`. */
const ERROR_TYPES: Partial<Record<ErrorCode, string>> = {
  "provider-failed": "cloudProviderError",
  "cluster-failed": "apiCallError",
  "state-conflict": "apiCallError",
  timeout: "transientError",
  "invalid-option": "configurationError",
  "invalid-input": "configurationError",
  "unreadable-state": "configurationError",
};

/** Counts the autoscaler's events, and returns the functions that unsubscribe. */
export function countActivity(
  metrics: ReturnType<typeof activityMetrics>,
  autoscaler: Pick<Autoscaler, "on">,
  clock: Pick<Clock, "now">,
): (() => void)[] {
  // A rate over a series that is born at 1 misses its first event.
  for (const type of [...Object.values(ERROR_TYPES), "internalError"]) metrics.errors.inc({ type }, 0);
  for (const reason of ["cloudProviderError", "timeout"]) metrics.failed.inc({ reason }, 0);
  for (const reason of ["underutilized", "empty", "unready"]) metrics.scaledDown.inc({ reason }, 0);
  for (const result of ["succeeded", "failed"]) metrics.evicted.inc({ eviction_result: result }, 0);

  for (const reason of RENEWAL_REASONS) metrics.renewed.inc({ reason }, 0);

  let groups: GroupStatus[] = [];
  let lastFault: ErrorCode = "internal";
  const gpuOf = (name: string) => {
    const { gpuResource, gpuType = "generic" } = groups.find((group) => group.name === name) ?? {};
    return gpuResource ? { gpu_resource_name: gpuResource, gpu_name: gpuType } : undefined;
  };
  const ran = (...activities: string[]) => {
    for (const activity of activities) metrics.lastActivity.set({ activity }, Math.floor(clock.now() / 1000));
  };

  return [
    autoscaler.on("planned", ({ plan }) => {
      groups = plan.status.groups;
      ran("autoscaling", "scaleUp", "scaleDown");
    }),
    autoscaler.on("passFinished", ({ ok, durationMs, observeMs, planMs, actMs }) => {
      ran("main");
      const steps = ok ? { mainSuccessful: durationMs, observe: observeMs, plan: planMs, act: actMs } : {};
      for (const [name, ms] of Object.entries({ main: durationMs, ...steps })) {
        metrics.duration.observe({ function: name }, ms / 1000);
      }
      if (!ok) metrics.errors.inc({ type: ERROR_TYPES[lastFault] ?? "internalError" });
      lastFault = "internal";
    }),
    autoscaler.on("fault", ({ error }) => {
      lastFault = error.code;
      metrics.faults.inc({ code: error.code });
    }),
    autoscaler.on("scaledUp", ({ group, count }) => {
      const gpu = gpuOf(group);
      metrics.scaledUp.inc(count);
      if (gpu) metrics.scaledUpGpu.inc(gpu, count);
    }),
    autoscaler.on("scaleUpFailed", ({ group, kind }) => {
      const gpu = gpuOf(group);
      const reason = kind === "timeout" ? "timeout" : "cloudProviderError";
      metrics.failed.inc({ reason });
      metrics.launchFailures.inc({ kind });
      if (gpu) metrics.failedGpu.inc({ reason, ...gpu });
    }),
    autoscaler.on("scaledDown", ({ group, purpose, empty, unneededForMs }) => {
      // Cluster Autoscaler's reasons have no word for these.
      if (isRenewal(purpose)) return metrics.renewed.inc({ reason: purpose });
      const gpu = gpuOf(group);
      const reason = purpose === "unready" ? "unready" : empty ? "empty" : "underutilized";
      metrics.scaledDown.inc({ reason });
      if (purpose !== "replacement") metrics.unneededFor.observe({ reason }, unneededForMs / 1000);
      if (gpu) metrics.scaledDownGpu.inc({ reason, ...gpu });
    }),
    autoscaler.on("podEvicted", () => metrics.evicted.inc({ eviction_result: "succeeded" })),
    autoscaler.on("evictionFailed", () => metrics.evicted.inc({ eviction_result: "failed" })),
    autoscaler.on("unregisteredRemoved", () => metrics.unregistered.inc()),
    autoscaler.on("capacityCancelled", ({ count }) => metrics.cancelled.inc(count)),
    autoscaler.on("drainAborted", ({ reason }) => metrics.abortedDrains.inc({ reason: reason.code })),
    autoscaler.on("relocationFinished", ({ outcome }) => metrics.relocations.inc({ outcome })),
    autoscaler.on("replacementFinished", ({ outcome }) => metrics.replacements.inc({ outcome })),
    autoscaler.on("renewalAborted", ({ reason }) => metrics.abortedRenewals.inc({ reason: reason.code })),
    autoscaler.on("podSurged", () => metrics.surges.inc()),
    autoscaler.on("warning", ({ code }) => metrics.warnings.inc({ code })),
  ];
}
