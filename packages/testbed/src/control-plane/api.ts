import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** An object to be written. */
export interface Manifest {
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
}

/** An object as the API server has it. */
export interface Stored extends Manifest {
  apiVersion: string;
  metadata: Manifest["metadata"] & {
    uid: string;
    resourceVersion: string;
    deletionTimestamp?: string;
    ownerReferences?: { kind: string }[];
  };
  spec?: Record<string, unknown>;
  status?: Record<string, unknown>;
}

/** API version, whether namespaced, and kinds. */
const KINDS: [string, boolean, string][] = [
  ["v1", true, "Pod ConfigMap Event ServiceAccount PersistentVolumeClaim Service"],
  ["v1", false, "Node Namespace PersistentVolume"],
  ["apps/v1", true, "Deployment DaemonSet ReplicaSet StatefulSet"],
  ["batch/v1", true, "Job"],
  ["policy/v1", true, "PodDisruptionBudget"],
  ["coordination.k8s.io/v1", true, "Lease"],
  ["scheduling.k8s.io/v1", false, "PriorityClass"],
  ["node.k8s.io/v1", false, "RuntimeClass"],
  ["storage.k8s.io/v1", true, "CSIStorageCapacity"],
  ["storage.k8s.io/v1", false, "StorageClass CSINode CSIDriver VolumeAttachment"],
  ["resource.k8s.io/v1", true, "ResourceClaim ResourceClaimTemplate"],
  ["resource.k8s.io/v1", false, "DeviceClass ResourceSlice"],
  ["rbac.authorization.k8s.io/v1", true, "Role RoleBinding"],
  ["rbac.authorization.k8s.io/v1", false, "ClusterRole ClusterRoleBinding"],
  ["admissionregistration.k8s.io/v1", false, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"],
];

function locate(kind: string) {
  const row = KINDS.find(([, , kinds]) => kinds.split(" ").includes(kind));
  if (!row) throw new Error(`The testbed does not know the kind ${kind}; use request() or kubectl()`);
  const [apiVersion, namespaced] = row;
  const plural = `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const collection = (namespace?: string) =>
    `${root}${namespaced && namespace ? `/namespaces/${namespace}` : ""}/${plural}`;
  const one = (id: string) => {
    const [name, namespace = "default"] = id.split("/").reverse();
    return `${collection(namespace)}/${name}`;
  };
  return { apiVersion, collection, one };
}

/** An answer other than success. */
export class ApiError extends Error {
  readonly code: number;
  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** For `catch`: swallows the given HTTP codes. */
export const ignoring =
  (...codes: number[]) =>
  (error: unknown) => {
    if (!(error instanceof ApiError && codes.includes(error.code))) throw error;
    return undefined;
  };

/** `namespace/name`, or the name alone outside namespaces. */
export const idOf = ({ metadata: { namespace, name } }: Manifest) => (namespace ? `${namespace}/${name}` : name);

/**
 * An administrator's raw client, independent of the adapter under test. An object's id is `namespace/name`, or a name
 * alone for the `default` namespace and for kinds without one.
 */
export function rawApi(server: string, ca: string, token: string) {
  const agent = new Agent({ keepAlive: true, ca, maxSockets: 32 });
  const open = (method: string, path: string, body?: object, type = "application/json", signal?: AbortSignal) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const json = body ? JSON.stringify(body) : "";
      const headers = {
        authorization: `Bearer ${token}`,
        "content-type": type,
        "content-length": Buffer.byteLength(json),
      };
      request(server + path, { method, agent, headers, signal }, resolve)
        .on("error", reject)
        .end(json);
    });
  async function send<T = Stored>(method: string, path: string, body?: object, type?: string): Promise<T> {
    const response = await open(method, path, body, type, AbortSignal.timeout(60_000));
    const answer = await text(response);
    const code = response.statusCode ?? 0;
    if (code >= 300) throw new ApiError(code, `${method} ${path}: ${code} ${answer.slice(0, 1500)}`);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : (answer as T);
  }
  const merge = (path: string, patch: object) => send("PATCH", path, patch, "application/merge-patch+json");
  type Listing<T> = { items: T[]; metadata: { resourceVersion: string } };

  const api = {
    /** Any call. Rejects with an `ApiError`. */
    request: send,
    /** Creates an object; `apiVersion` may be left out. */
    create<M extends Manifest>(object: M) {
      const { apiVersion, collection } = locate(object.kind);
      return send("POST", collection(object.metadata.namespace ?? "default"), { apiVersion, ...object });
    },
    /** Creates each object in turn, or merges it into the one that exists. */
    async apply(...objects: (Manifest | Manifest[])[]): Promise<Stored[]> {
      const stored: Stored[] = [];
      for (const object of objects.flat()) {
        stored.push(
          (await api.create(object).catch(ignoring(409))) ?? (await api.patch(object.kind, idOf(object), object)),
        );
      }
      return stored;
    },
    /** The object, or `undefined` if there is none. */
    get: <T = Stored>(kind: string, id: string) => send<T>("GET", locate(kind).one(id)).catch(ignoring(404)),
    /** Objects with their `kind`, from all namespaces unless one is named. */
    async list<T = Stored>(
      kind: string,
      filter: { namespace?: string; labelSelector?: string; fieldSelector?: string } = {},
    ) {
      const { namespace, ...selectors } = filter;
      const { apiVersion, collection } = locate(kind);
      const { items } = await send<Listing<T>>("GET", `${collection(namespace)}?${new URLSearchParams(selectors)}`);
      return items.map((item): T => ({ apiVersion, kind, ...item }));
    },
    /** A JSON merge patch. */
    patch: (kind: string, id: string, patch: object) => merge(locate(kind).one(id), patch),
    /** Merges into the object's `status`. */
    patchStatus: (kind: string, id: string, status: object, metadata: object = {}) =>
      merge(`${locate(kind).one(id)}/status`, { metadata, status }),
    /** Sets a Deployment's replicas. */
    scale: (id: string, replicas: number) => api.patch("Deployment", id, { spec: { replicas } }),
    /** Succeeds if there is no such object. `options` are the API's DeleteOptions. */
    async delete(kind: string, id: string, options: object = {}) {
      await send("DELETE", locate(kind).one(id), options).catch(ignoring(404));
    },
    /** Deletes every object of a kind in one namespace, or of a kind that has none, with no grace period. */
    async deleteAll(kind: string, namespace = "default") {
      await send("DELETE", locate(kind).collection(namespace), { gracePeriodSeconds: 0 });
    },
    /** Keeps `objects`, by id, in step with the server until the connection ends or `signal` aborts. */
    async mirror(kind: string, objects: Map<string, Stored>, signal: AbortSignal) {
      const path = locate(kind).collection();
      const { items, metadata } = await send<Listing<Stored>>("GET", path);
      objects.clear();
      for (const item of items) objects.set(idOf(item), item);
      const watch = `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`;
      const response = await open("GET", watch, undefined, undefined, signal);
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line);
        if (type === "DELETED") objects.delete(idOf(object));
        else if (type === "ADDED" || type === "MODIFIED") objects.set(idOf(object), object);
      }
    },
    /** Closes kept connections. */
    disconnect: () => agent.destroy(),
  };
  return api;
}

export type RawApi = ReturnType<typeof rawApi>;
