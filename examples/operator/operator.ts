import {
  type Autoscaler,
  type CloudProvider,
  type Cluster,
  createAutoscaler,
  type Options,
  type ServerCloud,
} from "@bellows/core";
import { kubeCluster } from "@bellows/kube-adapter";
import type { KubeConfig, KubernetesObject } from "@kubernetes/client-node";
import type { SharedInformer } from "./informers.ts";
import { datasetFits, handOverSessions } from "./policy.ts";
import { serverPools } from "./pools.ts";

/** A `watch` that opens no connection: it hands on what the informers have, and then each change. */
export function watchThrough(informers: readonly SharedInformer[]): Cluster["watch"] {
  return async (feed, signal) => {
    signal.throwIfAborted();
    const detachers = informers.map(({ kind, cache }) => {
      const listing = feed.relist(kind);
      for (const object of cache.list()) listing.add(object);
      listing.commit();

      const upsert = (object: KubernetesObject) => feed.upsert(kind, object);
      const remove = (object: KubernetesObject) => feed.remove(kind, object);
      cache.on("add", upsert);
      cache.on("update", upsert);
      cache.on("delete", remove);
      return () => {
        cache.off("add", upsert);
        cache.off("update", upsert);
        cache.off("delete", remove);
      };
    });
    signal.addEventListener("abort", () => {
      for (const detach of detachers) detach();
    });
    // Bellows removes nothing while this exceeds `maxStalenessMs`.
    const stalenessMs = () => Math.max(...informers.map(({ brokenSince = Date.now() }) => Date.now() - brokenSince));
    return { stalenessMs };
  };
}

export interface OperatorConfig {
  kubeConfig: KubeConfig;
  informers: readonly SharedInformer[];
  /** Makes a provider of these pools, as `poolProvider` does. */
  providerOf(catalogue: ServerCloud["catalogue"]): CloudProvider;
  sessionServiceUrl: string;
  options?: Options;
}

/** The autoscaler, reading through the operator's informers and writing through the adapter. */
export function embedAutoscaler(config: OperatorConfig): Autoscaler {
  const { kubeConfig, informers, providerOf, sessionServiceUrl, options } = config;
  const { provider, report } = serverPools(kubeConfig, providerOf);
  const autoscaler = createAutoscaler({
    cluster: { ...kubeCluster(kubeConfig), watch: watchThrough(informers) },
    provider,
    options,
    extensions: {
      predicates: [datasetFits],
      beforeDrain: handOverSessions(sessionServiceUrl, options?.scanIntervalMs),
    },
  });
  // A listener that rejects causes a `fault` event, and stops nothing.
  autoscaler.on("planned", ({ plan, acting }) => acting && report(plan));
  return autoscaler;
}
