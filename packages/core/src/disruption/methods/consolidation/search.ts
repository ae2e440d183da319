import type { ClusterView } from "../../../groups/view.ts";
import type { Pod } from "../../../model/pod.ts";
import { isExpendable } from "../../../scale-up/demand/pending.ts";
import { rankOfferings } from "../../../scale-up/expanders.ts";
import { considerAll, pack } from "../../../scale-up/packing/pack.ts";
import { type Placements, stillWaiting } from "../../../scale-up/placements.ts";
import { groupPods } from "../../../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { sum } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import { workloadsOn } from "../../eviction-rules.ts";
import type { Gate, Proposal } from "../../gate.ts";
import type { Candidate, Round } from "../../method.ts";
import { MinimumLimits } from "../../minimum-limits.ts";
import { simulateDrain } from "../../simulate-drain.ts";
import { closeNode } from "../../usage-tracker.ts";
import { needOf } from "../relocation/search.ts";

type OldNode = Pick<Candidate, "managed" | "simNode" | "pods">;

export interface Consolidation {
  readonly old: readonly OldNode[];
  readonly bought: number;
  readonly saving: number;
}

/** The work of one search. */
const BUDGET = 12_000_000;
/** How often a node is added for pods that the scheduler's spreading would strand. */
const MOST_MARGINS = 3;

export const replacing = (old: readonly OldNode[]): Proposal => ({
  reason: "consolidation",
  action: "replace",
  evictions: new Map(old.map(({ managed, pods }) => [managed.node.name, pods])),
});

export function isWorthwhile(
  { settings: { replacement } }: ClusterView,
  before: number,
  after: number,
  evictions: number,
): boolean {
  const least = Math.max((before * replacement.minSavingPercent) / 100, evictions * replacement.minSavingPerEviction);
  return before - after > Math.max(least, 1e-9);
}

/** What the node's pods would cost on a perfectly filled node of the best offering, as a share of its own price. */
function efficiencyOf({ builder, view }: Placements, { managed, pods }: OldNode): number {
  const need = needOf(pods);
  const filter = pods[0] && view.sandbox.filter(pods[0]);
  const costs = builder.offerings
    .filter((offering) => !offering.block && filter?.suits(offering.sample))
    .map(
      ({ sample, group }) =>
        group.price * Math.max(...need.map((amount, c) => (amount ? amount / Math.max(0, sample.free[c] ?? 0) : 0))),
    );
  return Math.min(managed.group.price, ...costs) / (managed.group.price || 1);
}

/** The nodes that could be replaced, the most wasteful first. */
function* replaceable(placements: Placements, gate: Gate, ready: readonly SimulatedNode[]): Steps<OldNode[]> {
  const { view } = placements;
  const scored: { old: OldNode; efficiency: number }[] = [];
  for (const simNode of ready) {
    const managed = view.managedNodes.get(simNode.node.name);
    if (view.meter.due(20 + 5 * simNode.load.pods.length)) yield;
    if (
      !managed ||
      simNode.added.length > 0 ||
      view.now - managed.node.createdAt < view.settings.replacement.minNodeAgeMs
    )
      continue;
    const old = { managed, simNode, pods: workloadsOn(simNode) };
    if (old.pods.length > 0 && !gate.blocker(replacing([old])))
      scored.push({ old, efficiency: efficiencyOf(placements, old) });
  }
  const minimums = new MinimumLimits(view);
  const together: OldNode[] = [];
  for (const { old } of scored.sort((a, b) => a.efficiency - b.efficiency)) {
    if (minimums.blocker(old.managed)) continue;
    minimums.take(old.managed);
    together.push(old);
  }
  return together;
}

/** Plays the nodes' drains in the sandbox, and returns the pods that would be left pending. */
function* simulateDrains(
  { sandbox, meter }: ClusterView,
  gate: Gate,
  old: readonly SimulatedNode[],
  destinations: readonly SimulatedNode[],
) {
  const stranded: Pod[] = [];
  for (const simNode of old) closeNode(sandbox, simNode);
  for (const simNode of old) {
    stranded.push(...simulateDrain(sandbox, simNode, destinations, new Set(), gate));
    if (meter.due()) yield;
  }
  return stranded;
}

