import { createSnapshot, groupFromDocument, type KubeObject, plan } from "@bellows/core";

/** What a release needs. It may go ahead if there are no `problems`. */
export interface Verdict {
  orders: string[];
  dollarsPerHour: number;
  problems: string[];
}

/** A Kubernetes object or a `NodeGroup`, with the fields that this check reads itself. */
export interface Document {
  kind?: string;
  metadata?: { name?: string; namespace?: string };
  spec?: { replicas?: number; template?: { metadata?: object; spec?: object } };
}

/** The pods that a Deployment would make. With no status, they count as unschedulable. */
function podsOf({ metadata: { name, namespace = "default" } = {}, spec = {} }: Document) {
  return Array.from({ length: spec.replicas ?? 1 }, (_, replica) => ({
    kind: "Pod",
    metadata: { ...spec.template?.metadata, name: `${name}-new-${replica}`, namespace },
    spec: spec.template?.spec,
  }));
}

/** Plans the release's Deployments on top of all that runs, as at the largest surge of a rollout. Changes nothing. */
export function checkCapacity(cluster: Document[], release: Document[], maxDollarsPerHour: number): Verdict {
  const now = Date.now();
  const pods = release.filter(({ kind }) => kind === "Deployment").flatMap(podsOf);
  const objects: KubeObject[] = [...cluster, ...pods];
  const snapshot = createSnapshot();
  for (const object of objects) snapshot.add(object);
  const groups = cluster
    .filter(({ kind }) => kind === "NodeGroup")
    .map((it) => groupFromDocument(it, { snapshot, now }));

  const { scaleUp, pending } = plan({ snapshot, groups, now });

  const released = new Set(pods.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  const problems = pending
    .filter(({ pod, outcome }) => released.has(pod) && !["fits", "booting", "scale-up"].includes(outcome))
    .map(({ pod, reason, groups = [] }) => {
      const refusals = groups.map(({ group, message }) => `${group}: ${message}`);
      return `${pod} would not run: ${refusals.join("; ") || reason.message}`;
    });
  if (pods.length === 0) problems.push("the release has no Deployment with replicas");
  const dollarsPerHour = scaleUp.reduce((total, order) => total + order.dollarsPerHour, 0);
  if (dollarsPerHour > maxDollarsPerHour) problems.push(`that is over the budget of $${maxDollarsPerHour} an hour`);
  return { orders: scaleUp.map(({ group, zone, count }) => `+${count} ${group} ${zone}`), dollarsPerHour, problems };
}
