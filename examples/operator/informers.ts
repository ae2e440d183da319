// Stands for the informers that your operator has already. Nothing here calls Bellows.
import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectKind } from "@bellows/core";
import { type KubeConfig, type KubernetesObject, KubernetesObjectApi, ListWatch, Watch } from "@kubernetes/client-node";

/** The API version and plural of each kind that the planner reads. A kind that is left out counts as empty. */
const KINDS: Record<ObjectKind, [string, string]> = {
  Node: ["v1", "nodes"],
  Pod: ["v1", "pods"],
  Namespace: ["v1", "namespaces"],
  PersistentVolume: ["v1", "persistentvolumes"],
  PersistentVolumeClaim: ["v1", "persistentvolumeclaims"],
  DaemonSet: ["apps/v1", "daemonsets"],
  PodDisruptionBudget: ["policy/v1", "poddisruptionbudgets"],
  StorageClass: ["storage.k8s.io/v1", "storageclasses"],
  CSINode: ["storage.k8s.io/v1", "csinodes"],
  CSIDriver: ["storage.k8s.io/v1", "csidrivers"],
  CSIStorageCapacity: ["storage.k8s.io/v1", "csistoragecapacities"],
  VolumeAttachment: ["storage.k8s.io/v1", "volumeattachments"],
};
const RETRY_MS = 1000;

/** One kind's cache. */
export interface SharedInformer {
  kind: ObjectKind;
  cache: ListWatch<KubernetesObject>;
  /** When its watch broke, until it is open again. */
  brokenSince?: number;
}

/** Resolves once every kind is listed, or `signal` aborts. The informers run until it does. */
export function startInformers(kubeConfig: KubeConfig, signal: AbortSignal): Promise<SharedInformer[]> {
  const api = KubernetesObjectApi.makeApiClient(kubeConfig);
  const informers = Object.entries(KINDS).map(([kind, [version, plural]]): SharedInformer => {
    const path = `/${version === "v1" ? "api" : "apis"}/${version}/${plural}`;
    // An empty namespace stands for all of them.
    const cache = new ListWatch(path, new Watch(kubeConfig), () => api.list(version, kind, ""), false);
    return { kind: kind as ObjectKind, cache };
  });
  signal.addEventListener("abort", () => Promise.all(informers.map(({ cache }) => cache.stop())), { once: true });
  return Promise.all(informers.map((informer) => keepRunning(informer, signal)));
}

/** The client's informer stops for good after an error, so each error starts it again. Resolves when it first runs. */
function keepRunning(informer: SharedInformer, signal: AbortSignal): Promise<SharedInformer> {
  return new Promise((resolve) => {
    let errors = 0;
    async function start() {
      const errorsBefore = errors;
      if (!signal.aborted) await informer.cache.start();
      // One that was stopped while it listed opens its watch all the same.
      if (signal.aborted) await informer.cache.stop();
      else if (errors === errorsBefore) informer.brokenSince = undefined;
      else return;
      resolve(informer);
    }
    informer.cache.on("error", (error) => {
      errors++;
      if (!signal.aborted && informer.brokenSince === undefined) console.warn(`watching ${informer.kind}: ${error}`);
      informer.brokenSince ??= Date.now();
      void sleep(signal.aborted ? 0 : RETRY_MS).then(start);
    });
    void start();
  });
}
