import { withPodDefaults } from "../api/admission.ts";
import type { OwnerReference, Pod, PodTemplate } from "../api/objects.ts";
import type { World } from "../world.ts";

/** No vowels, as in the names that the API server generates. */
const LETTERS = "bcdfghjklmnpqrstvwxz2456789";

/** Creates a pending pod, named after its owner unless `name` is given. */
export function createPod(
  world: World,
  template: PodTemplate,
  owner: OwnerReference,
  namespace = "default",
  name = "",
): Pod {
  let chosen = name;
  while (!chosen || (!name && world.store.get("Pod", `${namespace}/${chosen}`))) {
    chosen = `${owner.name}-${Array.from({ length: 5 }, () => LETTERS[world.random(LETTERS.length)]).join("")}`;
  }
  const { labels, annotations } = template.metadata ?? {};
  const metadata = { name: chosen, namespace, labels, annotations, ownerReferences: [owner] };
  const pod = { apiVersion: "v1", kind: "Pod", metadata, spec: template.spec, status: {} };
  return world.store.put(withPodDefaults(world.store, pod));
}

/** The template that a pod was presumably made from. */
export function templateOf({ metadata: { labels, annotations }, spec }: Pod): PodTemplate {
  const { nodeName: _, ...unbound } = spec;
  return { metadata: { labels, annotations }, spec: unbound };
}
