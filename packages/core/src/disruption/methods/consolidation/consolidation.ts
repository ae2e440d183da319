import { committedCost } from "../../../groups/cost.ts";
import type { ManagedNode } from "../../../groups/group.ts";
import { dollars } from "../../../groups/price.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Command } from "../../../memory/commands.ts";
import type { PlannerMemory } from "../../../memory/memory.ts";
import type { Vector } from "../../../model/resources.ts";
import { addInto, CPU, MEMORY } from "../../../model/resources.ts";
import { rankOfferings } from "../../../scale-up/expanders.ts";
import { considerAll } from "../../../scale-up/packing/pack.ts";
import { groupPods } from "../../../scale-up/pod-groups.ts";
import { awaitsPods } from "../../../scheduler/simulated-node.ts";
import { digest, sum } from "../../../util/collections.ts";
import type { Immutable } from "../../../util/immutable.ts";
import type { Steps } from "../../../util/steps.ts";
import { isAt, namesOf } from "../../command.ts";
import type { CommandList } from "../../command-list.ts";
import type { Findings, Method, Round } from "../../method.ts";
import { searchIntervalOf } from "../../method.ts";
import { launchOf } from "../../replace.ts";
import { isSteady, movesIn, sampled, trendOf } from "./churn.ts";
import { Departures } from "./departures.ts";
import { bestAmong, replaceable, replacing } from "./search.ts";
import type { Consolidation, Ground, OldNode } from "./trial.ts";
import { isWorthwhile } from "./trial.ts";

// Removes nodes whose pods fit elsewhere, and replaces nodes with cheaper ones, where that earns its evictions.

/** The work of one search. */
const BUDGET = 12_000_000;
/** How many searches in a row may fail to lower the cost before the same workload is left as it is. */
const MOST_MISSES = 3;
/** A cluster that has not changed since a search found nothing is searched this many times more seldom. */
const UNCHANGED_REST = 3;
/** This soon after an eviction its successor may not be in view, and its room would seem free. */
const SUCCESSOR_LAG_MS = 3000;

type Guard = PlannerMemory["consolidationGuard"];

const isOwn = ({ reason, drain }: Immutable<Command>) => reason === "consolidation" && !drain;
const underWay = ({ commands }: Round) => commands.all.filter((command) => isOwn(command) && command.replacement);

function advance(command: Command, view: ClusterView, commands: CommandList): void {
  const launch = isAt(command, "launch") ? launchOf(view, command) : undefined;
  if (launch?.state !== "ready") return;
  const old = namesOf(command).flatMap((name) => view.managedNodes.get(name) ?? []);
  const costOf = (set: readonly Readonly<ManagedNode>[]) => sum(set, ({ price }) => price);
  const evictions = sum(old, ({ node }) => view.state.load(node.name).workloads);
  if (!isWorthwhile(view, costOf(old), costOf(launch.nodes), evictions))
    commands.fail(command, { code: "drain-failed", message: "the saving is no longer there" });
}

/** What the cluster will cost once all that is under way has ended, and a name for its workload. */
function outlookOf(round: Round) {
  const {
    view: { groups, managedNodes, state },
    commands,
  } = round;
  const going = new Set([...underWay(round), ...commands.drains()].flatMap(namesOf));
  const cost = sum(groups, committedCost) - sum(going, (name) => managedNodes.get(name)?.price ?? 0);
  const need: Vector = [];
  for (const name of managedNodes.keys()) {
    const { used, others } = state.load(name);
    addInto(need, used);
    for (const { shape } of others) addInto(need, shape.need, -1);
  }
  return { cost, workload: digest(`${need[CPU]} ${need[MEMORY]}`) };
}

/**
 * Under one workload, each search must start from a lower cost than the one before, or soon none starts: so they cannot
 * loop. Returns the guard to keep if a consolidation starts now, and nothing if none may.
 */
function nextGuard({ memory, now }: ClusterView, { cost, workload }: ReturnType<typeof outlookOf>): Guard {
  const last = memory.consolidationGuard;
  if (!last || last.workload !== workload || cost <= last.cost - 1e-9) return { workload, cost, misses: 0, at: now };
  return last.misses < MOST_MISSES ? { ...last, misses: last.misses + 1, at: now } : undefined;
}

