import { type CapiObject, KINDS, type Kind } from "./api.ts";

interface Change {
  dueAt: number;
  object: CapiObject;
  isGone: boolean;
}

const byKind = <T>(make: () => T) => Object.fromEntries(KINDS.map((kind) => [kind, make()])) as Record<Kind, T>;

/** A controller's view of a namespace. Each kind has a watch of its own, so one may be behind another. */
export class Cache {
  readonly #objects = byKind(() => new Map<string, CapiObject>());
  readonly #queued = byKind((): Change[] => []);
  readonly #seen = byKind(() => 0);
  readonly #frozen = new Set<Kind>();

  add(object: CapiObject, isGone: boolean, lagMs: number): void {
    this.#queued[object.kind].push({ dueAt: Date.now() + lagMs, object, isGone });
  }

  /** Applies the changes whose time has come. */
  refresh(): void {
    for (const kind of KINDS.filter((each) => !this.#frozen.has(each))) {
      const queue = this.#queued[kind];
      while (queue[0] && queue[0].dueAt <= Date.now()) {
        const { object, isGone } = queue.shift() as Change;
        if (isGone) this.#objects[kind].delete(object.metadata.name);
        else this.#objects[kind].set(object.metadata.name, object);
        this.#seen[kind] = Number(object.metadata.resourceVersion);
      }
    }
  }

  all(kind: Kind): CapiObject[] {
    return [...this.#objects[kind].values()];
  }

  ownedBy(kind: Kind, owner: CapiObject): CapiObject[] {
    return this.all(kind).filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === owner.metadata.uid);
  }

  hasSeen({ kind, metadata }: CapiObject): boolean {
    return this.#seen[kind] >= Number(metadata.resourceVersion);
  }

  /** Whether it has just these objects of the kind, and no change is on its way. */
  matches(kind: Kind, objects: readonly CapiObject[]): boolean {
    const own = this.#objects[kind];
    const isSame = ({ metadata }: CapiObject) =>
      own.get(metadata.name)?.metadata.resourceVersion === metadata.resourceVersion;
    return this.#queued[kind].length === 0 && own.size === objects.length && objects.every(isSame);
  }

  /** Holds the kind's changes back until the returned function is called. */
  freeze(kind: Kind): () => void {
    this.#frozen.add(kind);
    return () => void this.#frozen.delete(kind);
  }
}
