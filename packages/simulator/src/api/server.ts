import {
  BellowsError,
  type Cluster,
  type ClusterFeed,
  memoryStateStore,
  type NodePatch,
  type ObjectKind,
  type OptionalKind,
  type StateStore,
} from "@bellows/core";
import type { World } from "../world.ts";
import { evictPod } from "./eviction.ts";
import type { ApiObject } from "./objects.ts";

export const WATCHED: readonly (ObjectKind | OptionalKind)[] = [
  "Namespace",
  "Node",
  "Pod",
  "DaemonSet",
  "PodDisruptionBudget",
  "PersistentVolume",
  "PersistentVolumeClaim",
  "StorageClass",
  "CSINode",
  "CSIDriver",
  "CSIStorageCapacity",
  "VolumeAttachment",
  "ReplicaSet",
  "StatefulSet",
  "Job",
];
export const watchedKind = ({ kind }: ApiObject) => WATCHED.find((name) => name === kind);

export const CALLS = [
  "readNode",
  "listPodsOn",
  "patchNode",
  "evictPod",
  "deleteNode",
  "load",
  "save",
  "clear",
] as const;

/** Makes calls to the cluster and its state store fail. */
export interface CallFault {
  /** The methods that fail. Default: all. */
  calls?: (typeof CALLS)[number][];
  /** How long the fault lasts, in milliseconds. Default: no limit. */
  forMs?: number;
  /** How many calls fail. Default: 1, or with `forMs` no limit. */
  times?: number;
  /** Whether the call takes effect before it fails. Default: false. */
  lostReply?: boolean;
}

interface Watcher {
  feed: ClusterFeed;
  /** Changes on their way, oldest first. */
  backlog: { dueAt: number; deliver(): void }[];
}

/** Core's `Cluster` port over the store, with the faults that can be put in its way. */
export class ApiServer {
  /** Evictions that began a pod's termination. */
  evictions = 0;
  readonly #world: World;
  readonly #lagMs: number;
  readonly #watchers = new Set<Watcher>();
  #faults: (CallFault & { until: number; left: number })[] = [];
  #stall = { since: 0, until: 0 };

  constructor(world: World, watchLagMs: number) {
    this.#world = world;
    this.#lagMs = watchLagMs;
    let flushAt: number | undefined;
    world.store.onAny((object, { deleted }) => {
      const kind = watchedKind(object);
      if (!kind || this.#watchers.size === 0) return;
      const dueAt = world.now() + this.#lagMs;
      for (const { feed, backlog } of this.#watchers) {
        backlog.push({ dueAt, deliver: () => (deleted ? feed.remove(kind, object) : feed.upsert(kind, object)) });
      }
      if (flushAt !== dueAt) world.after(this.#lagMs, () => this.#flush());
      flushAt = dueAt;
    });
  }

  /** Holds back every change for a while. Watches that start meanwhile still get a current listing. */
  stall(forMs: number): void {
    const now = this.#world.now();
    const { since, until } = this.#stall;
    this.#stall = { since: now < until ? since : now, until: Math.max(until, now + forMs) };
    this.#world.after(forMs, () => this.#flush());
  }

  /** Drops the changes that are on their way, ends a stall, and lists everything afresh. */
  relist(): void {
    this.#stall = { since: 0, until: 0 };
    for (const watcher of this.#watchers) this.#list(watcher);
  }

  fail(fault: CallFault): void {
    const left = fault.times ?? (fault.forMs === undefined ? 1 : Infinity);
    this.#faults.push({ ...fault, left, until: this.#world.now() + (fault.forMs ?? Infinity) });
  }

  port(): Cluster & { stateStore: StateStore } {
    const { store } = this.#world;
    const state = memoryStateStore();
    return {
      watch: async (feed, signal) => {
        signal.throwIfAborted();
        const watcher: Watcher = { feed, backlog: [] };
        const began = this.#world.now();
        this.#watchers.add(watcher);
        signal.addEventListener("abort", () => this.#watchers.delete(watcher), { once: true });
        this.#list(watcher);
        return {
          stalenessMs: () => (this.#stalled() ? this.#world.now() - Math.max(began, this.#stall.since) : 0),
          now: () => this.#world.now(),
        };
      },
      readNode: (name, signal) => this.#call("readNode", signal, () => store.get("Node", name)),
      listPodsOn: (node, signal) => this.#call("listPodsOn", signal, () => store.podsOn(node)),
      patchNode: (name, patch, signal) => this.#call("patchNode", signal, () => this.#patchNode(name, patch)),
      evictPod: (ref, signal) =>
        this.#call("evictPod", signal, () => {
          const repeat = store.get("Pod", `${ref.namespace}/${ref.name}`)?.metadata.deletionTimestamp;
          const result = evictPod(this.#world, ref);
          if (result.outcome === "evicted" && !repeat) this.evictions++;
          return result;
        }),
      deleteNode: (node, signal) =>
        this.#call("deleteNode", signal, () => store.remove({ kind: "Node", metadata: node })),
      stateStore: {
        load: (signal) => this.#call("load", signal, () => state.load(signal)),
        save: (text, expected, signal) => this.#call("save", signal, () => state.save(text, expected, signal)),
        clear: (signal) => this.#call("clear", signal, () => state.clear(signal)),
      },
    };
  }

  #stalled(): boolean {
    return this.#world.now() < this.#stall.until;
  }

  #flush(): void {
    if (this.#stalled()) return;
    for (const { backlog } of this.#watchers) {
      const due = backlog.findLastIndex(({ dueAt }) => dueAt <= this.#world.now()) + 1;
      for (const change of backlog.splice(0, due)) change.deliver();
    }
  }

  #list(watcher: Watcher): void {
    watcher.backlog.length = 0;
    for (const kind of WATCHED) {
      const listing = watcher.feed.relist(kind);
      for (const object of this.#world.store.list(kind)) listing.add(object);
      listing.commit();
    }
  }

  async #call<T>(name: (typeof CALLS)[number], signal: AbortSignal, act: () => T | Promise<T>): Promise<T> {
    signal.throwIfAborted();
    this.#faults = this.#faults.filter(({ until, left }) => left > 0 && until > this.#world.now());
    const fault = this.#faults.find(({ calls }) => calls?.includes(name) ?? true);
    if (!fault) return act();
    fault.left--;
    if (fault.lostReply) await act();
    throw new BellowsError(
      "cluster-failed",
      `${name}: ${fault.lostReply ? "the reply was lost" : "the API server is down"}`,
    );
  }

  #patchNode(name: string, patch: NodePatch): "patched" | "conflict" | "gone" {
    const node = this.#world.store.get("Node", name);
    if (!node) return "gone";
    if (node.metadata.resourceVersion !== patch.resourceVersion) return "conflict";
    if (new Set(patch.taints.map(({ key, effect }) => `${key}:${effect}`)).size < patch.taints.length) {
      throw new BellowsError("cluster-failed", `node ${name}: two taints have the same key and effect`);
    }
    const annotations = { ...node.metadata.annotations };
    for (const [key, value] of Object.entries(patch.annotations)) {
      if (value === null) delete annotations[key];
      else annotations[key] = value;
    }
    const unschedulable = (patch.unschedulable ?? node.spec.unschedulable) || undefined;
    const spec = { ...node.spec, taints: structuredClone(patch.taints), unschedulable };
    this.#world.store.put({ ...node, metadata: { ...node.metadata, annotations }, spec });
    return "patched";
  }
}
