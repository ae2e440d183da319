import { createHash } from "node:crypto";
import { type Admission, namespaceOf } from "./admission.ts";
import { Field } from "./field.ts";
import { LIMITS } from "./limits.ts";
import type { Fields, InputObject } from "./objects.ts";

/** The kinds that `--add` turns into pods. */
export const WORKLOADS = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "Job", "CronJob", "Pod"];

const UNSCHEDULABLE = {
  phase: "Pending",
  conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }],
};

/** How many pods a controller would start with, and the field that says so. */
function wantedPods(kind: string, spec: Field, minimum: number): [number, Field] {
  if (kind !== "Job" && kind !== "CronJob") {
    const replicas = spec.get("replicas").count() ?? 1;
    // An autoscaler leaves alone what has been scaled to zero.
    return [replicas === 0 ? 0 : Math.max(replicas, minimum), spec.get("replicas")];
  }
  const wanted = Math.min(spec.get("parallelism").count() ?? 1, spec.get("completions").count() ?? Infinity);
  return [spec.get("suspend").value === true ? 0 : wanted, spec.get("parallelism")];
}

/** The controller that would own the pods, and the labels that it would give the one with this ordinal. */
function controllerOf(kind: string, name: string, hash: string) {
  const owner = (apiVersion: string, ownerKind: string, ownerName: string) => ({
    apiVersion,
    kind: ownerKind,
    name: ownerName,
    uid: `added-${hash}`,
    controller: true,
  });
  if (kind === "Deployment") {
    return { owner: owner("apps/v1", "ReplicaSet", `${name}-${hash}`), labels: () => ({ "pod-template-hash": hash }) };
  }
  if (kind === "StatefulSet") {
    const labels = (ordinal: number) => ({
      "controller-revision-hash": `${name}-${hash}`,
      "statefulset.kubernetes.io/pod-name": `${name}-${ordinal}`,
      "apps.kubernetes.io/pod-index": String(ordinal),
    });
    return { owner: owner("apps/v1", kind, name), labels };
  }
  if (kind === "Job" || kind === "CronJob") {
    const labels = () => ({ "batch.kubernetes.io/job-name": name, "job-name": name });
    return { owner: owner("batch/v1", "Job", name), labels };
  }
  return { owner: owner(kind === "ReplicaSet" ? "apps/v1" : "v1", kind, name), labels: () => ({}) };
}

/** The API server writes `matchLabelKeys` of pod affinity into the selector, where the scheduler finds them. */
function mergeLabelKeys(spec: Field, labels: Fields): void {
  const terms = ["podAffinity", "podAntiAffinity"].flatMap((side) =>
    spec.get("affinity", side, "requiredDuringSchedulingIgnoredDuringExecution").list(),
  );
  for (const term of terms.filter((one) => one.get("labelSelector").exists)) {
    const expressions = term.get("labelSelector", "matchExpressions").list();
    const merged = expressions.map((expression) => expression.value);
    for (const [field, operator] of Object.entries({ matchLabelKeys: "In", mismatchLabelKeys: "NotIn" })) {
      for (const key of term.get(field).list()) {
        const value = labels[key.requiredText()];
        if (value !== undefined) merged.push({ key: key.value, operator, values: [value] });
      }
    }
    term.ensure("labelSelector").matchExpressions = merged;
  }
}

/**
 * The pending pods that a workload would create, each after its claims and their stand-in classes.
 * `room` is how many more pods may be added. `minimum` is its autoscaler's. Changes `workload`.
 */
export function* podsOf(workload: InputObject, admission: Admission, room: number, minimum = 0): Iterable<InputObject> {
  const { kind } = workload;
  const root = Field.of(workload);
  const name = root.get("metadata", "name").text() || root.get("metadata", "generateName").text()?.replace(/-$/, "");
  if (!name) throw root.get("metadata", "name").mistake("is missing");
  const namespace = namespaceOf(root);
  const spec = kind === "CronJob" ? root.get("spec", "jobTemplate", "spec") : root.get("spec");
  const template = kind === "Pod" ? root : spec.get("template");
  const containers = template.get("spec", "containers");
  if (containers.list().length === 0) throw containers.mistake("is missing");

  const [count, countField] = wantedPods(kind, spec, minimum);
  if (count > room) {
    throw countField.mistake(`goes past the limit of ${LIMITS.addedPods.toLocaleString("en-US")} added pods`);
  }
  if (root.get("spec", "suspend").value === true) return;

  const digest = createHash("sha256").update(JSON.stringify([kind, namespace, name, template.value]));
  const hash = digest.digest("hex").slice(0, 8);
  const controller = kind === "Pod" ? undefined : controllerOf(kind, name, hash);
  const labelsOf = (ordinal: number) => ({
    ...template.get("metadata", "labels").fields(),
    ...controller?.labels(ordinal),
  });
  admission.admitPod(template, namespace);
  mergeLabelKeys(template.get("spec"), labelsOf(0));

  const claimTemplates = spec.get("volumeClaimTemplates").list();
  const claimed = claimTemplates.map((claim) => claim.get("metadata", "name").requiredText());
  const volumes = template
    .get("spec", "volumes")
    .list()
    .filter((volume) => !claimed.includes(volume.get("name").text() ?? ""));
  const ephemeral = volumes.filter((volume) => volume.get("ephemeral").exists);
  for (const claim of [...claimTemplates, ...ephemeral.map((one) => one.get("ephemeral", "volumeClaimTemplate"))]) {
    const standIn = admission.admitClaim(claim);
    if (standIn) yield standIn;
  }
  const claimOf = (from: Field, claimName: string, ownerReferences?: Fields[]): InputObject => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: claimName, namespace, uid: `added-${namespace}-${claimName}`, ownerReferences },
    spec: from.get("spec").value,
    status: { phase: "Pending" },
  });

  const first = spec.get("ordinals", "start").count() ?? 0;
  for (let ordinal = first; ordinal < first + count; ordinal++) {
    const podName = { Pod: name, StatefulSet: `${name}-${ordinal}` }[kind] ?? `${name}-${hash}-${ordinal}`;
    const uid = `added-${namespace}-${podName}`;
    for (const [i, claim] of claimTemplates.entries()) yield claimOf(claim, `${claimed[i]}-${podName}`);
    for (const volume of ephemeral) {
      const owner = { apiVersion: "v1", kind: "Pod", name: podName, uid, controller: true };
      yield claimOf(volume.get("ephemeral", "volumeClaimTemplate"), `${podName}-${volume.get("name").text()}`, [owner]);
    }
    yield {
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        name: podName,
        namespace,
        uid,
        labels: labelsOf(ordinal),
        annotations: template.get("metadata", "annotations").value,
        ownerReferences: controller && [controller.owner],
      },
      spec: {
        ...template.get("spec").fields(),
        volumes: [
          ...volumes.map((volume) => volume.value),
          ...claimed.map((volume) => ({ name: volume, persistentVolumeClaim: { claimName: `${volume}-${podName}` } })),
        ],
      },
      status: UNSCHEDULABLE,
    };
  }
}
