// Replaces nodes with a cheaper set, one set at a time, while the cluster is at rest.

import type { ManagedNode } from "../../../groups/group.ts";
import { dollars } from "../../../groups/price.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Command } from "../../../memory/commands.ts";
import type { PlannerMemory, Timer } from "../../../memory/memory.ts";
import { isWorkload } from "../../../model/pod.ts";
import { backoffMs } from "../../../util/backoff.ts";
import { digest, sum } from "../../../util/collections.ts";
import type { Immutable } from "../../../util/immutable.ts";
import type { Steps } from "../../../util/steps.ts";
import { isActiveCommand, isAt, namesOf } from "../../command.ts";
import type { CommandList } from "../../command-list.ts";
import type { Findings, Method, Round } from "../../method.ts";
import { launchOf } from "../../replace.ts";
import { findConsolidation, isWorthwhile, replacing } from "./search.ts";

/** The wait between searches, and between a consolidation's end and the next search. */
const SEARCH_MS = 60_000;
/** How many consolidations may fail to lower the cost before the same workload is left as it is. */
const MOST_MISSES = 3;
/** The wait after one that did not lower the cost, once the workload has changed. */
const AFTER_MISS = { initialMs: 10 * 60_000, maxMs: 24 * 3600_000 };
/** How long a search waits for plain scale-down, which in a busy cluster always has a timer running. */
const TIMERS_MS = 30 * 60_000;

type Guard = PlannerMemory["consolidationGuard"];

const isOwn = ({ reason, drain }: Immutable<Command>) => reason === "consolidation" && !drain;

function advance(command: Command, view: ClusterView, commands: CommandList): void {
  const launch = isAt(command, "launch") ? launchOf(view, command) : undefined;
  if (launch?.state !== "ready") return;
  const old = namesOf(command).flatMap((name) => view.managedNodes.get(name) ?? []);
  const priceOf = (set: readonly Readonly<ManagedNode>[]) => sum(set, ({ group }) => group.price);
  const evictions = sum(old, ({ node }) => view.state.load(node.name).workloads);
  if (!isWorthwhile(view, priceOf(old), priceOf(launch.nodes), evictions))
    commands.fail(command, { code: "drain-failed", message: "the saving is no longer there" });
}

/**
 * Each consolidation must start from a lower cost than the one before, or soon none starts: so they cannot loop.
 * Returns the guard to keep if one starts now, and how many have missed; nothing if none may start.
 */
function nextGuard({ view: { groups, memory, now }, open }: Round): { guard: Guard; misses: number } | undefined {
  const cost = sum(groups, ({ size, price }) => size * price);
  const requested = (name: string) =>
    sum(open, ({ load }) => sum(load.pods, (pod) => (isWorkload(pod) ? (pod.shape.requests[name] ?? 0) : 0)));
  const workload = digest(`${requested("cpu")} ${requested("memory")}`);
  const last = memory.consolidationGuard;
  if (!last || cost <= last.cost - 1e-9) return { guard: { workload, cost, misses: 0, at: now }, misses: 0 };
  const misses = last.misses + 1;
  if (last.workload === workload)
    return misses > MOST_MISSES ? undefined : { guard: { workload, cost: last.cost, misses, at: now }, misses };
  if (now - last.at < backoffMs(AFTER_MISS, last.misses)) return undefined;
  return { guard: { workload, cost, misses: Math.min(misses, MOST_MISSES - 1), at: now }, misses };
}

function isDue({ view: { memory, managedNodes, now }, commands, supply }: Round, searchedAt: number): boolean {
  if (commands.all.some(isActiveCommand) || supply.placements.future.size > 0) return false;
  const isRunning = ({ node, since }: Immutable<Timer>) =>
    now - since < (managedNodes.get(node)?.group.settings.unneededMs ?? 0) + SEARCH_MS;
  return now - searchedAt >= (memory.timers.some(isRunning) ? TIMERS_MS : SEARCH_MS);
}

/** Searches, and starts what it finds. Its purchases stay among the placements. */
function* search(round: Round, turn: number): Steps<Findings["remember"]> {
  const { view, supply, gate, commands, open } = round;
  const { memory, settings, now, sandbox } = view;
  const searched = { consolidationSearch: { at: now, round: turn } };
  const next = nextGuard(round);
  if (!next) return searched;
  const timed = new Set(memory.timers.map(({ node }) => node));
  const staying = open.filter(({ node }) => !timed.has(node.name));
  // One that missed is not tried again as it was, but smaller.
  const most = Math.ceil(settings.replacement.maxNodes / 3 ** Math.max(0, next.misses));
  const checkpoint = sandbox.checkpoint();
  const found = yield* findConsolidation(round, staying, turn, most);
  if (!found) return searched;
  const nodes = found.old.map(({ managed }) => managed.node.name);
  const savingPerHour = dollars(found.saving);
  const admission = gate.admit(replacing(found.old), { replacement: { nodes, launched: found.bought, savingPerHour } });
  if (!admission.ok) {
    sandbox.rollback(checkpoint);
    // The same search runs again as soon as the drain hook has answered.
    return commands.all.some(isOwn) ? {} : searched;
  }
  for (const purchase of supply.placements.builder.purchases) purchase.command = admission.command.id;
  return { ...searched, consolidationGuard: next.guard };
}

function* propose(round: Round): Steps<Findings> {
  const { view, commands, reserved } = round;
  const { memory, settings, now } = view;
  const { consolidationGuard: guard, consolidationSearch: last = { at: now - SEARCH_MS, round: -1 } } = memory;
  const before = memory.commands.find((command) => isOwn(command) && command.replacement);
  let remember: Findings["remember"];
  if (before) {
    remember = { consolidationSearch: { ...last, at: now } };
    // Nothing was evicted, so a failed launch does not count against the next one.
    if (guard && isAt(before, "launch") && launchOf(view, before).state === "failed")
      remember.consolidationGuard = { ...guard, misses: Math.max(-1, guard.misses - 1) };
  } else if (settings.replacement.enabled && settings.scaleDown.enabled) {
    const found = isDue(round, last.at) ? yield* search(round, last.round + 1) : {};
    remember = { consolidationSearch: last, ...found };
  }
  for (const command of commands.all.filter((each) => isOwn(each) && each.replacement)) {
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
