import type { Resources } from "../api/extensions.ts";
import type { ClusterState } from "../cluster/state.ts";
import type { Node } from "../model/node.ts";
import { BETA_CLASS, BIND_COMPLETED, type Claim, SELECTED_NODE, type Volume } from "../model/objects.ts";
import type { Pod } from "../model/pod.ts";
import { matches, matchesAnyTerm } from "../model/selector.ts";
import { compareText, entry, groupBy, own } from "../util/collections.ts";
import { StorageCapacity } from "./capacity.ts";
import type { SimulatedNode } from "./simulated-node.ts";

/** A claim is bound to a volume that exists, or has one made on a node. */
const isVolume = (target: Volume | SimulatedNode): target is Volume => "spec" in target;

/** Where a claim stands. A `waiting` claim is bound when its first pod is scheduled. */
export type ClaimState =
  | { readonly is: "bound"; readonly claim: Claim; readonly volume: Volume }
  | { readonly is: "waiting"; readonly claim: Claim }
  | { readonly is: "unusable"; readonly why: string };

export const classOf = ({ metadata, spec }: Claim | Volume): string =>
  metadata.annotations[BETA_CLASS] ?? spec.storageClassName ?? "";

const sizeOf = (volume: Volume) => volume.spec.capacity?.storage ?? 0;
const wantedBy = (claim: Claim) => claim.spec.resources?.requests?.storage ?? 0;

export function reaches(volume: Volume, node: Node): boolean {
  const terms = volume.spec.nodeAffinity?.required;
  return !terms || matchesAnyTerm(terms, node.labels);
}

/** The attach limits that a node's CSINode states, by driver. */
export function volumeLimitsOf(state: ClusterState, nodeName: string): Resources | undefined {
  const drivers = state.plain.CSINode.get(nodeName)?.spec?.drivers;
  if (!drivers?.length) return undefined;
  return Object.fromEntries(
    drivers.flatMap((d) => (d.allocatable?.count == null ? [] : [[d.name, d.allocatable.count]])),
  );
}

/** Claims and volumes as a sandbox sees them, with the bindings that its placements would cause. */
export class Storage {
  /** The change in each claim's number of users. */
  readonly movedUsers = new Map<string, number>();
  private readonly state: ClusterState;
  private readonly nextClaims = new Map<string, Claim>();
  private readonly claims = new Map<string, ClaimState>();
  /** For each waiting claim of a placed pod: the volume it takes, or the node that one is made for. */
  private readonly assumed = new Map<string, Volume | SimulatedNode>();
  private readonly taken = new Set<Volume>();
  private readonly matching = new Map<Claim, Volume[]>();
  private reported: StorageCapacity | undefined;
  private orphanedClaims: Map<string, string[]> | undefined;
  private unboundByClass: Map<string, Volume[]> | undefined;

  constructor(state: ClusterState) {
    this.state = state;
  }

  get capacity(): StorageCapacity {
    this.reported ??= new StorageCapacity(this.state);
    return this.reported;
  }

  claimObject(key: string): Claim | undefined {
    return this.state.plain.PersistentVolumeClaim.get(key) ?? this.nextClaims.get(key);
  }

  /** The key of an unbound claim like this one, if its class would wait for the pod. Otherwise its zone is unknown. */
  nextClaim(key: string): string | undefined {
    const claim = this.claimObject(key);
    const storageClassName = claim && classOf(claim);
    if (
      !claim ||
      this.state.plain.StorageClass.get(storageClassName ?? "")?.volumeBindingMode !== "WaitForFirstConsumer"
    )
      return undefined;
    const name = `${claim.metadata.name} (made anew)`;
    const next = `${claim.metadata.namespace ?? "default"}/${name}`;
    const metadata = { name, namespace: claim.metadata.namespace, annotations: {} };
    this.nextClaims.set(next, { metadata, spec: { ...claim.spec, storageClassName, volumeName: undefined } });
    return next;
  }

  claim(key: string): ClaimState {
    return entry(this.claims, key, (): ClaimState => {
      const { plain } = this.state;
      const claim = this.claimObject(key);
      if (!claim) return { is: "unusable", why: "does not exist" };
      if (claim.metadata.deletionTimestamp != null) return { is: "unusable", why: "is being deleted" };
      if (claim.status?.phase === "Lost") return { is: "unusable", why: "has lost its volume" };
      const { volumeName } = claim.spec;
      if (volumeName && BIND_COMPLETED in claim.metadata.annotations) {
        const volume = plain.PersistentVolume.get(volumeName);
        return volume ? { is: "bound", claim, volume } : { is: "unusable", why: `has no volume ${volumeName}` };
      }
      const waits = !volumeName && plain.StorageClass.get(classOf(claim))?.volumeBindingMode === "WaitForFirstConsumer";
      return waits ? { is: "waiting", claim } : { is: "unusable", why: "is not bound, and does not wait for a pod" };
    });
  }

  /** The scheduler does not count pods whose node is gone. */
  users(claim: string): number {
    const { claimUsers } = this.state;
    this.orphanedClaims ??= groupBy(
      this.state.orphans().flatMap(({ shape }) => shape.claims),
      (key) => key,
    );
    return (
      (claimUsers.get(claim) ?? 0) - (this.orphanedClaims.get(claim)?.length ?? 0) + (this.movedUsers.get(claim) ?? 0)
    );
  }

