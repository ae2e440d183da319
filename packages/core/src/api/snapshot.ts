import type { KubeObject } from "./cluster.ts";
import type { NodeInfo, PodInfo } from "./extensions.ts";

/** A cluster's objects, in the form that the planner reads. Make one with `createSnapshot`. */
export interface Snapshot {
  /**
   * Reads an object, replacing any of the same name, and keeps no reference to it. `kind` defaults to the object's
   * own. Returns false for a kind that Bellows does not read. Throws `invalid-input`, naming object and field.
   * A pod without `status.phase`, such as a manifest, counts as unschedulable.
   */
  add(object: KubeObject, kind?: string): boolean;
  /** Forgets an object. Only its name and namespace are read. */
  remove(object: KubeObject, kind?: string): void;
  /** The nodes, by name. */
  nodes(): NodeInfo[];
  /** The pods that have not finished, by namespace and name. */
  pods(): PodInfo[];
  /** Minimal Kubernetes objects that read back as this snapshot. */
  objects(): KubeObject[];
}