/** Starts the best consolidation, and the best of what is left, for as long as one pays. They stay in the sandbox. */
function* startAll(ground: Ground, departures: Departures, turn: number, most: number) {
  const { round } = ground;
  const { minimums } = departures;
  const {
    view,
    gate,
    supply: { placements },
  } = round;
  const deadline = view.meter.spent + BUDGET;
  let nodes = yield* replaceable(ground);
  const podGroups = yield* groupPods(
    view,
    nodes.slice(0, most).flatMap(({ pods }) => pods),
  );
  yield* considerAll(placements, podGroups);
  yield* rankOfferings(view, placements.builder, podGroups);
  // Pending pods avoid a group that failed lately. No pod waits for a consolidation, so it may try once the backoff is over.
  for (const offering of placements.builder.offerings) Object.assign(offering, { failedAt: undefined });

  const started = new Map<Command, Consolidation>();
  const allows = (set: readonly OldNode[]) => minimums.allow(set.map(({ managed }) => managed));
  for (let left = most; left > 0 && nodes.length > 0; ) {
    const best = yield* bestAmong(ground, nodes, allows, { turn, most: left, deadline });
    if (!best) break;
    const replacement = {
      nodes: best.old.map(({ managed }) => managed.node.name),
      launched: best.bought,
      savingPerHour: dollars(best.saving),
    };
    const isSound = yield* departures.allows(best);
    const admission = isSound ? gate.admit(replacing(best.old), { replacement }, best.bought > 0) : undefined;
    if (admission?.ok) {
      started.set(admission.command, best);
      departures.add(best);
    }
    yield* departures.play();
    left -= best.old.length;
    nodes = nodes.filter(
      (old) => !best.old.includes(old) && !awaitsPods(old.simNode) && !gate.blocker(replacing([old])),
    );
  }
  return started;
}

function* search(round: Round): Steps<Findings["remember"]> {
  const {
    view,
    supply: { placements },
    commands,
  } = round;
  const { memory, settings, sandbox } = view;
  const last = memory.consolidationSearch ?? { at: -Infinity, round: -1 };
  const hasRested = (intervals: number) => view.time.hasReached(last.at + intervals * searchIntervalOf(settings));
  // Pods that wait come first, and take up the room that is looked for.
  if (!hasRested(1) || placements.builder.purchases.length > 0) return {};
  if (commands.drains().some(({ evictedAt = -Infinity }) => view.now - evictedAt < SUCCESSOR_LAG_MS)) return {};
  const outlook = outlookOf(round);
  const seen = digest(`${outlook.cost} ${outlook.workload} ${commands.drains().length}`);
  if (seen === last.seen && !hasRested(UNCHANGED_REST)) return {};
  const { now } = view;

  const valuation = yield* round.valuation();
  const demand = sampled(view, valuation.least);
  const consolidationSearch = { at: now, round: last.round + 1, demand, seen };
  const guard = nextGuard(view, outlook);
  if (!guard) return { consolidationSearch };
  // One that missed is not tried again as it was, but smaller.
  const most =
    Math.ceil(settings.replacement.maxNodes / 3 ** Math.max(0, guard.misses)) - underWay(round).flatMap(namesOf).length;
  const checkpoint = sandbox.checkpoint();
  const departures = new Departures(round, underWay(round));
  yield* departures.play();
  const { minSavingPerEviction, patientSavingPerEviction } = settings.replacement;
  const ground = {
    perEviction: Math.max(minSavingPerEviction, isSteady(view, demand, valuation.least) ? 0 : patientSavingPerEviction),
    round,
    valuation,
    destinations: departures.staying,
    trend: trendOf(view, demand, valuation.least),
  };
  const started = yield* startAll(ground, departures, consolidationSearch.round, most);
  sandbox.rollback(checkpoint);
  for (const [{ id }, { purchases }] of started) {
    for (const { offering, pinned, pods } of purchases) {
      const simNode = placements.buy(offering, "replacement", pinned);
      for (const pod of pods) sandbox.add(pod, simNode);
      Object.assign(placements.builder.purchases.at(-1) ?? {}, { command: id });
    }
  }
  if (started.size > 0)
    return { consolidationSearch: { ...consolidationSearch, seen: undefined }, consolidationGuard: guard };
  // The same search runs again as soon as the drain hook has answered.
  return commands.all.some((command) => isOwn(command) && command.action === "inquire") ? {} : { consolidationSearch };
}

function* propose(round: Round): Steps<Findings> {
  const { view, commands, reserved } = round;
  const { memory, settings } = view;
  const isOn = settings.replacement.enabled && settings.scaleDown.enabled;
  const isAsking = commands.all.some((command) => isOwn(command) && command.action === "inquire");
  const remember = { moved: movesIn(round), ...(isOn && !isAsking && (yield* search(round))) };
  // Nothing was evicted, so a failed launch does not count against the next one.
  const { consolidationGuard: guard } = memory;
  const isFailed = (command: Immutable<Command>) =>
    isOwn(command) && command.replacement && isAt(command, "launch") && launchOf(view, command).state === "failed";
  if (guard && memory.commands.some(isFailed))
    remember.consolidationGuard = { ...guard, misses: Math.max(-1, guard.misses - 1) };
  for (const command of underWay(round)) {
    for (const name of command.reserved ?? []) reserved.add(name);
    if (isAt(command, "launch")) for (const name of namesOf(command)) reserved.add(name);
  }
  return { remember };
}

export const consolidation: Method = {
  reasons: ["consolidation"],
  isEnabled: ({ replacement }) => replacement.enabled,
  advance,
  propose,
};