  /** What each of the pod's waiting claims would get on the node, or the first claim that would get nothing. */
  match(pod: Pod, simNode: SimulatedNode): Map<string, Volume | SimulatedNode> | string {
    const chosen = new Map<string, Volume | SimulatedNode>();
    const used = new Set<Volume>();
    const waiting = pod.shape.claims.flatMap((key) => {
      const state = this.claim(key);
      return state.is === "waiting" ? [{ key, claim: state.claim }] : [];
    });
    for (const { key, claim } of waiting.sort((a, b) => wantedBy(a.claim) - wantedBy(b.claim))) {
      const assumed = this.assumed.get(key);
      if (assumed) {
        if (isVolume(assumed) ? reaches(assumed, simNode.node) : assumed === simNode) continue;
        return key;
      }
      const selected = claim.metadata.annotations[SELECTED_NODE];
      if (selected !== undefined && selected !== simNode.node.name) return key;
      const isFree = (volume: Volume) => !this.taken.has(volume) && !used.has(volume);
      const volume =
        selected === undefined && this.volumesFor(claim).find((v) => reaches(v, simNode.node) && isFree(v));
      if (!volume && !this.canProvision(claim, simNode.node)) return key;
      if (volume) used.add(volume);
      if (!chosen.has(key)) chosen.set(key, volume || simNode);
    }
    return chosen;
  }

  /** Assumes the bindings that placing the pod causes. Returns a function that takes them back. */
  bind(pod: Pod, simNode: SimulatedNode): () => void {
    const match = this.match(pod, simNode);
    const chosen = typeof match === "string" ? [] : [...match];
    for (const [key, target] of chosen) {
      this.assumed.set(key, target);
      if (isVolume(target)) this.taken.add(target);
    }
    return () => {
      for (const [key, target] of chosen) {
        this.assumed.delete(key);
        if (isVolume(target)) this.taken.delete(target);
      }
    };
  }

  /** The existing volumes that the claim could take, smallest first. One that names the claim shuts out the rest. */
  private volumesFor(claim: Claim): Volume[] {
    return entry(this.matching, claim, () => {
      this.unboundByClass ??= groupBy(
        [...this.state.plain.PersistentVolume.values()]
          .filter(({ metadata, spec }) => metadata.deletionTimestamp == null && !this.isHeld(spec.claimRef))
          .sort((a, b) => sizeOf(a) - sizeOf(b) || compareText(a.metadata.name, b.metadata.name)),
        classOf,
      );
      const { metadata, spec } = claim;
      const suitable = (this.unboundByClass.get(classOf(claim)) ?? []).filter(
        (volume) =>
          sizeOf(volume) >= wantedBy(claim) &&
          (volume.spec.volumeMode ?? "Filesystem") === (spec.volumeMode ?? "Filesystem") &&
          (volume.spec.volumeAttributesClassName ?? "") === (spec.volumeAttributesClassName ?? ""),
      );
      const reserved = suitable.find(
        ({ spec: { claimRef } }) =>
          claimRef?.name === metadata.name &&
          (claimRef.namespace ?? "default") === (metadata.namespace ?? "default") &&
          (!claimRef.uid || claimRef.uid === metadata.uid),
      );
      if (reserved) return [reserved];
      return suitable.filter(
        (volume) =>
          !volume.spec.claimRef &&
          volume.status?.phase === "Available" &&
          (!spec.selector || matches(spec.selector, volume.metadata.labels ?? {})) &&
          (spec.accessModes ?? []).every((mode) => volume.spec.accessModes?.includes(mode)),
      );
    });
  }

  private isHeld(ref: Volume["spec"]["claimRef"]): boolean {
    return Boolean(ref && this.state.plain.PersistentVolumeClaim.get(`${ref.namespace}/${ref.name}`)?.spec.volumeName);
  }

  private canProvision(claim: Claim, node: Node): boolean {
    const { labels } = node;
    const { plain } = this.state;
    const { provisioner, allowedTopologies } = plain.StorageClass.get(classOf(claim)) ?? {};
    if (!provisioner || provisioner === "kubernetes.io/no-provisioner") return false;
    const allowed = allowedTopologies?.some(
      ({ matchLabelExpressions: all }) =>
        all?.length && all.every(({ key, values }) => values.some((value) => value === labels[key])),
    );
    if (allowedTopologies?.length && !allowed) return false;
    if (!plain.CSIDriver.get(provisioner)?.spec?.storageCapacity) return true;
    const [name, size] = [classOf(claim), wantedBy(claim)];
    return (own(node.expectedStorage, name) ?? -1) >= size || this.capacity.hasRoom(node, name, size);
  }

  private attachmentsByNode: Map<string, Volume[]> | undefined;

  /** The volumes that are attached to a node, whether or not a pod still uses them. */
  attachedTo(nodeName: string): readonly Volume[] {
    if (!this.attachmentsByNode) {
      this.attachmentsByNode = new Map();
      for (const { spec } of this.state.plain.VolumeAttachment.values()) {
        const volume = this.state.plain.PersistentVolume.get(spec.source?.persistentVolumeName ?? "");
        if (volume?.spec.csi) entry(this.attachmentsByNode, spec.nodeName, () => []).push(volume);
      }
    }
    return this.attachmentsByNode.get(nodeName) ?? [];
  }
}
