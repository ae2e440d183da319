import type { Sandbox } from "../cluster/sandbox.ts";
import { podsOn, type Slot } from "../cluster/slot.ts";
import { compareText, entry } from "../collections.ts";
import { HOSTNAME, labelOf } from "../model/labels.ts";
import { isWorkload, type Pod } from "../model/pod.ts";
import { isTiedToHost } from "../scale-up/kinds.ts";

/** Whether `anchor` is a pod that `follower` must be near. */
export const follows = ({ topology }: Sandbox, follower: Pod, anchor: Pod): boolean =>
  follower !== anchor &&
  follower.shape.affinity.length > 0 &&
  follower.shape.affinity.every((term) => topology.picks(term, anchor.labelSet));

/** Whether the pod must wait for one of the others to land. Pods that follow each other are peers, and do not. */
export const comesAfter = (sandbox: Sandbox, pod: Pod, others: readonly Pod[]): boolean =>
  others.some((other) => follows(sandbox, pod, other) && !follows(sandbox, other, pod));

/** The narrowest topology that the pod is tied by. */
export const tieOf = ({ shape }: Pod): string =>
  isTiedToHost(shape) ? HOSTNAME : (shape.affinity[0]?.topologyKey ?? HOSTNAME);

export const domainOf = ({ node }: Slot, topologyKey: string): string | undefined => labelOf(node.labels, topologyKey);

/** The live pods in one domain of a topology, as the sandbox stood when this was made. */
export class Neighbourhood {
  readonly topologyKey: string;
  /** The node that each pod is on. */
  readonly slots = new Map<Pod, Slot>();
  readonly pods: Pod[];
  private readonly sandbox: Sandbox;
  /** The pods whose tie keeps them in this domain. */
  private readonly tied: Pod[];
  private readonly anchors = new Map<Pod, Pod[]>();

  constructor(sandbox: Sandbox, around: Slot, topologyKey: string) {
    const domain = domainOf(around, topologyKey);
    const isHost = topologyKey === HOSTNAME;
    for (const slot of isHost ? [around] : sandbox.slots.filter((each) => domainOf(each, topologyKey) === domain))
      for (const pod of podsOn(slot)) if (pod.deletionAt === undefined) this.slots.set(pod, slot);
    this.sandbox = sandbox;
    this.topologyKey = topologyKey;
    this.pods = [...this.slots.keys()].sort((a, b) => compareText(a.key, b.key));
    this.tied = this.pods.filter(
      (pod) => pod.shape.affinity.length > 0 && isWorkload(pod) && [HOSTNAME, topologyKey].includes(tieOf(pod)),
    );
    sandbox.meter.spent += 5 * this.pods.length;
  }

  /** The pods that satisfy the follower's affinity where it stands, or anywhere here if it is not placed. */
  anchorsOf(follower: Pod): Pod[] {
    return entry(this.anchors, follower, () => {
      const host = tieOf(follower) === HOSTNAME ? this.slots.get(follower) : undefined;
      const near = host && this.topologyKey !== HOSTNAME ? podsOn(host) : this.pods;
      this.sandbox.meter.spent += near.length;
      return near.filter((pod) => this.slots.has(pod) && follows(this.sandbox, follower, pod));
    });
  }

  /** The pod with those that it must be near and those that would be left with no anchor, chains included. */
  familyOf(member: Pod): Pod[] {
    const family = new Set([member]);
    for (let before = 0; before < family.size; ) {
      before = family.size;
      this.sandbox.meter.spent += this.tied.length;
      for (const pod of this.tied) {
        const its = this.anchorsOf(pod);
        if (!family.has(pod)) {
          if (its.length > 0 && its.every((each) => family.has(each))) family.add(pod);
        } else if (its.every(isWorkload)) {
          // A pod that follows a DaemonSet finds its anchor on the next node too.
          const peers = its.filter((other) => follows(this.sandbox, other, pod));
          const hasOne = its.some((each) => family.has(each));
          for (const each of hasOne ? peers : its.slice(0, 1)) family.add(each);
        }
      }
    }
    return [...family];
  }

  /** The pods that follow `members` and have no anchor here but each other and those that are `leaving`. */
  straysOf(members: readonly Pod[], leaving: readonly Pod[]): Pod[] {
    const { sandbox } = this;
    const strays = new Set<Pod>();
    for (let before = -1; before < strays.size; ) {
      before = strays.size;
      for (const pod of this.tied.filter((each) => !members.includes(each) && !strays.has(each))) {
        const goes = (other: Pod) =>
          leaving.includes(other) || strays.has(other) || (follows(sandbox, other, pod) && !members.includes(other));
        if ([...members, ...strays].some((each) => follows(sandbox, pod, each)) && this.anchorsOf(pod).every(goes))
          strays.add(pod);
      }
    }
    return [...strays];
  }
}
