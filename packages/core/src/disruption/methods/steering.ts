import type { PlannerMemory } from "../../memory/memory.ts";
import { sum } from "../../util/collections.ts";
import { copyOf } from "../../util/immutable.ts";
import type { Steps } from "../../util/steps.ts";
import { workloadsOn } from "../eviction-rules.ts";
import type { Findings, Method, Round } from "../method.ts";
import { searchIntervalOf } from "../method.ts";

// Chooses the nodes that should empty by themselves. New pods are steered away from them, and scale-in toward them.

/** A node that wastes less of its price than this is left as it is. */
const WASTEFUL = 0.1;
/** Scale-in is steered to this share of the bill, so that most workloads have a pod there. */
const EMPTIED_SHARE = 0.6;
/** A node keeps its place in the order unless another wastes this much more of its price, as each change writes to pods. */
const STICKINESS = 0.05;

/** A node that waits for jobs is sealed once it wastes this much of its price. */
const SEALED_WASTE = 1 / 3;

interface Rated {
  readonly name: string;
  readonly price: number;
  readonly worth: number;
  /** Whether its pods could all go, by eviction or by finishing. */
  readonly canEmpty: boolean;
  /** Whether it runs nothing but jobs, and one of them may not be evicted. */
  readonly awaitsJobs: boolean;
}

function* rate(round: Round): Steps<Rated[]> {
  const { view, commands, gate } = round;
  const valuation = yield* round.valuation();
  const rated: Rated[] = [];
  for (const simNode of view.ready.filter(({ node }) => !commands.isDrained(node.name))) {
    const managed = view.managedNodes.get(simNode.node.name);
    if (view.meter.due(20 + 5 * simNode.load.pods.length)) yield;
    if (!managed || managed.price === 0) continue;
    const pods = [...workloadsOn(simNode), ...simNode.added];
    const lasting = pods.filter((pod) => pod.evictionTraits.owner?.kind !== "Job");
    const canEmpty = pods.length > 0 && !gate.protection(managed.node, lasting) && !gate.minimumBlocker(managed);
    const awaitsJobs = canEmpty && lasting.length === 0 && gate.protection(managed.node) !== undefined;
    rated.push({
      name: managed.node.name,
      price: managed.price,
      worth: valuation.worthOf(pods),
      canEmpty,
      awaitsJobs,
    });
  }
  return rated;
}

function* choose(round: Round): Steps<NonNullable<PlannerMemory["steering"]>> {
  const { memory, settings, now } = round.view;
  const rated = yield* rate(round);
  const before = memory.steering?.nodes ?? [];
  const lead = ({ name }: Rated) =>
    before.includes(name) ? STICKINESS * (2 - before.indexOf(name) / before.length) : 0;
  const wasteOf = ({ price, worth }: Rated) => 1 - worth / price;
  const ranked = rated.filter(({ canEmpty }) => canEmpty).sort((a, b) => wasteOf(b) + lead(b) - wasteOf(a) - lead(a));

  const [bill, waste] = [sum(rated, ({ price }) => price), sum(rated, ({ price, worth }) => price - worth)];
  const nodes: string[] = [];
  let [spent, closed] = [0, 0];
  for (const node of ranked) {
    // The cluster could do without as many nodes as its waste pays for.
    const closes = closed === nodes.length && spent < waste && wasteOf(node) >= WASTEFUL;
    if (!closes && spent >= EMPTIED_SHARE * bill) break;
    nodes.push(node.name);
    spent += node.price;
    if (closes) closed++;
  }
  const sealed = rated.filter((node) => node.awaitsJobs && wasteOf(node) >= SEALED_WASTE).map(({ name }) => name);
  return { at: now, nodes, closed, sealed: settings.steering.sealNodes ? sealed : [] };
}

function* propose(round: Round): Steps<Findings> {
  const { memory, settings, sandbox, time } = round.view;
  if (!steering.isEnabled(settings) || !settings.scaleDown.enabled) return {};
  const isDue = time.hasReached((memory.steering?.at ?? -Infinity) + searchIntervalOf(settings));
  const chosen =
    isDue || !memory.steering ? yield* choose(round) : copyOf<NonNullable<PlannerMemory["steering"]>>(memory.steering);
  chosen.sealed = chosen.sealed.filter((name) => settings.steering.sealNodes && !round.supply.reclaimed.has(name));
  if (settings.steering.closeNodes)
    for (const simNode of chosen.nodes.slice(0, chosen.closed).flatMap((name) => sandbox.node(name) ?? []))
      round.outgoing.add(simNode);
  return { remember: { steering: chosen } };
}

export const steering: Method = {
  reasons: [],
  isEnabled: ({ steering }) => steering.closeNodes || steering.sealNodes || steering.deletionCost,
  propose,
};
