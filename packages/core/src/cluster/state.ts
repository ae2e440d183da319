import { addTo, bump, compareText, entry, removeFrom } from "../collections.ts";
import type { LabelSet } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import type { Plain, PlainKind } from "../model/objects.ts";
import type { Pod } from "../model/pod.ts";
import type { PodTerm } from "../model/shape.ts";
import type { ObjectKind } from "../ports/cluster.ts";
import { LabelIndex } from "./label-index.ts";
import { type Load, loadOf, NO_LOAD } from "./load.ts";

/** An object that could not be read. What it might protect is left alone. */
export interface Unreadable {
  readonly kind: ObjectKind;
  readonly key: string;
  readonly namespace: string;
  readonly nodeName: string | undefined;
  readonly message: string;
}

export const termKey = ({ selector, namespaces, namespaceSelector, topologyKey }: PodTerm): string =>
  JSON.stringify([selector, namespaces, namespaceSelector, topologyKey]);

/** The cluster's slim objects with their indexes, updated one change at a time. */
export class ClusterState {
  readonly nodes = new Map<string, Node>();
  readonly pods = new Map<string, Pod>();
  readonly daemonSets = new Map<string, Pod>();
  readonly plain: { readonly [Kind in PlainKind]: Map<string, Plain[Kind]> } = {
    Namespace: new Map(),
    PodDisruptionBudget: new Map(),
    PersistentVolume: new Map(),
    PersistentVolumeClaim: new Map(),
    StorageClass: new Map(),
    CSINode: new Map(),
    CSIDriver: new Map(),
    CSIStorageCapacity: new Map(),
    VolumeAttachment: new Map(),
  };
  /** By kind and key. */
  readonly unreadable = new Map<string, Unreadable>();

  readonly pending = new Set<Pod>();
  /** Bound pods by label set, and those label sets by label. */
  readonly podsByLabelSet = new Map<LabelSet, Set<Pod>>();
  readonly labelIndex = new LabelIndex();
  /** Bound pods by each of their anti-affinity terms. */
  readonly repellers = new Map<string, { term: PodTerm; pods: Set<Pod> }>();
  /** How many bound pods use each claim. */
  readonly claimUsers = new Map<string, number>();

  readonly podsByNode = new Map<string, Set<Pod>>();
  private readonly loads = new Map<string, Load>();
  private sorted: Node[] | undefined;

  /** By name, so that no decision depends on the order in which objects arrived. */
  sortedNodes(): readonly Node[] {
    this.sorted ??= [...this.nodes.values()].sort((a, b) => compareText(a.name, b.name));
    return this.sorted;
  }

  load(nodeName: string): Load {
    let load = this.loads.get(nodeName);
    if (load) return load;
    const pods = this.podsByNode.get(nodeName);
    if (!pods) return NO_LOAD;
    load = loadOf(pods);
    this.loads.set(nodeName, load);
    return load;
  }

  setNode(name: string, node: Node | undefined): void {
    if (node) this.nodes.set(name, node);
    else this.nodes.delete(name);
    this.sorted = undefined;
  }

  /** A finished pod takes nothing from its node, so it is not kept. */
  setPod(key: string, pod: Pod | undefined): void {
    const old = this.pods.get(key);
    if (old) this.unindex(old);
    if (pod && pod.phase !== "Finished") {
      this.pods.set(key, pod);
      this.index(pod);
    } else this.pods.delete(key);
  }

  private index(pod: Pod): void {
    const { nodeName, labelSet, shape } = pod;
    if (nodeName === undefined) {
      if (pod.deletionAt === undefined) this.pending.add(pod);
      return;
    }
    addTo(this.podsByNode, nodeName, pod);
    this.loads.delete(nodeName);
    if (!this.podsByLabelSet.has(labelSet)) this.labelIndex.add(labelSet);
    addTo(this.podsByLabelSet, labelSet, pod);
    for (const term of shape.antiAffinity) {
      entry(this.repellers, termKey(term), () => ({ term, pods: new Set<Pod>() })).pods.add(pod);
    }
    for (const claim of shape.claims) bump(this.claimUsers, claim);
  }

  private unindex(pod: Pod): void {
    const { nodeName, labelSet, shape } = pod;
    if (nodeName === undefined) return void this.pending.delete(pod);
    removeFrom(this.podsByNode, nodeName, pod);
    this.loads.delete(nodeName);
    removeFrom(this.podsByLabelSet, labelSet, pod);
    if (!this.podsByLabelSet.has(labelSet)) this.labelIndex.remove(labelSet);
    for (const key of shape.antiAffinity.map(termKey)) {
      const holders = this.repellers.get(key)?.pods;
      if (holders?.delete(pod) && holders.size === 0) this.repellers.delete(key);
    }
    for (const claim of shape.claims) bump(this.claimUsers, claim, -1);
  }
}
