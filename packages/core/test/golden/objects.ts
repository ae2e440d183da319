// Builders for the clusters of the golden files.
import { group, HOST, node, pod, workload, ZONE } from "../../../simulator/test/support.ts";

export { budget, group, HOST, node, pod, times, workload, ZONE } from "../../../simulator/test/support.ts";

export const GPU = "nvidia.com/gpu";
export const KEEP = { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" };
export const taint = (key, value = undefined) => ({ key, value, effect: "NoSchedule" });

/** A ReplicaSet with a pod for each place: a node's name, or `null` for a pending one. */
export const app = (name, places, more = {}) => [
  workload("ReplicaSet", name, { replicas: places.length }, more),
  places.map((on, i) => pod(`${name}-${i}`, { app: name, on: on ?? undefined, owner: `ReplicaSet/${name}`, ...more })),
];

/** A group with its nodes. It costs 5 cents for each CPU. */
export const fleet = (name, nodes = [], { cpu = "4", memory = "16Gi", ...spec } = {}) => [
  group(name, { cpu, memory, pricePerHour: Number(cpu) / 20, ...spec }),
  nodes.map((each) => node(each, { cpu, memory, zone: spec.zones?.[0], group: name })),
];

/** Pods that use up the CPUs of these nodes. */
export const filling = (...nodes) => app("filler", nodes, { cpu: "4" });

export const withMetadata = (object, more) => ({ ...object, metadata: { ...object.metadata, ...more } });

const term = (name, topologyKey) => ({ labelSelector: { matchLabels: { app: name } }, topologyKey });
const required = (name, key) => ({ requiredDuringSchedulingIgnoredDuringExecution: [term(name, key)] });
export const near = (name, key = HOST) => ({ affinity: { podAffinity: required(name, key) } });
export const apart = (name, key = HOST) => ({ affinity: { podAntiAffinity: required(name, key) } });
export const spread = (name, key) => ({
  topologySpreadConstraints: [{ ...term(name, key), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
});

/** A pending pod whose volume is in `zone`. */
export const podWithVolume = (zone, key = ZONE) => [
  {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: "disk" },
    spec: {
      claimRef: { namespace: "default", name: "data" },
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [zone] }] }] },
      },
    },
    status: { phase: "Bound" },
  },
  {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data", annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
    spec: { volumeName: "disk" },
    status: { phase: "Bound" },
  },
  app("db", [null], { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }),
];

export const agent = (cpu = "100m") =>
  workload("DaemonSet", "agent", {}, { cpu, memory: "64Mi", tolerations: [{ operator: "Exists" }] });
