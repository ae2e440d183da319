import type { Resources } from "../api/extensions.ts";
import type { Load } from "../cluster/load.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { isVirtual } from "../model/pod.ts";
import type { Vector } from "../model/resources.ts";

/** A node in a sandbox. Only the sandbox changes it. */
export interface SimulatedNode {
  /** Its place in the sandbox's list. */
  readonly index: number;
  node: Node;
  /** Its real pods. */
  readonly load: Load;
  readonly free: Vector;
  /** The pods that the simulation put here. */
  readonly added: Pod[];
  /** The real pods that the simulation took away. */
  removed: Set<Pod> | undefined;
  /** Its pods with host ports or volumes, as the simulation stands. */
  attached: readonly Pod[];
  /** For a node that does not exist yet: what its CSINode will say. */
  readonly volumeLimits: Resources | undefined;
}

/** Its pods as the simulation stands. */
export function podsOn({ load, added, removed }: SimulatedNode): Pod[] {
  return (removed ? load.pods.filter((pod) => !removed.has(pod)) : load.pods).concat(added);
}

export const virtualPodsOn = ({ added }: SimulatedNode): Pod[] => added.filter(isVirtual);

/** Whether the plan counts on the node for a real pod that is not there yet. */
export const awaitsPods = ({ added }: SimulatedNode): boolean => !added.every(isVirtual);
