/** What the workload builders take. Pods are labelled `app: NAME`. */
export interface Workload {
  namespace?: string;
  /** Default: `100m`. */
  cpu?: string;
  /** Default: `64Mi`. */
  memory?: string;
  /** Further requests, such as GPUs. */
  extended?: Record<string, string>;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** A PersistentVolumeClaim to mount. */
  claim?: string;
  /** Laid over the pod's spec: `nodeSelector`, `affinity`, `tolerations`, `nodeName` and so on. */
  spec?: object;
}

function podTemplate(
  name: string,
  { cpu = "100m", memory = "64Mi", extended, labels, annotations, claim, spec }: Workload,
) {
  return {
    metadata: { labels: { app: name, ...labels }, annotations },
    spec: {
      containers: [
        { name: "main", image: "none", resources: { requests: { cpu, memory, ...extended }, limits: extended } },
      ],
      volumes: claim ? [{ name: "data", persistentVolumeClaim: { claimName: claim } }] : undefined,
      ...spec,
    },
  };
}

function controller(kind: string, name: string, workload: Workload, spec: object = {}) {
  const template = podTemplate(name, workload);
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name, namespace: workload.namespace ?? "default" },
    spec: { selector: { matchLabels: { app: template.metadata.labels.app } }, template, ...spec },
  };
}

/** A pod with no controller. */
export function barePod(name: string, workload: Workload = {}) {
  const { metadata, spec } = podTemplate(name, workload);
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: workload.namespace ?? "default", ...metadata },
    spec,
  };
}

/** Default: one replica. */
export const deployment = (name: string, workload: Workload & { replicas?: number } = {}) =>
  controller("Deployment", name, workload, { replicas: workload.replicas ?? 1 });

/**
 * Unless `spec` says otherwise, tolerates every taint and outranks other pods,
 * as the scheduler may fill a new node before this pod exists.
 */
export function daemonSet(name: string, workload: Workload = {}) {
  const spec = { tolerations: [{ operator: "Exists" }], priorityClassName: "system-node-critical", ...workload.spec };
  return controller("DaemonSet", name, { ...workload, spec });
}

/** A budget over the pods labelled `app: NAME`, or `app: APP` if that is given. */
export function disruptionBudget(
  name: string,
  rule: { minAvailable?: number | string; maxUnavailable?: number | string; app?: string; namespace?: string },
) {
  const { app = name, namespace = "default", ...limit } = rule;
  const spec = { selector: { matchLabels: { app } }, ...limit };
  return { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name, namespace }, spec };
}

/** A CSI volume in one zone and its claim, both called `name`. The controller manager completes the binding. */
export function zonalVolume(name: string, zone: string, { namespace = "default", driver = "disk.csi.test" } = {}) {
  const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const inZone = { matchExpressions: [{ key: "topology.kubernetes.io/zone", operator: "In", values: [zone] }] };
  const volume = {
    ...shared,
    capacity: { storage: "1Gi" },
    csi: { driver, volumeHandle: name },
    claimRef: { namespace, name },
    nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
  };
  const claim = { ...shared, volumeName: name, resources: { requests: { storage: "1Gi" } } };
  return [
    { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec: volume },
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name, namespace }, spec: claim },
  ];
}
