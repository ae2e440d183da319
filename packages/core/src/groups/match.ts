import { entry, groupBy } from "../collections.ts";
import type { Node } from "../model/node.ts";
import type { Survey } from "../plan/pass.ts";
import type { Instance } from "../ports/provider.ts";
import type { Group, Member } from "./group.ts";

export interface Matching {
  readonly members: Map<string, Member>;
  readonly ambiguous: Set<string>;
  /** Instances that name a node, even ambiguously. */
  readonly registered: Set<Instance>;
}

const NONE: readonly Node[] = [];

/** Pairs nodes with instances, and fills in each group's members. */
export function matchNodes({ state }: Pick<Survey, "state">, groups: readonly Group[]): Matching {
  const byProviderId = groupBy(state.sortedNodes(), (node) => node.providerId);
  const firstClaims = new Map<Node, Member>();
  /** Every claim on the few nodes that have more than one. */
  const contested = new Map<Node, Member[]>();
  const matching: Matching = { members: new Map(), ambiguous: new Set(), registered: new Set() };
  for (const group of groups) {
    const live = group.live.length < group.source.instances.length ? new Set(group.live) : undefined;
    for (const instance of group.source.instances) {
      const nodes = (instance.providerId && byProviderId.get(instance.providerId)) || NONE;
      const named = instance.nodeName === undefined ? undefined : state.nodes.get(instance.nodeName);
      // Names are reused: a node with another provider id is another machine.
      const byName = named && !(named.providerId && instance.providerId);
      const all = byName ? [...nodes, named] : nodes;
      if (all.length > 0) matching.registered.add(instance);
      for (const node of all) {
        if (all.length > 1) matching.ambiguous.add(node.name);
        const gone = instance.state === "parked" ? "parked" : "leaving";
        const status = live?.has(instance) === false || node.deleting ? gone : node.ready ? "ready" : "unready";
        const member: Member = { node, group, instance, status };
        const first = firstClaims.get(node);
        if (first) entry(contested, node, () => [first]).push(member);
        else firstClaims.set(node, member);
      }
    }
  }
  for (const [node, all] of contested) {
    // A machine on its way out may hand its name to its successor.
    const [successor, ...rivals] = all.filter(({ status }) => status !== "leaving");
    if (successor) firstClaims.set(node, successor);
    if (rivals.length > 0) matching.ambiguous.add(node.name);
  }
  for (const node of state.sortedNodes()) {
    const member = firstClaims.get(node);
    if (!member) continue;
    matching.members.set(node.name, member);
    member.group.members.push(member);
  }
  return matching;
}

const schemeOf = (providerId: string) => /^[^:]*:\/\//.exec(providerId)?.[0];

/** How much earlier than its instance a node may seem to be born, by clocks that differ. */
const SKEW_MS = 5 * 60_000;

/** Whether a node that matches no instance could be this one's all the same. */
export function mightBe(node: Node, instance: Instance): boolean {
  if (node.name.includes(instance.id) || node.providerId?.includes(instance.id)) return true;
  if (node.createdAt < (instance.launchedAt ?? 0) - SKEW_MS) return false;
  if (!node.providerId || !instance.providerId) return instance.nodeName === undefined;
  return schemeOf(node.providerId) !== schemeOf(instance.providerId);
}
