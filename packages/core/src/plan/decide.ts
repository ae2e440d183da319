import { Sandbox } from "../cluster/sandbox.ts";
import type { Slot } from "../cluster/slot.ts";
import type { LiveSnapshot } from "../cluster/snapshot.ts";
import { compareText } from "../collections.ts";
import { messageOf } from "../errors.ts";
import { standIn } from "../groups/booting.ts";
import type { Group } from "../groups/group.ts";
import { surveyGroups } from "../groups/survey.ts";
import { cleanUp } from "../groups/unregistered.ts";
import type { Pod } from "../model/pod.ts";
import type { Settings } from "../options/resolve.ts";
import type { InstanceRemoval, NodeGroup } from "../ports/provider.ts";
import { fitCheckerOf } from "../predicates/fit-checker.ts";
import { followMove } from "../relocation/move.ts";
import { relocate } from "../relocation/relocate.ts";
import { confirmSwap, followSwap, startSwap } from "../relocation/replacement.ts";
import type { Notice } from "../runtime/events.ts";
import { reviewDrains } from "../scale-down/drains.ts";
import { blindSpots, Evictions } from "../scale-down/evictions.ts";
import { startDrains } from "../scale-down/start-drains.ts";
import { UnneededNodes } from "../scale-down/unneeded.ts";
import { closeSlot } from "../scale-down/usage-tracker.ts";
import { Board } from "../scale-up/board.ts";
import { servePending } from "../scale-up/serve.ts";
import { growToMinimum } from "../scale-up/unprompted.ts";
import { writeOrders } from "../scale-up/write-orders.ts";
import { WATCH_MS } from "../scale-up/wrong-guess.ts";
import type { Meter, Steps } from "../steps.ts";
import { mayChange, unmarked } from "./marks.ts";
import { forgetOldHolds, type Remembered } from "./memory.ts";
import type { Pass, Survey } from "./pass.ts";
import { reportPending } from "./pending.ts";
import { statusOf } from "./status.ts";
import { disbelieveFuture } from "./stored-times.ts";
import type { Plan } from "./types.ts";

/** A plan's inputs, checked. The snapshot has caught up, and the memory is the planner's to change. */
export interface Situation {
  readonly snapshot: LiveSnapshot;
  readonly groups: readonly NodeGroup[];
  readonly settings: Settings;
  readonly memory: Remembered;
  readonly now: number;
  readonly seed: number;
  readonly stalenessMs: number;
  readonly explain: boolean;
}

/** The plan, with what the executor needs beside the memory to carry it out. */
export interface Decision {
  readonly plan: Plan;
  readonly memory: Remembered;
  readonly notices: Notice[];
  readonly groups: readonly Group[];
  readonly members: Pass["members"];
  readonly cleanUps: readonly InstanceRemoval[];
  /** The pods of each new order, by its key. */
  readonly orderedFor: ReadonlyMap<string, readonly Pod[]>;
}

export function openSurvey(
  { snapshot, settings, memory, now, seed, stalenessMs }: Situation,
  meter: Meter,
  notices: Notice[],
): Survey {
  disbelieveFuture(memory, now);
  const stale = stalenessMs > settings.maxStalenessMs;
  const warnings = [...snapshot.state.unreadable.values()].map(({ message }) => ({
    code: "malformed-object" as const,
    message,
  }));
  const outdated = { code: "stale-view", message: "the view of the cluster is too old to act on" } as const;
  return {
    now,
    seed,
    settings,
    memory,
    stale,
    state: snapshot.state,
    sandbox: new Sandbox(snapshot, meter),
    meter,
    warnings: stale ? [outdated, ...warnings] : warnings,
    notify: (...notice) => void notices.push(notice),
  };
}

/** Fills the sandbox with the nodes as they will be, and returns those that can take pods now. */
function* setStage(pass: Pass): Steps<Slot[]> {
  const { sandbox, members, memory } = pass;
  reviewDrains(pass);
  // Our own taints come and go with the plan, so they must never be a reason to buy.
  yield* sandbox.populate((node) => {
    const member = members.get(node.name);
    if (member?.status === "booting") return standIn(pass, member);
    return mayChange(node, member !== undefined) && member?.status !== "leaving" ? unmarked(node) : node;
  });
  const closed = blindSpots(pass.state);
  for (const { node } of memory.drains) {
    const slot = sandbox.slot(node);
    if (slot) closeSlot(sandbox, slot);
    closed.add(node);
  }
  return sandbox.slots.filter(
    ({ node }) =>
      (members.get(node.name)?.status ?? "ready") === "ready" && node.ready && !node.deleting && !closed.has(node.name),
  );
}

