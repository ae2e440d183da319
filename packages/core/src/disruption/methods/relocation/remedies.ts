// Lists the remedies for a pod that lacks only room where its affinity points, and applies the least disruptive.

import { HOSTNAME } from "../../../model/labels.ts";
import type { Pod } from "../../../model/pod.ts";
import { type Verdict, verdict } from "../../../scale-up/demand/pending.ts";
import type { Bundle } from "../../../scale-up/packing/families.ts";
import type { Placements } from "../../../scale-up/placements.ts";
import type { PodEquivalenceGroup } from "../../../scale-up/pod-groups.ts";
import { podsOn, type SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { groupBy, least, sum } from "../../../util/collections.ts";
import { finish, type Steps } from "../../../util/steps.ts";
import { makeRoom, shortfall } from "./make-room.ts";
import type { Obstacle } from "./movable.ts";
import { moveFamily } from "./move-family.ts";
import { evictedBy, MOST_TRIED, type Outcome, type Search, type Step } from "./search.ts";
import { domainOf, follows, Neighbourhood, tieOf } from "./ties.ts";

/** How many evictions a new node is worth when remedies are compared. */
const NODE_WEIGHT = 2.5;

type Attempt = () => Outcome;

/** The nodes, ready or on their way, that lack nothing for the kind but room. */
export function hostsFor({ view, room }: Placements, { pod, filter }: PodEquivalenceGroup): SimulatedNode[] {
  const { byNode } = view.sandbox.topology.tally(pod.shape.affinity, true);
  if (byNode.size === 0) return [];
  const near = tieOf(pod) === HOSTNAME ? [...byNode.keys()].sort((a, b) => a.index - b.index) : room.simNodes;
  return near.filter((simNode) => room.has(simNode) && !filter.failingButForRoom(simNode));
}

function attemptsIn(
  search: Search,
  podGroup: PodEquivalenceGroup,
  hosts: readonly SimulatedNode[],
  around: Neighbourhood,
  share: number,
) {
  const { topologyKey } = around;
  const anchors = around.anchorsOf(podGroup.pod);
  const beside = (pods: readonly Pod[]) => search.wantedBeside(pods, hosts, topologyKey, share);
  const families: Pod[][] = [];
  for (const anchor of anchors.slice(0, MOST_TRIED))
    if (!families.some((family) => family.includes(anchor))) families.push(around.familyOf(anchor));
  const moves = families.map((family): Attempt => {
    const bundle = beside(family);
    return () => (bundle.length > 0 ? moveFamily(search, around, family, bundle, { mayBuy: true }) : undefined);
  });
  // In a wider domain the pods need not share a node, so room is made for one at a time.
  const bundle: Bundle = topologyKey === HOSTNAME ? beside(families.flat()) : [[podGroup, 1]];
  const clearings = (anchors.length > 0 && bundle.length > 0 ? hosts : []).slice(0, MOST_TRIED).flatMap((host) =>
    [false, true].map(
      (mayBuy): Attempt =>
        () =>
          makeRoom(search, host, bundle, mayBuy),
    ),
  );
  return [...moves, ...clearings];
}

/** With several anchors, one need not take all the followers: it may take its share, or with `singly` just one. */
function attemptsFor(
  search: Search,
  podGroup: PodEquivalenceGroup,
  hosts: readonly SimulatedNode[],
  singly: boolean,
): Attempt[] {
  const { sandbox, now } = search.placements.view;
  const key = tieOf(podGroup.pod);
  const { need } = podGroup.filter;
  const lack = new Map(
    hosts.map((simNode) => [simNode, sum(shortfall(simNode, need, now).entries(), ([c, gap]) => gap / (need[c] || 1))]),
  );
  const nearest = hosts.toSorted((a, b) => (lack.get(a) ?? 0) - (lack.get(b) ?? 0));
  const domains = [...groupBy(nearest, (simNode) => domainOf(simNode, key)).values()].slice(0, MOST_TRIED);
  return domains.flatMap((simNodes) => {
    const around = new Neighbourhood(sandbox, simNodes[0] as SimulatedNode, key);
    // Peers are one family, and count as one anchor.
    const all = sum(sandbox.topology.tally(podGroup.pod.shape.affinity, false).byNode.values(), (count) => count);
    const [first] = around.anchorsOf(podGroup.pod);
    const own = first
      ? around.familyOf(first).filter((pod) => around.anchorsOf(podGroup.pod).includes(pod)).length
      : all;
    const divisible = all > own && key === HOSTNAME && podGroup.waiting.length > 1;
    const shares = divisible ? [1, Math.ceil(all / own), Infinity] : [1];
    return shares
      .filter((share) => singly === (share === Infinity))
      .flatMap((share) => attemptsIn(search, podGroup, simNodes, around, share));
  });
}

/** Evictions and new nodes for each pod served. A lower price, and then an anchor left alone, break ties. */
function costOf(search: Search, steps: readonly Step[], bought: number, waiting: number): number {
  const { placements, pending } = search;
  finish(placements.fill(pending));
  const nodes = placements.builder.purchases.slice(bought);
  const served = waiting - sum(pending, (podGroup) => podGroup.waiting.length);
  const disruption = sum(steps, (step) => evictedBy(step).length) + NODE_WEIGHT * nodes.length;
  const price = sum(nodes, ({ offering }) => offering.group.price);
  return (
    (disruption + (1e-3 * price) / (1 + price)) / served + 1e-9 * steps.filter(({ kind }) => kind === "family").length
  );
}

function blocked({ message, temporary, pod, budgets }: Obstacle): Verdict {
  const about = { ...(pod && { pod }), ...(budgets && { budgets }) };
  const reason = {
    code: "relocation-blocked",
    message: `moving pods would make room, but ${message}`,
    ...about,
  } as const;
  return { outcome: temporary ? "waiting" : "unhelpable", reason };
}

function tooLarge({ pod }: PodEquivalenceGroup): Verdict {
  const where = tieOf(pod) === HOSTNAME ? "node that there is or that could be bought" : `${tieOf(pod)} domain`;
  return verdict("unhelpable", "family-too-large", `no ${where} holds it with the pods that it is tied to`);
}

/** Applies the best remedy in the sandbox and returns its moves, or says why there is none. */
export function* applyRemedy(search: Search, podGroup: PodEquivalenceGroup): Steps<Step[] | Verdict | undefined> {
  const { placements, pending } = search;
  const { sandbox, meter, now } = placements.view;
  const all = hostsFor(placements, podGroup);
  const hosts = all.filter((simNode) => !placements.future.has(simNode));
  if (hosts.length === 0) {
    // Scale-up has sized the node of a pending anchor for as much of its family as any node holds.
    const hasRunningAnchor = (simNode: SimulatedNode) =>
      podsOn(simNode).some((pod) => pod.nodeName !== undefined && follows(sandbox, podGroup.pod, pod));
    if (all.some(hasRunningAnchor))
      return verdict("waiting", "relocation", "the node of the pod that it is tied to is not ready yet");
    return all.length > 0 && tieOf(podGroup.pod) === HOSTNAME ? tooLarge(podGroup) : undefined;
  }
  const freeing = hosts.find(
    (simNode) => placements.mayUse(podGroup, simNode) && !shortfall(simNode, podGroup.filter.need, now).some(Boolean),
  );
  if (freeing) return verdict("waiting", "room-exists", `terminating pods are freeing room on ${freeing.node.name}`);

  const bought = placements.builder.purchases.length;
  const waiting = sum(pending, (each) => each.waiting.length);
  const workable: { attempt: Attempt; cost: number }[] = [];
  const obstacles: Obstacle[] = [];
  let tried = 0;
  for (const singly of [false, true])
    for (const attempt of workable.length > 0 ? [] : attemptsFor(search, podGroup, hosts, singly)) {
      tried++;
      sandbox.trial(() => {
        const outcome = attempt();
        if (!Array.isArray(outcome)) obstacles.push(...(outcome ? [outcome] : []));
        else if (outcome.length > 0) workable.push({ attempt, cost: costOf(search, outcome, bought, waiting) });
      });
      if (meter.due(50)) yield;
    }
  const steps = least(workable, ({ cost }) => cost)?.attempt();
  if (Array.isArray(steps)) return steps;
  const obstacle = least(obstacles, ({ temporary }) => +!temporary);
  if (obstacle) return blocked(obstacle);
  return tried > 0 ? tooLarge(podGroup) : undefined;
}
