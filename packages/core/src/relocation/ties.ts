import type { Sandbox } from "../cluster/sandbox.ts";
import { podsOn, type Slot } from "../cluster/slot.ts";
import { compareText } from "../collections.ts";
import { HOSTNAME, labelOf } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import { isTiedToHost } from "../scale-up/kinds.ts";

/** Whether `anchor` is a pod that `follower` must be near. */
export const follows = ({ topology }: Sandbox, follower: Pod, anchor: Pod): boolean =>
  follower !== anchor &&
  follower.shape.affinity.length > 0 &&
  follower.shape.affinity.every((term) => topology.picks(term, anchor.labelSet));

/** The narrowest topology that the pod is tied by. */
export const tieOf = ({ shape }: Pod): string =>
  isTiedToHost(shape) ? HOSTNAME : (shape.affinity[0]?.topologyKey ?? HOSTNAME);

/** The pods in one domain of a topology, with the node that each is on in the sandbox. */
export class Neighbourhood {
  readonly slots = new Map<Pod, Slot>();
  readonly pods: Pod[];
  private readonly sandbox: Sandbox;
  private readonly tied: Pod[];

  constructor(sandbox: Sandbox, around: Slot, topologyKey: string) {
    const value = labelOf(around.node.labels, topologyKey);
    const slots =
      topologyKey === HOSTNAME
        ? [around]
        : sandbox.slots.filter(({ node }) => labelOf(node.labels, topologyKey) === value);
    for (const slot of slots)
      for (const pod of podsOn(slot)) if (pod.deletionAt === undefined) this.slots.set(pod, slot);
    this.sandbox = sandbox;
    this.pods = [...this.slots.keys()].sort((a, b) => compareText(a.key, b.key));
    this.tied = this.pods.filter(({ shape }) => shape.affinity.length > 0);
    sandbox.meter.spent += 5 * this.pods.length;
  }

  /** The pods that satisfy the follower's affinity where it stands. */
  anchorsOf(follower: Pod): Pod[] {
    const key = tieOf(follower);
    const own = this.slots.get(follower);
    const near = (pod: Pod) => !own || this.slots.get(pod)?.node.labels[key] === own.node.labels[key];
    this.sandbox.meter.spent += this.pods.length;
    return this.pods.filter((pod) => follows(this.sandbox, follower, pod) && near(pod));
  }

  /** Whether the pod follows or is followed here. */
  isTied(pod: Pod): boolean {
    return pod.shape.affinity.length > 0 || this.tied.some((follower) => follows(this.sandbox, follower, pod));
  }

  /** The anchor with the pods that it must be near and those that would be left with no anchor, chains included. */
  familyOf(anchor: Pod, topologyKey: string): Pod[] {
    const family = new Set([anchor]);
    // A tie by zone does not bind a pod to its host.
    const binding = this.tied.filter((pod) => topologyKey !== HOSTNAME || tieOf(pod) === HOSTNAME);
    const anchors = new Map(binding.map((pod) => [pod, this.anchorsOf(pod)]));
    for (let before = 0; before < family.size; ) {
      before = family.size;
      for (const [pod, its] of anchors) {
        const isPeer = (other: Pod) => follows(this.sandbox, other, pod);
        if (family.has(pod)) {
          const needed = its.some((each) => family.has(each)) ? its.filter(isPeer) : its.slice(0, 1);
          for (const each of needed) family.add(each);
        } else if (its.length > 0 && its.every((each) => family.has(each))) family.add(pod);
      }
    }
    return [...family];
  }
}
