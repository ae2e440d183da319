import type { Offering } from "../../../groups/offering.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Pod } from "../../../model/pod.ts";
import { needOf } from "../../../model/pod.ts";
import { shortColumn } from "../../../model/resources.ts";
import type { Purchase } from "../../../scale-up/builder.ts";
import { isExpendable } from "../../../scale-up/demand/pending.ts";
import type { Valuation } from "../../../scale-up/least-cost.ts";
import { considerAll, pack } from "../../../scale-up/packing/pack.ts";
import { stillWaiting } from "../../../scale-up/placements.ts";
import type { PodEquivalenceGroup } from "../../../scale-up/pod-groups.ts";
import { groupPods } from "../../../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { virtualPodsOn } from "../../../scheduler/simulated-node.ts";
import { sum } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Candidate, Round } from "../../method.ts";
import { simulateDrain } from "../../simulate-drain.ts";
import { closeNode } from "../../usage-tracker.ts";

// Tries out one set of nodes in the sandbox: where its pods would go, and what would have to be bought.

export interface OldNode extends Pick<Candidate, "managed" | "simNode" | "pods"> {
  /** The part of its price that its pods are not worth. */
  readonly waste: number;
  /** What evicting its pods weighs. */
  readonly disruption: number;
}

/** What the trials of one search share. */
export interface Ground {
  readonly round: Round;
  readonly valuation: Valuation;
  /** The ready nodes that pods may go to. */
  readonly destinations: ReadonlySet<SimulatedNode>;
  /** How far demand is expected to move, in dollars an hour. */
  readonly trend: number;
  /** The least saving for each eviction, in dollars an hour. */
  readonly perEviction: number;
}

export interface Consolidation {
  readonly old: readonly OldNode[];
  readonly purchases: readonly (Pick<Purchase, "offering" | "pinned"> & { pods: readonly Pod[] })[];
  /** How many nodes are ordered, those that a balancing group needs to reach a zone included. */
  readonly bought: number;
  readonly saving: number;
}

/** How often a node is added for pods that the scheduler's spreading would strand. */
const MOST_MARGINS = 3;

export const priceOf = (set: readonly Pick<OldNode, "managed">[]): number => sum(set, ({ managed }) => managed.price);
export const disruptionIn = (set: readonly OldNode[]): number => sum(set, ({ disruption }) => disruption);

export function isWorthwhile(
  { settings: { replacement } }: ClusterView,
  before: number,
  after: number,
  evictions: number,
  perEviction = replacement.minSavingPerEviction,
): boolean {
  const least = Math.max((before * replacement.minSavingPercent) / 100, evictions * perEviction);
  return before - after > Math.max(least, 1e-9);
}

/** Falling demand would soon leave the new nodes idle, and rising demand would soon need the room that is given up. */
const pays = ({ round, trend, perEviction }: Ground, set: readonly OldNode[], after: number) =>
  isWorthwhile(round.view, priceOf(set), after, disruptionIn(set), perEviction) &&
  (after === 0 || after > -trend) &&
  priceOf(set) - after > trend;

/** Takes the set's pods off their nodes, and puts what fits into free room. Returns the groups of the rest. */
function* vacate(
  { round: { view, supply }, destinations }: Ground,
  set: readonly OldNode[],
): Steps<PodEquivalenceGroup[]> {
  const { sandbox } = view;
  const pods: Pod[] = [];
  for (const { simNode, pods: real } of set) {
    closeNode(sandbox, simNode);
    for (const pod of [...real, ...virtualPodsOn(simNode)]) {
      sandbox.remove(pod, simNode);
      if (!isExpendable(pod, view)) pods.push(pod);
    }
  }
  const podGroups = yield* groupPods(view, pods.map(sandbox.successors.of));
  yield* supply.placements.fill(podGroups, (simNode) => destinations.has(simNode));
  return stillWaiting(podGroups);
}

