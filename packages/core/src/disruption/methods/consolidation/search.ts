import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { awaitsPods, virtualPodsOn } from "../../../scheduler/simulated-node.ts";
import { least } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import { workloadsOn } from "../../eviction-rules.ts";
import type { Proposal } from "../../gate.ts";
import { disruptionOf } from "./churn.ts";
import type { Consolidation, Ground, OldNode } from "./trial.ts";
import { attempt, disruptionIn, estimate, priceOf } from "./trial.ts";

// Finds the set of nodes whose removal or replacement saves most for the disruption that it causes.

/** How many nodes are tried alone, from each of two rankings. */
const SINGLES = 8;
/** The lengths of the runs of wasteful nodes that are tried together. */
const RUNS = [2, 3, 4, 6, 9, 13];
/** How many sets are tried in earnest, in the order of their estimates. */
const ATTEMPTS = 6;

export const replacing = (old: readonly Pick<OldNode, "managed" | "pods">[]): Proposal => ({
  reason: "consolidation",
  action: "replace",
  evictions: new Map(old.map(({ managed, pods }) => [managed.node.name, pods])),
});

const isBooked = ({ added }: SimulatedNode) => added.some(({ holdsFor }) => holdsFor?.purpose === "gang");

/** The nodes that could be replaced, the most wasteful for their disruption first. */
export function* replaceable({ round: { view, gate, reserved }, destinations, valuation }: Ground): Steps<OldNode[]> {
  const nodes: OldNode[] = [];
  for (const simNode of destinations) {
    const managed = view.managedNodes.get(simNode.node.name);
    if (view.meter.due(20 + 5 * simNode.load.pods.length)) yield;
    const isTaken = awaitsPods(simNode) || isBooked(simNode) || reserved.has(simNode.node.name);
    if (!managed || isTaken || view.now - managed.node.createdAt < view.settings.replacement.minNodeAgeMs) continue;
    const pods = workloadsOn(simNode);
    const held = virtualPodsOn(simNode);
    const old = {
      managed,
      simNode,
      pods,
      waste: managed.price - valuation.worthOf([...pods, ...held]),
      // A node that holds only headroom must still be worth the trouble.
      disruption: Math.max(1, disruptionOf(view, pods)),
    };
    if (pods.length + held.length > 0 && old.disruption < Infinity && !gate.blocker(replacing([old]))) nodes.push(old);
  }
  return nodes.sort((a, b) => b.waste / b.disruption - a.waste / a.disruption);
}

/** Single nodes and runs. Later turns start further down the ranking as well. */
function setsOf(nodes: readonly OldNode[], turn: number, most: number): OldNode[][] {
  const dearest = nodes.toSorted((a, b) => priceOf([b]) / b.disruption - priceOf([a]) / a.disruption);
  const start = turn % Math.max(1, nodes.length);
  const singles = new Set([...nodes.slice(0, SINGLES), ...dearest.slice(0, SINGLES), ...nodes.slice(start, start + 1)]);
  const lengths = [...new Set([...RUNS, Math.min(most, nodes.length)])].filter(
    (length) => length > 1 && length <= most,
  );
  const runs = [...new Set([0, start])].flatMap((from) =>
    lengths.filter((length) => from + length <= nodes.length).map((length) => nodes.slice(from, from + length)),
  );
  return [...[...singles].map((old) => [old]), ...runs];
}

interface Rated {
  readonly old: readonly OldNode[];
  readonly saving: number;
}

/** Ratios within about a twentieth of each other count as equal, and then the larger saving wins. */
const meritOf = ({ old, saving }: Rated) => Math.round(20 * Math.log(saving / disruptionIn(old)));
const byMerit = (a: Rated, b: Rated) => meritOf(b) - meritOf(a) || b.saving - a.saving;

/** The best consolidation among the nodes. It leaves the sandbox as it was. */
export function* bestAmong(
  ground: Ground,
  nodes: readonly OldNode[],
  allows: (set: readonly OldNode[]) => boolean,
  { turn, most, deadline }: { turn: number; most: number; deadline: number },
): Steps<Consolidation | undefined> {
  const { sandbox, meter } = ground.round.view;
  const guesses: Rated[] = [];
  for (const old of setsOf(nodes, turn, most).filter(allows)) {
    const saving = meter.spent > deadline ? 0 : yield* estimate(ground, old);
    if (saving > 0) guesses.push({ old, saving });
  }
  // Estimates flatter single nodes most, so the largest sets get their chance too.
  const ranked = guesses.sort(byMerit);
  const largest = least(ranked, ({ saving }) => -saving);
  const later = ranked.length > ATTEMPTS ? ranked[ATTEMPTS + (turn % (ranked.length - ATTEMPTS))] : undefined;
  let best: Consolidation | undefined;
  for (const guess of new Set([...ranked.slice(0, ATTEMPTS), later, largest])) {
    if (!guess || meter.spent > deadline || (best && byMerit(best, guess) <= 0)) continue;
    const checkpoint = sandbox.checkpoint();
    const found = yield* attempt(ground, guess.old);
    sandbox.rollback(checkpoint);
    if (found && (!best || byMerit(found, best) < 0)) best = found;
  }
  return best;
}
