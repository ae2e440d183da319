import { at } from "../errors.ts";
import { Admission, namespaceOf } from "./admission.ts";
import { Field } from "./field.ts";
import { LIMITS } from "./limits.ts";
import { type InputObject, isFields, type Visitor } from "./objects.ts";
import { podsOf, WORKLOADS } from "./workloads.ts";

/** Kinds whose copy in the cluster has state, such as a binding, that applying a manifest would not undo. */
const STATEFUL = ["Pod", "PersistentVolumeClaim", "PersistentVolume", "PodDisruptionBudget"];

function keyOf(object: InputObject): string {
  const root = Field.of(object);
  return `${object.kind} ${namespaceOf(root)}/${root.get("metadata", "name").text()}`;
}

/** The API groups and kinds of common custom resources that only configure something. */
const PODLESS_GROUPS =
  /(^|\.)(cert-manager\.io|external-secrets\.io|istio\.io|cilium\.io|traefik\.io|bitnami\.com|kyverno\.io|k8s\.aws)\//;
const PODLESS_KINDS = /(Monitor|Rule|Policy|Route|Secret|Config)$/;

/** Any other custom resource may have an operator that does. */
export const mayMakePods = ({ apiVersion, kind, spec }: InputObject): boolean =>
  (isFields(spec) && spec.template !== undefined && !PODLESS_KINDS.test(kind)) ||
  !(PODLESS_GROUPS.test(String(apiVersion)) || PODLESS_KINDS.test(kind));

/** What an autoscaler scales, named as `keyOf` names it. */
function targetOf(autoscaler: Field): string {
  const target = autoscaler.get("spec", "scaleTargetRef");
  return `${target.get("kind").text()} ${namespaceOf(autoscaler)}/${target.get("name").text()}`;
}

/** The manifests given with `--add`, applied to the cluster once it has been read. */
export class Additions {
  private readonly manifests: { object: InputObject; place: string }[] = [];
  /** The uids of the cluster's objects. */
  private readonly existing = new Map<string, unknown>();
  /** The fewest replicas that a HorizontalPodAutoscaler keeps, by its target. */
  private readonly minimums = new Map<string, number>();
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
    this.learn(object);
    if (STATEFUL.includes(object.kind) || object.kind === "DaemonSet") {
      this.existing.set(keyOf(object), Field.of(object).get("metadata", "uid").value);
    }
  }

  /** Hands over what applying the manifests would create. */
  apply(visit: Visitor): void {
    const added = new Set(
      this.manifests
        .filter(({ object }) => WORKLOADS.includes(object.kind))
        .map(({ object, place }) => at(place, () => keyOf(object))),
    );
    for (const { object, place } of this.manifests) {
      at(place, () => this.learn(object));
      if (object.kind === "HorizontalPodAutoscaler" && !added.has(targetOf(Field.of(object))))
        this.warn(
          `${place}: ${Field.of(object).title}: what it scales is not among the manifests, so no pods are added for it`,
        );
    }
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

  private learn(object: InputObject): void {
    this.admission.learn(object);
    if (object.kind !== "HorizontalPodAutoscaler") return;
    const root = Field.of(object);
    this.minimums.set(targetOf(root), root.get("spec", "minReplicas").count() ?? 1);
  }

  private *objectsOf(object: InputObject, room: number): Iterable<InputObject> {
    if (WORKLOADS.includes(object.kind))
      return yield* podsOf(object, this.admission, room, this.minimums.get(keyOf(object)));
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
