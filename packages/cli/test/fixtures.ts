export const ZONE = "topology.kubernetes.io/zone";
export const NOW = "2026-03-01T12:00:00Z";
const LONG_AGO = "2026-01-01T00:00:00Z";

export const list = (...items) => ({ apiVersion: "v1", kind: "List", items: items.flat() });

export const group = (name, { cpu = 4, price = 0.2, template = {} } = {}) => ({
  apiVersion: "bellows/v1",
  kind: "NodeGroup",
  metadata: { name },
  spec: {
    maxSize: 100,
    zones: ["a"],
    pricePerHour: price,
    template: { allocatable: { cpu, memory: "16Gi" }, ...template },
  },
});

export const node = (name, of) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name, uid: name, creationTimestamp: LONG_AGO, labels: { "bellows/node-group": of, [ZONE]: "a" } },
  spec: { providerID: `fake://${name}` },
  status: {
    allocatable: { cpu: "4", memory: "16Gi", pods: "110" },
    conditions: [{ type: "Ready", status: "True", lastTransitionTime: LONG_AGO }],
  },
});

export const podSpec = (cpu, spec = {}) => ({
  containers: [{ name: "main", image: "none", resources: { requests: { cpu } } }],
  ...spec,
});

/** Running if `spec.nodeName` is given, otherwise unschedulable. */
export const pod = (name, cpu = "1", spec = {}, owner = name.replace(/-\d+$/, "")) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: {
    name,
    namespace: "default",
    uid: name,
    creationTimestamp: LONG_AGO,
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: owner, uid: owner, controller: true }],
  },
  spec: podSpec(cpu, spec),
  status:
    "nodeName" in spec
      ? { phase: "Running" }
      : { phase: "Pending", conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] },
});

export const pods = (name, count, cpu?, spec?) =>
  Array.from({ length: count }, (_, i) => pod(`${name}-${i}`, cpu, spec));

export const workload = (kind, name, spec = {}, template = podSpec("1")) => ({
  apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
  kind,
  metadata: { name, namespace: "default" },
  spec: {
    selector: kind === "Job" ? undefined : { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: template },
    ...spec,
  },
});

export const priorityConfigMap = (priorities) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "cluster-autoscaler-priority-expander", namespace: "kube-system" },
  data: { priorities },
});
