import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { idOf, waitFor } from "../../../testbed/src/index.ts";
import { FIXTURES, NAMESPACES } from "./random-cluster.ts";

const NAMESPACED = ["Pod", "PersistentVolumeClaim", "CSIStorageCapacity", "ResourceClaim"];
const CLUSTER_WIDE = [
  "Node",
  "PersistentVolume",
  "StorageClass",
  "CSINode",
  "CSIDriver",
  "VolumeAttachment",
  "DeviceClass",
  "ResourceSlice",
];
const HOLD = "bellows.test/hold";

/**
 * Asks kube-scheduler where pending pods fit. An extender is handed exactly the nodes that passed the filters; this
 * one notes them and refuses them all, so that the cluster stays as it is.
 */
export async function liveScheduler(plane) {
  const passed = new Map();
  const extender = createServer(async (request, response) => {
    const asked = await json(request).catch(() => undefined);
    if (asked) passed.set(asked.Pod.metadata.uid, asked.NodeNames);
    response.end(JSON.stringify({ NodeNames: [] }));
  });
  await new Promise((resolve) => extender.listen(0, "127.0.0.1", resolve));
  plane.onStop(() => extender.close().closeAllConnections());
  await plane.apply(FIXTURES);
  await plane.patch("Namespace", "default", {
    metadata: { labels: { "resource.kubernetes.io/admin-access": "true" } },
  });
  const config = {
    extenders: [
      {
        urlPrefix: `http://127.0.0.1:${extender.address().port}`,
        filterVerb: "filter",
        nodeCacheCapable: true,
        httpTimeout: "60s",
      },
    ],
    profiles: [{ plugins: { postFilter: { disabled: [{ name: "*" }] } } }],
    percentageOfNodesToScore: 100,
    podInitialBackoffSeconds: 60,
    podMaxBackoffSeconds: 60,
  };
  let held = [];

  async function create({ later = {}, ...object }, pods) {
    const { kind, metadata } = object;
    if (later.terminating && kind !== "Pod")
      held.push(Object.assign(object, { metadata: { ...metadata, finalizers: [HOLD] } }));
    if (later.owner) {
      const { name, uid } = pods.find((pod) => pod.metadata.name === later.owner).metadata;
      object.metadata = {
        ...object.metadata,
        ownerReferences: [{ apiVersion: "v1", kind: "Pod", name, uid, controller: true }],
      };
    }
    const stored = await plane.create(object);
    if (later.status) await plane.patchStatus(kind, idOf(object), later.status);
    if (later.terminating) await plane.delete(kind, idOf(object), { gracePeriodSeconds: 3600 });
    return stored;
  }

  /** Replaces the cluster with `manifests`. Gives the objects as the API server has them, and each pod's verdict. */
  return async function judge(manifests) {
    await Promise.all(held.map((object) => plane.patch(object.kind, idOf(object), { metadata: { finalizers: null } })));
    held = [];
    await Promise.all([
      ...NAMESPACED.flatMap((kind) => NAMESPACES.map((namespace) => plane.deleteAll(kind, namespace))),
      ...CLUSTER_WIDE.map((kind) => plane.deleteAll(kind)),
    ]);
    const pods = await Promise.all(manifests.filter(({ kind }) => kind === "Pod").map((pod) => create(pod)));
    await Promise.all(manifests.filter(({ kind }) => kind !== "Pod").map((object) => create(object, pods)));

    // A new scheduler judges nothing until it has read everything.
    await plane.startScheduler(config);
    const refusal = (pod) => pod.status.conditions?.find(({ type }) => type === "PodScheduled");
    const judged = async () => {
      const pending = await plane.list("Pod", { fieldSelector: "spec.nodeName=" });
      return pending.every(refusal) && pending;
    };
    const pending = await waitFor("the scheduler's verdicts", judged, { everyMs: 150 });
    await plane.stopScheduler();
    const objects = await Promise.all(["Namespace", ...CLUSTER_WIDE, ...NAMESPACED].map((kind) => plane.list(kind)));
    const verdicts = pending.map((pod) => ({
      pod: idOf(pod),
      fitsOn: (passed.get(pod.metadata.uid) ?? []).sort(),
      message: refusal(pod).message,
      failed: refusal(pod).message.startsWith('running "DynamicResources" filter plugin'),
    }));
    passed.clear();
    return { objects: objects.flat(), verdicts };
  };
}
