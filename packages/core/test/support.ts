import { createSnapshot, plan } from "@bellows/core";
import { node, nodeGroup, pod } from "@bellows/core/testing";

export const NOW = Date.UTC(2030, 0, 1);
export const MINUTE = 60_000;
export const HOST = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const GPU = "nvidia.com/gpu";
export const CA = "cluster-autoscaler.kubernetes.io/";
export const ZONES = ["zone-a", "zone-b", "zone-c"];

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export function snapshotOf(objects, extensions?) {
  const snapshot = createSnapshot(extensions);
  for (const object of objects.flat(Infinity)) snapshot.add(object);
  return snapshot;
}

/** Plans for a nested list of Kubernetes objects and node groups. The groups count as just read. */
export function planOf(world, { extensions, now = NOW, ...rest } = {}) {
  const all = world.flat(Infinity);
  const groups = all.filter((each) => !each.kind).map((group) => ({ ...group, readAt: now }));
  return plan({
    snapshot: snapshotOf(
      all.filter((each) => each.kind),
      extensions,
    ),
    groups,
    now,
    ...rest,
  });
}

/** The nodes ordered, by group or by `group@zone`. */
export function bought({ scaleUp }, byZone = false) {
  const counts = {};
  for (const { group, zone, count } of scaleUp) {
    const key = byZone ? `${group}@${zone}` : group;
    counts[key] = (counts[key] ?? 0) + count;
  }
  return counts;
}

export const unneeded = (result) => result.unneeded.map((each) => each.node).sort();
export const whyKept = (result, name) => result.kept.find((each) => each.node === name)?.reason;

export const sized = (name, cpu, more = {}) =>
  nodeGroup(name, {
    ...more,
    template: { ...more.template, allocatable: { cpu, memory: `${cpu * 4}Gi`, ...more.template?.allocatable } },
  });

export const app = (name, cpu, more = {}) =>
  pod(name, {
    ...more,
    labels: { app: name.replace(/-\d+$/, ""), ...more.labels },
    requests: { cpu, ...more.requests },
  });

export const replicas = (name, count, cpu, more = {}) => times(count, (i) => app(`${name}-${i}`, cpu, more));

/** A node of 4 CPUs with none to spare. */
export const fullNode = (name, more = {}) => [
  node(name, more),
  pod(`filler-${name}`, { on: name, requests: { cpu: 4 } }),
];

export const noSchedule = (key, value?) => ({ key, ...(value && { value }), effect: "NoSchedule" });

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const term = (name, topologyKey) => ({ labelSelector: { matchLabels: { app: name } }, topologyKey });
export const near = (name, key = HOST) => ({ affinity: { podAffinity: { [REQUIRED]: [term(name, key)] } } });
export const apart = (name, key = HOST) => ({ affinity: { podAntiAffinity: { [REQUIRED]: [term(name, key)] } } });
export const spread = (name, key, more = {}) => ({
  topologySpreadConstraints: [{ ...term(name, key), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...more }],
});

export const daemonSet = (name, container, spec = {}) => ({
  kind: "DaemonSet",
  metadata: { name, namespace: "kube-system" },
  spec: { template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, ...container }], ...spec } } },
});

export const budget = (name, selects, status, spec = {}) => ({
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { selector: { matchLabels: { app: selects } }, ...spec },
  status: typeof status === "number" ? { disruptionsAllowed: status } : status,
});

export const mounts = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});

/** A bound claim and its volume, which only nodes with `key=zone` reach. */
export const volumeIn = (name, zone, key = ZONE, accessModes = ["ReadWriteOnce"]) => [
  {
    kind: "PersistentVolume",
    metadata: { name },
    spec: {
      capacity: { storage: "1Gi" },
      csi: { driver: "disk.example.com", volumeHandle: name },
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [zone] }] }] },
      },
    },
  },
  {
    kind: "PersistentVolumeClaim",
    metadata: { name, annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
    spec: { volumeName: name, accessModes },
  },
];
