import { at } from "../errors.ts";
import { Admission, namespaceOf } from "./admission.ts";
import { Field } from "./field.ts";
import { LIMITS } from "./limits.ts";
import type { InputObject, Visitor } from "./objects.ts";
import { podsOf, WORKLOADS } from "./workloads.ts";

/** Kinds whose copy in the cluster has state, such as a binding, that applying a manifest would not undo. */
const STATEFUL = ["Pod", "PersistentVolumeClaim", "PersistentVolume", "PodDisruptionBudget"];

function keyOf(object: InputObject): string {
  const root = Field.of(object);
  return `${object.kind} ${namespaceOf(root)}/${root.get("metadata", "name").text()}`;
}

/** The manifests given with `--add`, applied to the cluster once it has been read. */
export class Additions {
  private readonly manifests: { object: InputObject; place: string }[] = [];
  /** The uids of the cluster's objects. */
  private readonly existing = new Map<string, unknown>();
  private readonly admission: Admission;

  constructor(private readonly warn: (message: string) => void) {
    this.admission = new Admission(warn);
  }

  addManifest(object: InputObject, place: string): void {
    this.manifests.push({ object, place });
  }

  /** Takes note of one of the cluster's objects. */
  observe(object: InputObject): void {
    if (this.manifests.length === 0) return;
    this.admission.learn(object);
    if (STATEFUL.includes(object.kind) || object.kind === "DaemonSet") {
      this.existing.set(keyOf(object), Field.of(object).get("metadata", "uid").value);
    }
  }

  /** Hands over what applying the manifests would create. */
  apply(visit: Visitor): void {
    for (const { object } of this.manifests) this.admission.learn(object);
    let room: number = LIMITS.addedPods;
    for (const { object, place } of this.manifests.splice(0)) {
      at(place, () => {
        const { title } = Field.of(object);
        let skipped = 0;
        for (const made of this.objectsOf(object, room)) {
          const exists = STATEFUL.includes(made.kind) && this.existing.has(keyOf(made));
          if (made.kind === "Pod") [room, skipped] = [room - 1, skipped + Number(exists)];
          if (exists) continue;
          if (made === object) visit(made, place);
          else at(title, () => visit(made, place));
        }
        if (skipped > 0)
          this.warn(`${place}: ${title}: the cluster has ${skipped} of its pods, which stay as they are`);
      });
    }
    this.existing.clear();
  }

  private *objectsOf(object: InputObject, room: number): Iterable<InputObject> {
    if (WORKLOADS.includes(object.kind)) return yield* podsOf(object, this.admission, room);
    const root = Field.of(object);
    if (object.kind === "PersistentVolumeClaim") {
      const standIn = this.admission.admitClaim(root);
      if (standIn) yield standIn;
    } else if (object.kind === "DaemonSet") {
      // Its running pods name it by uid.
      root.ensure("metadata").uid ??= this.existing.get(keyOf(object));
    }
    yield object;
  }
}