/** A quick guess at the set's saving, on the high side. Zero if even that would not pay. */
export function* estimate(ground: Ground, set: readonly OldNode[]): Steps<number> {
  const {
    round: {
      view: { sandbox },
      supply,
    },
    valuation,
  } = ground;
  const checkpoint = sandbox.checkpoint();
  const homeless = (yield* vacate(ground, set)).flatMap(({ waiting }) => waiting);
  sandbox.rollback(checkpoint);
  const need = needOf(homeless);
  const open = supply.placements.builder.offerings.filter(({ block }) => !block);
  const cheapest = (fitting: readonly Offering[]) => Math.min(...fitting.map(({ price }) => price));
  // One node holds them all, or else it takes two.
  const whole = Math.min(cheapest(open.filter(({ sample }) => shortColumn(need, sample.free) < 0)), 2 * cheapest(open));
  const after = homeless.length === 0 ? 0 : Math.max(whole, valuation.worthOf(homeless));
  return isWorthwhile(ground.round.view, priceOf(set), after, disruptionIn(set), ground.perEviction)
    ? priceOf(set) - after
    : 0;
}

/** Plays the nodes' drains in the sandbox, and returns the pods that would be left pending. */
function* simulateDrains(
  { view, gate, outgoing }: Round,
  old: readonly SimulatedNode[],
  destinations: readonly SimulatedNode[],
): Steps<Pod[]> {
  const stranded: Pod[] = [];
  for (const simNode of old) closeNode(view.sandbox, simNode);
  for (const simNode of old) {
    stranded.push(...simulateDrain(view.sandbox, simNode, destinations, outgoing, gate));
    if (view.meter.due()) yield;
  }
  return stranded;
}

/** The scheduler breaks ties by chance, and drains overlap: what works in only one order is not sound. */
function* strandedInAnyOrder(
  round: Round,
  old: readonly SimulatedNode[],
  destinations: readonly SimulatedNode[],
): Steps<Pod[]> {
  const { sandbox } = round.view;
  const checkpoint = sandbox.checkpoint();
  const orders = [
    [old, destinations.toReversed()],
    [old, destinations],
  ] as const;
  let stranded: Pod[] = [];
  for (const [nodes, to] of old.length > 1
    ? [[old.toReversed(), destinations.toReversed()] as const, ...orders]
    : orders) {
    sandbox.rollback(checkpoint);
    stranded = yield* simulateDrains(round, nodes, to);
    if (stranded.length > 0) break;
  }
  return stranded;
}

/** Buys what the set's pods need and plays its drains, in the sandbox. Returns the consolidation if it pays. */
export function* attempt(ground: Ground, set: readonly OldNode[]): Steps<Consolidation | undefined> {
  const { round, destinations } = ground;
  const {
    view,
    supply: { placements },
  } = round;
  const { sandbox } = view;
  const { builder } = placements;
  const [already, known] = [builder.purchases.length, sandbox.nodes.length];
  const own = () => builder.purchases.slice(already);
  const surplus = () => sum(view.groups, (group) => builder.delta(group).total - builder.delta(group).count);
  const surplusBefore = surplus();
  function* buyFor(podGroups: readonly PodEquivalenceGroup[]) {
    const before = builder.purchases.length;
    yield* considerAll(placements, podGroups);
    if (podGroups.length > 0)
      yield* pack(placements, podGroups, "replacement", ({ index }) => index < 0 || index >= known);
    return stillWaiting(podGroups).length > 0 ? undefined : builder.purchases.slice(before);
  }

  let checkpoint = sandbox.checkpoint();
  let purchases = yield* buyFor(yield* vacate(ground, set));
  for (let margins = 0; purchases && margins <= MOST_MARGINS; margins++) {
    sandbox.rollback(checkpoint);
    for (const { offering, pinned } of purchases) placements.buy(offering, "replacement", pinned);
    if (
      !pays(
        ground,
        set,
        sum(own(), ({ offering }) => offering.price),
      )
    )
      return undefined;
    checkpoint = sandbox.checkpoint();
    const stranded = yield* strandedInAnyOrder(
      round,
      set.map(({ simNode }) => simNode),
      [...destinations, ...own().map(({ simNode }) => simNode)],
    );
    if (stranded.length > 0) {
      purchases = yield* buyFor(yield* groupPods(view, stranded));
      continue;
    }
    const used = own()
      .map(({ offering, pinned, simNode }) => ({
        offering,
        pinned,
        pods: simNode.added.slice(offering.daemons.length),
      }))
      .filter(({ pods }) => pods.length > 0);
    const saving = priceOf(set) - sum(used, ({ offering }) => offering.price);
    return { old: set, purchases: used, bought: used.length + surplus() - surplusBefore, saving };
  }
  return undefined;
}
