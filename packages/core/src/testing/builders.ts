import type { KubeObject, Taint } from "../api/cluster.ts";
import { BellowsError } from "../api/errors.ts";
import type { NodeGroup } from "../api/provider.ts";
import { HOSTNAME, ZONE } from "../model/labels.ts";

type Quantities = Record<string, string | number>;

const LONG_AGO = Date.UTC(2020, 0, 1);
const SIZE = { cpu: "4", memory: "16Gi", pods: "110" };
const DEFAULT_ZONE = "zone-a";
const providerIdOf = (node: string) => `test://${node}`;

/** A misspelt option would quietly test something else. */
function refuseUnknown(builder: string, options: object, known: string): void {
  const unknown = Object.keys(options).find((key) => !known.split(" ").includes(key));
  if (unknown)
    throw new BellowsError("invalid-option", `${builder}: ${unknown}: is not known; the options are ${known}`);
}

/** What `pod` takes. */
export interface PodOptions {
  /** Default: `default`. */
  namespace?: string;
  /** The node that it runs on. Default: none, and it is marked unschedulable. */
  on?: string;
  /** Laid over 100m of CPU and 128Mi of memory. */
  requests?: Quantities;
  /** Default: none. */
  labels?: Record<string, string>;
  /** Default: none. */
  annotations?: Record<string, string>;
  /** Its controller; `null` for none. Default: a ReplicaSet named as its `app` label, or as the pod. */
  owner?: { kind: string; name: string } | null;
  /** In epoch milliseconds. Default: the start of 2020. */
  createdAt?: number;
  /** Further fields of its metadata. */
  metadata?: object;
  /** Further fields of its spec, such as `affinity`. */
  spec?: object;
  /** Further fields of its status. */
  status?: object;
}

/** A Pod object for `Snapshot.add`. */
export function pod(name: string, options: PodOptions = {}): KubeObject {
  refuseUnknown("pod", options, "namespace on requests labels annotations owner createdAt metadata spec status");
  const { namespace = "default", on, labels, annotations, createdAt = LONG_AGO } = options;
  const { owner = { kind: "ReplicaSet", name: labels?.app ?? name } } = options;
  const requests = { cpu: "100m", memory: "128Mi", ...options.requests };
  const condition = on
    ? { type: "Ready", status: "True" }
    : { type: "PodScheduled", status: "False", reason: "Unschedulable" };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name,
      namespace,
      uid: `pod-${namespace}-${name}`,
      creationTimestamp: new Date(createdAt).toISOString(),
      labels,
      annotations,
      ownerReferences: owner ? [{ ...owner, uid: `${owner.kind}-${owner.name}`, controller: true }] : undefined,
      ...options.metadata,
    },
    spec: { nodeName: on, containers: [{ name: "main", image: "pause", resources: { requests } }], ...options.spec },
    status: { phase: on ? "Running" : "Pending", conditions: [condition], ...options.status },
  };
}

/** What `node` takes. */
export interface NodeOptions {
  /** Laid over 4 CPUs, 16Gi of memory and 110 pods. */
  allocatable?: Quantities;
  /** Default: `zone-a`. */
  zone?: string;
  /** Beside its host name and zone. */
  labels?: Record<string, string>;
  /** Default: none. */
  annotations?: Record<string, string>;
  /** Default: none. */
  taints?: Taint[];
  /** Default: true. */
  ready?: boolean;
  /** Default: false. */
  cordoned?: boolean;
  /** In epoch milliseconds. Default: the start of 2020. */
  createdAt?: number;
}

/** A Node object for `Snapshot.add`. Name it in a `nodeGroup`'s `nodes` to make it managed. */
export function node(name: string, options: NodeOptions = {}): KubeObject {
  refuseUnknown("node", options, "allocatable zone labels annotations taints ready cordoned createdAt");
  const { zone = DEFAULT_ZONE, annotations, taints, ready = true, cordoned, createdAt = LONG_AGO } = options;
  const allocatable = { ...SIZE, ...options.allocatable };
  const labels = { [HOSTNAME]: name, [ZONE]: zone, ...options.labels };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, uid: `node-${name}`, creationTimestamp: new Date(createdAt).toISOString(), labels, annotations },
    spec: { providerID: providerIdOf(name), taints, unschedulable: cordoned },
    status: { capacity: allocatable, allocatable, conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
  };
}

/** What `nodeGroup` takes: any field of a group, and the names of its nodes. */
export interface NodeGroupOptions extends Partial<Omit<NodeGroup, "name">> {
  /** Each becomes a running instance, beside those in `instances`. Default: none. */
  nodes?: string[];
}

/**
 * A group of 0 to 100 nodes like `node`'s in `zone-a`, whose taints are known in full and whose target size is its
 * number of instances. It is read at the time when `manualClock` starts.
 */
export function nodeGroup(name: string, { nodes = [], template, ...rest }: NodeGroupOptions = {}): NodeGroup {
  const running = nodes.map((id) => ({ id, state: "running" as const, providerId: providerIdOf(id) }));
  const instances = [...running, ...(rest.instances ?? [])];
  return {
    name,
    readAt: Date.UTC(2030, 0, 1),
    minSize: 0,
    maxSize: 100,
    targetSize: instances.filter(({ state }) => state === "running" || state === "starting").length,
    zones: [DEFAULT_ZONE],
    ...rest,
    template: { taintsComplete: true, ...template, allocatable: { ...SIZE, ...template?.allocatable } },
    instances,
  };
}
