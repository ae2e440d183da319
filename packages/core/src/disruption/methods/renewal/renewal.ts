import { isRenewal } from "../../../api/disruption-options.ts";
import type { DueNode } from "../../../api/plan.ts";
import { isActive } from "../../../groups/group.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Command, CommandNode } from "../../../memory/commands.ts";
import type { Pod } from "../../../model/pod.ts";
import { awaitsPods } from "../../../scheduler/simulated-node.ts";
import { groupBy } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import { mapInSteps } from "../../../util/steps.ts";
import type { Blocker } from "../../blocker.ts";
import { forNow, reasonOf } from "../../blocker.ts";
import { canCallOff, hasBegun, isForced } from "../../command.ts";
import { workloadsOn } from "../../eviction-rules.ts";
import type { Findings, Method, Round } from "../../method.ts";
import { renewalKey } from "../../retry-after.ts";
import { drift } from "./drift.ts";
import type { Cause, Due } from "./due.ts";
import { expiry } from "./expiry.ts";
import { drainInPlace } from "./in-place.ts";
import { launch } from "./launch.ts";
import { repair } from "./repair.ts";
import { retirement } from "./retirement.ts";
import { RenewalRoom } from "./room.ts";
import type { Turn } from "./turn.ts";
import { proposalOf, startDrain } from "./turn.ts";

// Replaces the nodes that are due. Each waits, serving, until its pods have room on ready nodes that are not due, and is
// then drained. Room is found afresh in each pass, so whatever takes it meanwhile is made good.

/** In the order in which they get budgets. */
const CAUSES: readonly Cause[] = [repair, retirement, drift, expiry];

/** How long a successor is paid for while no due node is being drained. */
const STALL_MS = 15 * 60_000;

const NOT_DUE: Blocker = { code: "renewing", message: "it is no longer due" };
const RENEWING: Blocker = { code: "renewing", message: "it serves until its pods have room on fresh nodes" };
const NO_ROOM = forNow("no-room", "its pods have no room on fresh nodes yet");
const BUSY = forNow("reserved", "pods are on their way to it");

const isOwn = (command: Command) => isRenewal(command.reason) && !isForced(command);

/** Ends the commands whose node is gone, is under notice, or is no longer due for their reason. */
function review({ view, commands, gate }: Round, byNode: ReadonlyMap<string, readonly Due[]>): void {
  for (const command of commands.all.filter((each) => isOwn(each) && canCallOff(each))) {
    const [{ name, uid }] = command.nodes as [CommandNode];
    const due = byNode.get(name)?.find(({ reason, managed }) => reason === command.reason && managed.node.uid === uid);
    // A drain that has begun is not left half done for a brake, nor for a taint that hurries it.
    if (command.drain && (view.notices.has(name) || (due && hasBegun(command)))) continue;
    if (!due) commands.withdraw(command, NOT_DUE);
    else if (due.blocker) commands.withdraw(command, due.blocker);
    else if (!command.drain) {
      const blocker = gate.blocker(proposalOf({ due, pods: podsOf(view, name) }, "renew"));
      if (blocker && (!blocker.temporary || gate.isClosed(due.managed, due.reason)))
        commands.withdraw(command, blocker);
    }
  }
}

function podsOf({ sandbox }: ClusterView, name: string): readonly Pod[] {
  const simNode = sandbox.node(name);
  return simNode ? workloadsOn(simNode) : [];
}

/** Starts the drain if the pods have room now, or says why not. */
function* drainNow(turn: Turn): Steps<Blocker | undefined> {
  const {
    round: { view, gate, commands },
    room,
    due: { managed },
    simNode,
  } = turn;
  const { sandbox } = view;
  if (gate.minimumBlocker(managed)) {
    const isUnreplaceable = room.isFull(managed.group) && room.minimums.blocker(managed);
    return isUnreplaceable && sandbox.trial(() => room.fits(simNode, false)) ? yield* drainInPlace(turn) : NO_ROOM;
  }
  const checkpoint = sandbox.checkpoint();
  if (!room.fits(simNode)) return NO_ROOM;
  const blocker = startDrain(turn, commands.renewalOf(managed.node.name)?.renewal?.strategy ?? "free-room", {});
  if (blocker) sandbox.rollback(checkpoint);
  return blocker;
}

