import { createSimulation } from "../src/index.ts";

export const ZONE = "topology.kubernetes.io/zone";
export const HOST = "kubernetes.io/hostname";
export const signal = new AbortController().signal;
const LONG_AGO = "2020-01-01T00:00:00Z";

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export function node(
  name,
  { cpu = "4", memory = "16Gi", zone = "a", labels = {}, taints = [], group = undefined } = {},
) {
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name,
      creationTimestamp: LONG_AGO,
      labels: { [HOST]: name, [ZONE]: zone, ...(group && { "bellows/node-group": group }), ...labels },
    },
    spec: { taints },
    status: { allocatable: { cpu, memory, pods: "110" }, conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function template(app, { cpu = "1", memory = "1Gi", annotations = undefined, ...spec } = {}) {
  const containers = [{ name: "main", resources: { requests: { cpu, memory } } }];
  return { metadata: { labels: { app }, annotations }, spec: { containers, ...spec } };
}

/** Running if `on` names a node. `owner` is `Kind/name`. */
export function pod(name, { app = name, on = undefined, owner = undefined, created = LONG_AGO, ...rest } = {}) {
  const { metadata, spec } = template(app, rest);
  const [kind, ownerName] = owner?.split("/") ?? [];
  const ownerReferences = owner && [{ apiVersion: "apps/v1", kind, name: ownerName, uid: owner, controller: true }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, name, creationTimestamp: created, ownerReferences },
    spec: { ...spec, nodeName: on },
    status: on && { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
  };
}

export const workload = (kind, name, spec, podOptions = {}) => ({
  apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
  kind,
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: template(name, podOptions), ...spec },
});

export const deployment = (name, replicas, podOptions = {}) => workload("Deployment", name, { replicas }, podOptions);

export const budget = (name, app, spec) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { selector: { matchLabels: { app } }, ...spec },
});

export const group = (name, { cpu = "4", memory = "16Gi", zones = ["a"], ...spec } = {}) => ({
  apiVersion: "bellows/v1",
  kind: "NodeGroup",
  metadata: { name },
  spec: { maxSize: 1000, zones, pricePerHour: 1, template: { allocatable: { cpu, memory } }, ...spec },
});

/** A cluster without an autoscaler, run until what it was given has started. */
export async function cluster(objects, config = {}) {
  const sim = createSimulation({ objects: objects.flat(), autoscale: false, ...config });
  await sim.advance("5s");
  return sim;
}

export const named = (sim, name) => sim.pods().find(({ metadata }) => metadata.name === name);
export const live = (sim, app) =>
  sim.pods({ app }).filter(({ metadata, status }) => !metadata.deletionTimestamp && status.phase !== "Succeeded");
export const ready = (sim, app) =>
  live(sim, app).filter(({ status }) => status.conditions?.some((it) => it.type === "Ready" && it.status === "True"));
export const refOf = ({ metadata: { namespace, name, uid } }) => ({ namespace, name, uid });
export const evict = async (sim, target, more = {}) =>
  (await sim.cluster.evictPod({ ...refOf(target), ...more }, signal)).outcome;

/** How many of the app's pods are on each node. */
export function spread(sim, app) {
  const counts = {};
  for (const { spec } of live(sim, app))
    counts[spec.nodeName ?? "pending"] = (counts[spec.nodeName ?? "pending"] ?? 0) + 1;
  return counts;
}
