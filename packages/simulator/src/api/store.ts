import type { Clock } from "@bellows/core";
import { type ApiObject, isKind, type Kinds, keyOf, type LabelSelector, type Pod, timestamp } from "./objects.ts";
import { selects } from "./selectors.ts";

/** Told of each write as it happens. It must only take note: writes of its own belong on the agenda. */
type Listener<T> = (object: T, change: { before: T | undefined; deleted: boolean }) => void;

/** Pods by some key of theirs. A key without pods takes no memory. */
export class PodIndex {
  readonly #pods = new Map<string, Map<string, Pod>>();
  readonly #keys: (pod: Pod) => string[];

  constructor(store: Store, keys: (pod: Pod) => string[]) {
    this.#keys = keys;
    store.on("Pod", (pod, { before, deleted }) => this.#update(keyOf(pod), before, deleted ? undefined : pod));
  }

  get(key: string): Pod[] {
    return [...(this.#pods.get(key)?.values() ?? [])];
  }

  #update(name: string, before: Pod | undefined, after: Pod | undefined): void {
    const keys = after ? this.#keys(after) : [];
    for (const key of before ? this.#keys(before) : []) {
      const pods = this.#pods.get(key);
      if (!keys.includes(key) && pods?.delete(name) && pods.size === 0) this.#pods.delete(key);
    }
    if (after) for (const key of keys) this.#pods.set(key, (this.#pods.get(key) ?? new Map()).set(name, after));
  }
}

/** The API server's storage: objects by kind and key, each write under a new resource version. */
export class Store {
  readonly #objects = new Map<string, Map<string, ApiObject>>();
  readonly #listeners: Listener<ApiObject>[] = [];
  readonly #clock: Clock;
  readonly #byNode = new PodIndex(this, ({ spec }) => (spec.nodeName ? [spec.nodeName] : []));
  readonly #byLabel = new PodIndex(this, ({ metadata }) =>
    Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`),
  );
  #version = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get<K extends keyof Kinds>(kind: K, key: string): Kinds[K] | undefined;
  get(kind: string, key: string): ApiObject | undefined;
  get(kind: string, key: string): ApiObject | undefined {
    return this.#objects.get(kind)?.get(key);
  }

  list<K extends keyof Kinds>(kind: K): Kinds[K][];
  list(kind: string): ApiObject[];
  list(kind: string): ApiObject[] {
    return [...(this.#objects.get(kind)?.values() ?? [])];
  }

  /** The object as it is now, unless it is gone or another has taken its name. */
  current<T extends ApiObject>(object: T): T | undefined {
    const found = this.get(object.kind, keyOf(object));
    return found?.metadata.uid === object.metadata.uid ? (found as T) : undefined;
  }

  podsOn(node: string): Pod[] {
    return this.#byNode.get(node);
  }

  /** The selected pods, of every namespace. */
  podsMatching(selector: LabelSelector | undefined): Pod[] {
    if (!selector) return [];
    const [label] = Object.entries(selector.matchLabels ?? {});
    const pods = label ? this.#byLabel.get(label.join("=")) : this.list("Pod");
    return pods.filter((pod) => selects(selector, pod.metadata.labels));
  }

  /** Creates or replaces an object. With another uid, it is a deletion and a creation. */
  put<T extends ApiObject>(object: T): T {
    const key = keyOf(object);
    let before = this.get(object.kind, key);
    if (before && object.metadata.uid && object.metadata.uid !== before.metadata.uid) {
      this.remove(before);
      before = undefined;
    }
    const resourceVersion = String(++this.#version);
    const uid =
      before?.metadata.uid ?? object.metadata.uid ?? `00000000-0000-4000-8000-${resourceVersion.padStart(12, "0")}`;
    const creationTimestamp =
      before?.metadata.creationTimestamp ?? object.metadata.creationTimestamp ?? timestamp(this.#clock.now());
    const stored = { ...object, metadata: { ...object.metadata, uid, creationTimestamp, resourceVersion } };
    this.#objects.set(object.kind, (this.#objects.get(object.kind) ?? new Map()).set(key, stored));
    for (const listener of this.#listeners) listener(stored, { before, deleted: false });
    return stored;
  }

  remove(object: ApiObject): void {
    const before = this.current(object);
    if (!before) return;
    this.#objects.get(before.kind)?.delete(keyOf(before));
    for (const listener of this.#listeners) listener(before, { before, deleted: true });
  }

  onAny(listener: Listener<ApiObject>): void {
    this.#listeners.push(listener);
  }

  on<K extends keyof Kinds>(kind: K, listener: Listener<Kinds[K]>): void {
    this.onAny((object, change) => {
      if (isKind(object, kind)) listener(object, change as { before: Kinds[K] | undefined; deleted: boolean });
    });
  }
}