/** Takes the nodes that have their turn a step further. */
function* follow(round: Round, turns: readonly Turn[], held: Map<Due, Blocker>): Steps {
  const { view, commands } = round;
  const refusals = new Map<Turn, Blocker>();
  for (const turn of turns) {
    const refusal = yield* drainNow(turn);
    if (refusal) refusals.set(turn, refusal);
    if (view.meter.due(20)) yield;
  }
  const isMoving = commands.drains().some(isOwn);
  for (const [turn, refusal] of refusals) {
    const command = commands.renewalOf(turn.due.managed.node.name);
    const blocker = yield* launch(turn);
    if (!command || !commands.renewalOf(turn.due.managed.node.name)) continue;
    const stuck = blocker ?? (refusal === NO_ROOM ? undefined : refusal);
    command.blockedSince = stuck && !isMoving ? (command.blockedSince ?? view.now) : undefined;
    if (!stuck) continue;
    held.set(turn.due, stuck);
    // Without a successor to wait for, it makes way for nodes that can get one.
    if (blocker?.code === "no-successor") commands.withdraw(command, blocker);
    else if (view.now - (command.blockedSince ?? view.now) > STALL_MS) commands.fail(command, stuck);
    if (view.meter.due(20)) yield;
  }
}

function* begin(turn: Turn, deadline: number): Steps<Blocker | undefined> {
  const {
    round: { view, commands, gate, reserved },
    due,
    simNode,
  } = turn;
  const { node, group } = due.managed;
  const blocker =
    due.blocker ??
    gate.blocker(proposalOf(turn, "renew")) ??
    commands.retryTimes.blocker(renewalKey(group.name), view.now) ??
    (reserved.has(node.name) || commands.hasTurn(node.name) || awaitsPods(simNode) ? BUSY : undefined) ??
    (view.meter.spent > deadline ? forNow("work-budget", "this pass ran out of work") : undefined);
  if (blocker) return blocker;
  const refusal = yield* drainNow(turn);
  return refusal === NO_ROOM ? yield* launch(turn) : refusal;
}

function reportOf({ commands }: Round, due: Due, command: Command | undefined, blocker: Blocker | undefined): DueNode {
  const { node, group } = due.managed;
  const state = commands.isDrained(node.name) ? "draining" : command && !blocker ? "launching" : "held";
  return {
    node: node.name,
    group: group.name,
    reason: due.reason,
    message: due.message,
    state,
    ...(command?.renewal && { strategy: command.renewal.strategy }),
    ...(state === "held" && blocker && { heldBy: reasonOf(blocker) }),
  };
}

const commandsByNode = ({ commands }: Round) =>
  new Map(
    commands.all.filter((each) => isOwn(each) && each.renewal).map((command) => [command.nodes[0]?.name, command]),
  );

function* propose(round: Round): Steps<Findings> {
  const { view, commands, gate, timers, outgoing } = round;
  const found = CAUSES.map((cause) => cause(view));
  const warnings = found.flatMap((each) => each.warnings ?? []);
  const all = found
    .flatMap(({ due }) => due)
    .filter(({ managed }) => isActive(managed) && !view.notices.has(managed.node.name));
  const byNode = groupBy(all, ({ managed }) => managed.node.name);
  if (view.meter.due(10 * all.length)) yield;
  review(round, byNode);
  if (all.length === 0) return { warnings };

  // A node that is due twice goes for the reason that it has begun with, or else for one that nothing holds.
  const begun = commandsByNode(round);
  const isFree = ({ blocker, managed, reason }: Due) => !blocker && !gate.isClosed(managed, reason);
  const dues = [...byNode].flatMap(
    ([name, own]) => own.find(({ reason }) => reason === begun.get(name)?.reason) ?? own.find(isFree) ?? own[0] ?? [],
  );
  for (const due of dues.filter(isFree)) {
    const simNode = view.sandbox.node(due.managed.node.name);
    if (simNode) outgoing.add(simNode);
  }

  const room = new RenewalRoom(round);
  yield* room.reserveForDrains();
  const turnOf = (due: Due): Turn[] => {
    const simNode = view.sandbox.node(due.managed.node.name);
    return simNode && !commands.isDrained(simNode.node.name)
      ? [{ round, room, due, simNode, pods: workloadsOn(simNode) }]
      : [];
  };
  const turns = (yield* mapInSteps(dues, view.meter, 40, turnOf)).flat();
  const held = new Map<Due, Blocker>();
  const hasTurn = ({ simNode }: Turn) => begun.has(simNode.node.name);
  yield* follow(round, turns.filter(hasTurn), held);
  const deadline = view.meter.spent + view.settings.scaleDown.workBudget;
  for (const turn of turns.filter((each) => !hasTurn(each))) {
    const blocker = yield* begin(turn, deadline);
    if (blocker) held.set(turn.due, blocker);
    if (view.meter.due(20 + 5 * turn.pods.length)) yield;
  }

  for (const {
    simNode: { node },
  } of turns)
    if (commands.renewalOf(node.name)) timers.keep(node.name, RENEWING);
  const now = commandsByNode(round);
  return { warnings, due: dues.map((due) => reportOf(round, due, now.get(due.managed.node.name), held.get(due))) };
}

export const renewal: Method = {
  reasons: ["unhealthy", "retired", "drifted", "expired"],
  isEnabled: () => true,
  propose,
};