/** Buys what the set's pods need, in the sandbox, and returns the consolidation if it is worthwhile. */
function* tryReplacing(
  placements: Placements,
  gate: Gate,
  set: readonly OldNode[],
  ready: readonly SimulatedNode[],
): Steps<Consolidation | undefined> {
  const { view, builder } = placements;
  const { sandbox } = view;
  const before = sum(set, ({ managed }) => managed.group.price);
  const pods = set.flatMap((candidate) => candidate.pods).filter((pod) => !isExpendable(pod, view));
  const staying = new Set(ready);
  const cost = () => sum(builder.purchases, ({ offering }) => offering.group.price);
  /** The offerings of the nodes that hold `homeless`, with the sandbox as it was afterwards. */
  function* buyFor(homeless: typeof pods, useFreeRoom: boolean) {
    const podGroups = yield* groupPods(view, homeless.map(sandbox.successors.of));
    const already = builder.purchases.length;
    if (useFreeRoom) yield* placements.fill(podGroups, (simNode) => staying.has(simNode));
    yield* considerAll(placements, podGroups);
    yield* pack(placements, podGroups, "replacement");
    return stillWaiting(podGroups).length > 0 ? undefined : builder.purchases.slice(already);
  }

  let checkpoint = sandbox.checkpoint();
  for (const { simNode, pods: own } of set) {
    closeNode(sandbox, simNode);
    for (const pod of own) sandbox.remove(pod, simNode);
  }
  let purchases = yield* buyFor(pods, true);
  for (let margins = 0; purchases && margins <= MOST_MARGINS; margins++) {
    sandbox.rollback(checkpoint);
    for (const { offering, pinned } of purchases) placements.buy(offering, "replacement", pinned);
    if (!isWorthwhile(view, before, cost(), pods.length)) return undefined;
    checkpoint = sandbox.checkpoint();
    const destinations = [...ready, ...builder.purchases.map(({ simNode }) => simNode)];
    const old = set.map(({ simNode }) => simNode);
    // The scheduler breaks ties by chance, and drains overlap: what works in only one order is not sound.
    let stranded = yield* simulateDrains(view, gate, old.toReversed(), destinations.toReversed());
    if (stranded.length === 0) {
      sandbox.rollback(checkpoint);
      stranded = yield* simulateDrains(view, gate, old, destinations.toReversed());
    }
    if (stranded.length === 0) {
      sandbox.rollback(checkpoint);
      stranded = yield* simulateDrains(view, gate, old, destinations);
    }
    const used = builder.purchases.filter(({ simNode, offering }) => simNode.added.length > offering.daemons.length);
    if (stranded.length === 0) {
      const bought = sum(
        new Set(used.map(({ offering }) => offering.group)),
        (group) => builder.delta(group).total - builder.delta(group).count,
      );
      return {
        old: set,
        bought: used.length + bought,
        saving: before - sum(used, ({ offering }) => offering.group.price),
      };
    }
    purchases = yield* buyFor(stranded, false);
  }
  return undefined;
}

/** Tries runs of the most wasteful nodes, and further runs from round to round. Applies the best in the sandbox. */
export function* findConsolidation(
  { supply: { placements }, gate }: Round,
  ready: readonly SimulatedNode[],
  round: number,
  maxNodes: number,
): Steps<Consolidation | undefined> {
  const { sandbox, meter, settings } = placements.view;
  const deadline = meter.spent + BUDGET;
  // Pending pods avoid a group that failed lately. No pod waits for a consolidation, so it may try once the backoff is over.
  for (const offering of placements.builder.offerings) Object.assign(offering, { failedAt: undefined });
  const nodes = yield* replaceable(placements, gate, ready);
  const podGroups = yield* groupPods(
    placements.view,
    nodes.slice(0, maxNodes).flatMap(({ pods }) => pods),
  );
  yield* considerAll(placements, podGroups);
  yield* rankOfferings(placements.view, placements.builder, podGroups);
  const most = Math.min(nodes.length, maxNodes);
  const lengths = [...new Set([most, 1, 2, 3, 4, 6, 9, 13].filter((length) => length > 0 && length <= most))];
  let best: { set: OldNode[]; gain: number } | undefined;
  for (const start of new Set([0, round % Math.max(1, nodes.length)])) {
    for (const length of lengths) {
      if (meter.spent > deadline || start + length > nodes.length) continue;
      const set = nodes.slice(start, start + length);
      const checkpoint = sandbox.checkpoint();
      const found = yield* tryReplacing(placements, gate, set, ready);
      sandbox.rollback(checkpoint);
      const gain =
        (found?.saving ?? 0) - settings.replacement.minSavingPerEviction * sum(set, ({ pods }) => pods.length);
      if (found && gain > (best?.gain ?? 0)) best = { set, gain };
    }
    if (best) break;
  }
  return best && (yield* tryReplacing(placements, gate, best.set, ready));
}