/** Drops what the next pass has no use for. */
function tidy({ memory, now, groups }: Pass): void {
  const watched = ({ settledAt }: { settledAt?: number }) => settledAt === undefined || now - settledAt < WATCH_MS;
  const awaited = memory.swap?.phase === "buying" ? memory.swap.orderedAt : undefined;
  memory.orders = memory.orders.filter(
    ({ nodes, createdAt }) => nodes.some(watched) || (createdAt === awaited && nodes.length > 0),
  );
  const ordering = new Set(
    memory.orders.filter(({ nodes }) => nodes.some((node) => !node.listed)).map(({ group }) => group),
  );
  for (const { name, source, memory: group } of groups) {
    group.known = ordering.has(name) ? [...new Set([...group.known, ...source.instances.map(({ id }) => id)])] : [];
  }
  forgetOldHolds(memory, now);
  memory.plannedAt = now;
}

function keptNodes({ state, members }: Pass, reasons: UnneededNodes["kept"]): Plan["kept"] {
  const kept: Plan["kept"] = [];
  for (const { name } of state.sortedNodes()) {
    const reason = reasons.get(name);
    if (reason) kept.push({ node: name, group: members.get(name)?.group.name, reason });
  }
  return kept;
}

/** One plan: account for the groups, serve pending pods, then see which nodes can go. */
export function* decide(situation: Situation, meter: Meter): Steps<Decision> {
  const notices: Notice[] = [];
  const pass = yield* surveyGroups(openSurvey(situation, meter, notices), situation.groups);
  const { memory, groups, members, sandbox } = pass;
  yield;
  const ready = yield* setStage(pass);
  followMove(pass, ready);
  followSwap(pass);
  yield;
  const status = statusOf(pass);

  const board = new Board(pass, ready);
  const evictions = new Evictions(pass);
  const served = yield* servePending(board);
  const { relocations, reserved, notes } = yield* relocate(board, evictions, served.kinds, served.verdicts, ready);
  const pending = yield* reportPending(
    board,
    served,
    notes,
    situation.explain ? fitCheckerOf(situation.snapshot) : undefined,
  );
  growToMinimum(board);
  yield* startSwap(board, evictions, ready);
  yield;
  const { scaleUp, orderedFor } = writeOrders(board);
  board.room.close();

  const { swap } = memory;
  for (const name of swap ? [...swap.held, ...(swap.phase === "buying" ? swap.nodes : [])] : []) reserved.add(name);
  const unneeded = new UnneededNodes(pass, evictions);
  yield* unneeded.find(ready, reserved);
  if (confirmSwap(pass, unneeded.kept)) {
    for (const { candidate } of unneeded.found.splice(0)) {
      unneeded.kept.set(candidate.member.node.name, { code: "reserved", message: "a swap has just been called off" });
    }
  }
  yield* startDrains(pass, unneeded, ready);
  memory.timers = unneeded.timers.all();
  yield;
  const cleanUps = cleanUp(pass);
  tidy(pass);

  for (const [extension, error] of sandbox.faults) {
    pass.warnings.push({ code: "extension-failed", message: `the ${extension} threw: ${messageOf(error)}` });
  }
  const plan: Plan = {
    scaleUp,
    unneeded: unneeded.found.map(({ report }) => report),
    removals: memory.drains
      .filter(({ phase }) => phase !== "terminated")
      .map(({ node, group, purpose }) => ({ node, group, purpose })),
    relocations,
    ...(memory.swap && { replacement: { nodes: memory.swap.nodes, savingPerHour: memory.swap.savingPerHour } }),
    pending,
    kept: keptNodes(pass, unneeded.kept),
    unregistered: cleanUps.flatMap(({ group, instances }) => instances.map(({ id }) => ({ group, instance: id }))),
    cancellations: groups
      .filter(({ cancel }) => cancel > 0)
      .map(({ name, cancel }) => ({ group: name, count: cancel })),
    status,
    warnings: pass.warnings.sort((a, b) => compareText(a.message, b.message)),
    memory,
  };
  return { plan, memory, notices, groups, members, cleanUps, orderedFor };
}
