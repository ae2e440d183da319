import { HOSTNAME, labelOf } from "../../../model/labels.ts";
import { isWorkload, type Pod } from "../../../model/pod.ts";
import type { Shape } from "../../../model/shape.ts";
import { isTiedToHost } from "../../../scale-up/pod-groups.ts";
import type { Sandbox } from "../../../scheduler/sandbox.ts";
import { podsOn, type SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { compareText, entry, groupBy } from "../../../util/collections.ts";

/** Whether `anchor` is a pod that `follower` must be near. */
export const follows = (sandbox: Sandbox, follower: Pod, anchor: Pod): boolean =>
  follower !== anchor && seeks(sandbox, follower.shape, anchor);

/** Whether pods of the shape must be near such a pod. */
export const seeks = ({ topology }: Sandbox, { affinity }: Shape, { labelSet }: Pod): boolean =>
  affinity.length > 0 && affinity.every((term) => topology.picks(term, labelSet));

/** Tells the pods that must wait for one of these to land. Pods that follow each other are peers, and do not. */
export function waitsForOneOf(sandbox: Sandbox, pods: readonly Pod[]): (pod: Pod) => boolean {
  const byShape = [...groupBy(pods, ({ shape }) => shape).values()];
  const samples = byShape.flatMap((alike) => [...new Map(alike.map((pod) => [pod.labelSet, pod])).values()]);
  return (pod) => samples.some((other) => follows(sandbox, pod, other) && !follows(sandbox, other, pod));
}

/** The narrowest topology that the pod is tied by. */
export const tieOf = ({ shape }: Pod): string =>
  isTiedToHost(shape) ? HOSTNAME : (shape.affinity[0]?.topologyKey ?? HOSTNAME);

export const byName = (a: Pod, b: Pod): number => compareText(a.key, b.key);

export const domainOf = ({ node }: SimulatedNode, topologyKey: string): string | undefined =>
  labelOf(node.labels, topologyKey);

/** The live pods in one domain of a topology, as the sandbox stood when this was made. */
export class Neighbourhood {
  readonly topologyKey: string;
  /** The node that each pod is on. */
  readonly simNodes = new Map<Pod, SimulatedNode>();
  /** In no particular order. */
  readonly pods: Pod[];
  private readonly sandbox: Sandbox;
  /** The pods whose tie keeps them in this domain. */
  private readonly tied: Pod[];
  private readonly anchors = new Map<Pod | Shape, Pod[]>();

  constructor(sandbox: Sandbox, around: SimulatedNode, topologyKey: string) {
    const domain = domainOf(around, topologyKey);
    const isHost = topologyKey === HOSTNAME;
    for (const simNode of isHost ? [around] : sandbox.nodes.filter((each) => domainOf(each, topologyKey) === domain))
      for (const pod of podsOn(simNode)) if (pod.deletionAt === undefined) this.simNodes.set(pod, simNode);
    this.sandbox = sandbox;
    this.topologyKey = topologyKey;
    this.pods = [...this.simNodes.keys()];
    this.tied = this.pods
      .filter((pod) => pod.shape.affinity.length > 0 && isWorkload(pod) && [HOSTNAME, topologyKey].includes(tieOf(pod)))
      .sort(byName);
    sandbox.meter.spent += 5 * this.pods.length;
  }

  /** The pods that match the follower's affinity where it stands, itself too; anywhere here if it is not placed. */
  anchorsOf(follower: Pod): Pod[] {
    const host = tieOf(follower) === this.topologyKey ? undefined : this.simNodes.get(follower);
    return entry(this.anchors, host ? follower : follower.shape, () => {
      const near = host ? podsOn(host) : this.pods;
      this.sandbox.meter.spent += near.length;
      return near.filter((pod) => this.simNodes.has(pod) && seeks(this.sandbox, follower.shape, pod)).sort(byName);
    });
  }

  /** The pod with those that it must be near and those that would be left with no anchor, chains included. */
  familyOf(member: Pod): Pod[] {
    const family = new Set([member]);
    const settled = new Set<Pod[]>();
    for (let before = 0; before < family.size; ) {
      before = family.size;
      this.sandbox.meter.spent += this.tied.length;
      for (const pod of this.tied) {
        const its = this.anchorsOf(pod);
        // Followers that match their own affinity are no anchors to one another.
        const isPeer = (other: Pod) => seeks(this.sandbox, other.shape, pod);
        if (!family.has(pod)) {
          if (its.some((each) => family.has(each)) && its.every((each) => family.has(each) || isPeer(each)))
            family.add(pod);
          continue;
        }
        // A pod that follows a DaemonSet finds its anchor on the next node too.
        if (settled.has(its) || !its.every(isWorkload)) continue;
        settled.add(its);
        const anchors = its.filter((each) => !isPeer(each));
        const needed = anchors.some((each) => family.has(each)) ? [] : anchors.slice(0, 1);
        for (const each of [...needed, ...its.filter(isPeer)]) family.add(each);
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
          other === pod ||
          leaving.includes(other) ||
          strays.has(other) ||
          (follows(sandbox, other, pod) && !members.includes(other));
        if ([...members, ...strays].some((each) => follows(sandbox, pod, each)) && this.anchorsOf(pod).every(goes))
          strays.add(pod);
      }
    }
    return [...strays];
  }
}
