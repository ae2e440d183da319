// Lists the remedies for a pod that lacks only room where its affinity points, and applies the least disruptive.
import { podsOn, type Slot } from "../cluster/slot.ts";
import { groupBy, least, sum } from "../collections.ts";
import { HOSTNAME } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import type { Board } from "../scale-up/board.ts";
import type { Bundle } from "../scale-up/families.ts";
import type { Kind } from "../scale-up/kinds.ts";
import { type Verdict, verdict } from "../scale-up/triage.ts";
import { finish, type Steps } from "../steps.ts";
import { makeRoom, shortfall } from "./make-room.ts";
import type { Obstacle } from "./movable.ts";
import { moveFamily } from "./move-family.ts";
import { evictedBy, MOST_TRIED, type Outcome, type Search, type Step } from "./search.ts";
import { domainOf, follows, Neighbourhood, tieOf } from "./ties.ts";

/** How many evictions a new node is worth when remedies are compared. */
const NODE_WEIGHT = 2.5;

type Attempt = () => Outcome;

/** The nodes, ready or on their way, that lack nothing for the kind but room. */
export function hostsFor({ pass, room }: Board, { pod, filter }: Kind): Slot[] {
  const { bySlot } = pass.sandbox.topology.tally(pod.shape.affinity, true);
  if (bySlot.size === 0) return [];
  const near = tieOf(pod) === HOSTNAME ? [...bySlot.keys()].sort((a, b) => a.index - b.index) : room.slots;
  return near.filter((slot) => room.has(slot) && !filter.failingButForRoom(slot));
}

function attemptsIn(search: Search, kind: Kind, hosts: readonly Slot[], around: Neighbourhood, share: number) {
  const { topologyKey } = around;
  const anchors = around.anchorsOf(kind.pod);
  const beside = (pods: readonly Pod[]) => search.wantedBeside(pods, hosts, topologyKey, share);
  const families: Pod[][] = [];
  for (const anchor of anchors.slice(0, MOST_TRIED))
    if (!families.some((family) => family.includes(anchor))) families.push(around.familyOf(anchor));
  const moves = families.map((family): Attempt => {
    const bundle = beside(family);
    return () => (bundle.length > 0 ? moveFamily(search, around, family, bundle, { mayBuy: true }) : undefined);
  });
  // In a wider domain the pods need not share a node, so room is made for one at a time.
  const bundle: Bundle = topologyKey === HOSTNAME ? beside(families.flat()) : [[kind, 1]];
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
function attemptsFor(search: Search, kind: Kind, hosts: readonly Slot[], singly: boolean): Attempt[] {
  const { sandbox, now } = search.board.pass;
  const key = tieOf(kind.pod);
  const { need } = kind.filter;
  const lack = new Map(
    hosts.map((slot) => [slot, sum(shortfall(slot, need, now).entries(), ([c, gap]) => gap / (need[c] || 1))]),
  );
  const nearest = hosts.toSorted((a, b) => (lack.get(a) ?? 0) - (lack.get(b) ?? 0));
  const domains = [...groupBy(nearest, (slot) => domainOf(slot, key)).values()].slice(0, MOST_TRIED);
  return domains.flatMap((slots) => {
    const around = new Neighbourhood(sandbox, slots[0] as Slot, key);
    // Peers are one family, and count as one anchor.
    const all = sum(sandbox.topology.tally(kind.pod.shape.affinity, false).bySlot.values(), (count) => count);
    const [first] = around.anchorsOf(kind.pod);
    const own = first ? around.familyOf(first).filter((pod) => around.anchorsOf(kind.pod).includes(pod)).length : all;
    const divisible = all > own && key === HOSTNAME && kind.waiting.length > 1;
    const shares = divisible ? [1, Math.ceil(all / own), Infinity] : [1];
    return shares
      .filter((share) => singly === (share === Infinity))
      .flatMap((share) => attemptsIn(search, kind, slots, around, share));
  });
}

/** Evictions and new nodes for each pod served. A lower price, and then an anchor left alone, break ties. */
function costOf(search: Search, steps: readonly Step[], bought: number, waiting: number): number {
  const { board, pending } = search;
  finish(board.fill(pending));
  const nodes = board.shop.purchases.slice(bought);
  const served = waiting - sum(pending, (kind) => kind.waiting.length);
  const disruption = sum(steps, (step) => evictedBy(step).length) + NODE_WEIGHT * nodes.length;
  const price = sum(nodes, ({ offer }) => offer.group.price);
  return (
    (disruption + (1e-3 * price) / (1 + price)) / served + 1e-9 * steps.filter(({ kind }) => kind === "family").length
  );
}

function blocked({ message, passing, pod, budgets }: Obstacle): Verdict {
  const about = { ...(pod && { pod }), ...(budgets && { budgets }) };
  const reason = {
    code: "relocation-blocked",
    message: `moving pods would make room, but ${message}`,
    ...about,
  } as const;
  return { outcome: passing ? "waiting" : "unhelpable", reason };
}

function tooLarge({ pod }: Kind): Verdict {
  const where = tieOf(pod) === HOSTNAME ? "node that there is or that could be bought" : `${tieOf(pod)} domain`;
  return verdict("unhelpable", "family-too-large", `no ${where} holds it with the pods that it is tied to`);
}

/** Applies the best remedy in the sandbox and returns its moves, or says why there is none. */
export function* applyRemedy(search: Search, kind: Kind): Steps<Step[] | Verdict | undefined> {
  const { board, pending } = search;
  const { sandbox, meter, now } = board.pass;
  const all = hostsFor(board, kind);
  const hosts = all.filter((slot) => !board.future.has(slot));
  if (hosts.length === 0) {
    // Scale-up has sized the node of a pending anchor for as much of its family as any node holds.
    const hasRunningAnchor = (slot: Slot) =>
      podsOn(slot).some((pod) => pod.nodeName !== undefined && follows(sandbox, kind.pod, pod));
    if (all.some(hasRunningAnchor))
      return verdict("waiting", "relocation", "the node of the pod that it is tied to is not ready yet");
    return all.length > 0 && tieOf(kind.pod) === HOSTNAME ? tooLarge(kind) : undefined;
  }
  const freeing = hosts.find(
    (slot) => board.mayUse(kind, slot) && !shortfall(slot, kind.filter.need, now).some(Boolean),
  );
  if (freeing) return verdict("waiting", "room-exists", `terminating pods are freeing room on ${freeing.node.name}`);

  const bought = board.shop.purchases.length;
  const waiting = sum(pending, (each) => each.waiting.length);
  const workable: { attempt: Attempt; cost: number }[] = [];
  const obstacles: Obstacle[] = [];
  let tried = 0;
  for (const singly of [false, true])
    for (const attempt of workable.length > 0 ? [] : attemptsFor(search, kind, hosts, singly)) {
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
  const obstacle = least(obstacles, ({ passing }) => +!passing);
  if (obstacle) return blocked(obstacle);
  return tried > 0 ? tooLarge(kind) : undefined;
}
