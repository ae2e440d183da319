import { type Autoscaler, BellowsError, type Clock, type LimitOptions, systemClock } from "@bellows/core";
import { check, having } from "@bellows/core/internal";
import type { Registry } from "prom-client";
import { z } from "zod";
import { countActivity } from "./activity.ts";
import { activityMetrics, clusterMetrics, groupMetrics } from "./catalogue.ts";
import { showCluster, showGroups } from "./status.ts";

/** What `registerMetrics` takes. */
export interface MetricsOptions {
  /** Where the metrics are registered. It serves one autoscaler. */
  registry: Registry;
  /** Whether each node group gets series of its own. Default: false. */
  perGroup?: boolean;
  /** The autoscaler's `limits` option, to be shown as metrics. It is read at each plan. Default: none. */
  limits?: LimitOptions;
  /** Stamps `last_activity`. Default: the system clock. */
  clock?: Clock;
}

const schema = z.strictObject({
  registry: having("registerMetric"),
  perGroup: z.boolean().optional(),
  limits: z.unknown().optional(),
  clock: having("now").optional(),
});

function refuse(message: string): never {
  throw new BellowsError("invalid-option", `registerMetrics: ${message}`);
}

/**
 * Keeps metrics of an autoscaler in the caller's registry, under Cluster Autoscaler's names where the meaning is the
 * same. Returns a function that unsubscribes and removes them.
 */
export function registerMetrics(autoscaler: Pick<Autoscaler, "on">, options: MetricsOptions): () => void {
  check(schema, options, "registerMetrics", "invalid-option");
  const { registry, perGroup = false, limits = {}, clock = systemClock } = options;

  const cluster = clusterMetrics();
  const groups = perGroup ? groupMetrics() : undefined;
  const activity = activityMetrics();
  const metrics = [...Object.values(cluster), ...Object.values(groups ?? {}), ...Object.values(activity)];
  // prom-client's types leave out the name that every metric has.
  const names = metrics.map((metric) => (metric as unknown as { name: string }).name);
  for (const name of names) if (registry.getSingleMetric(name)) refuse(`the registry already has ${name}`);
  for (const metric of metrics) registry.registerMetric(metric);
  // Until the first plan there is nothing to say, and a standby's zeros would read as an empty, unsafe cluster.
  for (const gauge of Object.values(cluster)) gauge.remove({});

  const subscriptions = [
    ...countActivity(activity, autoscaler, clock),
    autoscaler.on("planned", ({ plan, acting }) => {
      showCluster(cluster, plan, acting, limits);
      if (groups) showGroups(groups, plan);
    }),
  ];
  return () => {
    for (const unsubscribe of subscriptions.splice(0)) unsubscribe();
    for (const name of names.splice(0)) registry.removeSingleMetric(name);
  };
}
