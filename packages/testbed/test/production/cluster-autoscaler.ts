// What a cluster that runs Cluster Autoscaler has: its role and its Lease. The program itself is not run.
import { setTimeout as sleep } from "node:timers/promises";

const NAME = "cluster-autoscaler";
const LEASE = `kube-system/${NAME}`;
const READ = ["get", "list", "watch"];
const rule = (group, resources, verbs, name) => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs,
  resourceNames: name && [name],
});

/** Of the resources that Bellows uses, what version 9.59 of its chart allows. It updates where Bellows patches. */
export function roleOfItsChart() {
  const metadata = { name: NAME, namespace: "kube-system" };
  const everywhere = [
    rule("", "pods namespaces persistentvolumes persistentvolumeclaims configmaps services", READ),
    rule("", "nodes", [...READ, "update"]),
    rule("", "events pods/eviction", ["create"]),
    rule("apps", "daemonsets deployments replicasets statefulsets", READ),
    rule("batch", "jobs", READ),
    rule("policy", "poddisruptionbudgets", ["list", "watch"]),
    rule("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities volumeattachments", READ),
    rule("coordination.k8s.io", "leases", ["create"]),
    rule("coordination.k8s.io", "leases", ["get", "update"], NAME),
  ];
  const atHome = [
    rule("", "configmaps", ["create"]),
    rule("", "configmaps", ["get", "update", "delete"], `${NAME}-status`),
  ];
  const subjects = [{ kind: "ServiceAccount", ...metadata }];
  const bound = (kind, metadata, rules) => [
    { kind, metadata, rules },
    { kind: `${kind}Binding`, metadata, subjects, roleRef: { kind, name: NAME } },
  ];
  return [
    { kind: "ServiceAccount", metadata },
    ...bound("ClusterRole", { name: NAME }, everywhere),
    ...bound("Role", metadata, atHome),
  ];
}

export const holderOf = async (plane) => (await plane.get("Lease", LEASE))?.spec.holderIdentity;

/** Holds the Lease, which must be free, until the returned function is called. It is then left to expire. */
export async function holdLease(plane) {
  if (![undefined, "", NAME].includes(await holderOf(plane))) throw new Error("The Lease is taken");
  const renew = () =>
    plane.apply({
      kind: "Lease",
      metadata: { name: NAME, namespace: "kube-system" },
      spec: { holderIdentity: NAME, leaseDurationSeconds: 3, renewTime: new Date().toISOString().replace("Z", "000Z") },
    });
  await renew();
  let isHeld = true;
  const renewing = (async () => {
    for (; isHeld; await sleep(200)) await renew();
  })();
  const stop = () => {
    isHeld = false;
    return renewing;
  };
  plane.onStop(stop);
  return stop;
}
