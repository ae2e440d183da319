import { deletePod } from "../api/eviction.ts";
import {
  controllerOf,
  isFinished,
  isLive,
  keyOf,
  type Node,
  type OwnerReference,
  type Pod,
  type PodSpec,
  type PodTemplate,
  type Toleration,
} from "../api/objects.ts";
import { tolerationOf, wantsNode } from "../api/selectors.ts";
import { PodIndex } from "../api/store.ts";
import type { World } from "../world.ts";
import { CORDONED, NOT_READY, UNREACHABLE } from "./node-lifecycle.ts";
import { createPod, templateOf } from "./pod-factory.ts";

const PRESSURES = ["disk", "memory", "pid"].map((kind) => `node.kubernetes.io/${kind}-pressure`);
const TOLERATIONS: Toleration[] = [
  ...[NOT_READY, UNREACHABLE].map((key) => ({ key, operator: "Exists", effect: "NoExecute" })),
  ...[...PRESSURES, CORDONED].map((key) => ({ key, operator: "Exists", effect: "NoSchedule" })),
];

interface Daemon {
  key: string;
  namespace: string | undefined;
  owner: OwnerReference;
  template: PodTemplate;
}

function daemonKey(pod: Pod): string | undefined {
  const owner = controllerOf(pod);
  return owner?.kind === "DaemonSet" ? `${pod.metadata.namespace}/${owner.name}` : undefined;
}

const nodeOf = ({ spec }: Pod): string =>
  spec.nodeName ??
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms[0]?.matchFields?.[0]
    ?.values?.[0] ??
  "";

function pinned(spec: PodSpec, node: string): PodSpec {
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { ...spec, affinity: { ...spec.affinity, nodeAffinity } };
}

/** Keeps one pod of each DaemonSet on each node that it selects. One known only from its pods stays on their nodes. */
export function runDaemonSets(world: World): void {
  const { store } = world;
  const byNode = new PodIndex(store, (pod) => (daemonKey(pod) ? [nodeOf(pod)] : []));
  /** By node, then by DaemonSet. */
  const implied = new Map<string, Map<string, Daemon>>();
  const declared = new Map<string, Daemon>();

  function keep({ key, namespace, owner, template }: Daemon, node: Node, pods: Pod[]): void {
    const spec = template.spec;
    const barredBy = (effect: string) =>
      node.spec.taints?.some((taint) => taint.effect === effect && !tolerationOf(spec, taint));
    const mayStay = wantsNode(spec, node) && !barredBy("NoExecute");
    const own = pods.filter((pod) => daemonKey(pod) === key);
    for (const pod of own) if (isFinished(pod) || (!mayStay && isLive(pod))) deletePod(world, pod);
    if (own.length > 0 || !mayStay || barredBy("NoSchedule")) return;
    createPod(world, { ...template, spec: pinned(spec, node.metadata.name) }, owner, namespace);
  }

  const review = world.queue((name) => {
    const node = store.get("Node", name);
    const pods = byNode.get(name);
    if (!node) {
      for (const pod of pods) store.remove(pod);
      return void implied.delete(name);
    }
    for (const daemon of new Map([...(implied.get(name) ?? []), ...declared]).values()) keep(daemon, node, pods);
  });
  const dismiss = world.queue((key) => {
    if (!declared.has(key)) for (const pod of store.list("Pod")) if (daemonKey(pod) === key) deletePod(world, pod);
  });

  store.on("DaemonSet", (set, { deleted }) => {
    const key = keyOf(set);
    if (deleted) {
      declared.delete(key);
      for (const daemons of implied.values()) daemons.delete(key);
      return dismiss(key);
    }
    const { name, namespace, uid } = set.metadata;
    const { metadata, spec } = set.spec.template;
    const template = { metadata, spec: { ...spec, tolerations: [...TOLERATIONS, ...(spec.tolerations ?? [])] } };
    const owner = { apiVersion: "apps/v1", kind: "DaemonSet", name, uid, controller: true };
    declared.set(key, { key, namespace, owner, template });
    for (const node of store.list("Node")) review(node.metadata.name);
  });
  store.on("Node", (node) => review(node.metadata.name));
  store.on("Pod", (pod, { before, deleted }) => {
    const key = daemonKey(pod);
    const owner = controllerOf(pod);
    if (!key || !owner) return;
    if (deleted || isFinished(pod)) review(nodeOf(pod));
    if (before || declared.has(key)) return;
    const { metadata, spec } = templateOf(pod);
    const tolerations =
      spec.tolerations?.[0] === TOLERATIONS[0] ? spec.tolerations : [...TOLERATIONS, ...(spec.tolerations ?? [])];
    const daemon = {
      key,
      namespace: pod.metadata.namespace,
      owner,
      template: { metadata, spec: { ...spec, tolerations } },
    };
    implied.set(nodeOf(pod), (implied.get(nodeOf(pod)) ?? new Map()).set(key, daemon));
  });
}
