import type { RenewalStrategy } from "../../../api/plan.ts";
import type { Group } from "../../../groups/group.ts";
import { isPool } from "../../../groups/group.ts";
import type { Command } from "../../../memory/commands.ts";
import type { Purchase } from "../../../scale-up/builder.ts";
import { least } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Blocker } from "../../blocker.ts";
import { forNow } from "../../blocker.ts";
import { drainInPlace, IN_TURN } from "./in-place.ts";
import type { Turn } from "./turn.ts";
import { othersInGroup, proposalOf } from "./turn.ts";

// Gets a due node its successors, if the nodes that there are will not do.

const noSuccessor = (message: string) => forNow("no-successor", message);

/** Why nothing can be bought in the group, if that is so whatever the pod. */
function refusalIn({ round, room }: Turn, group: Group, offerings = room.offeringsOf(group)): Blocker | undefined {
  const refusals = offerings.map((offering) => round.supply.placements.builder.refusal(offering));
  if (!refusals[0] || !refusals.every(Boolean)) return undefined;
  const until = least(
    group.memory.backoffs.filter((each) => each.until > round.view.now),
    (each) => each.until,
  )?.until;
  return { ...noSuccessor(`no node of ${group.name} can be bought: ${refusals[0].message}`), ...(until && { until }) };
}

/** Buys in its own group, and elsewhere only if waiting for its own would not help, or the node is unhealthy. */
function* search(turn: Turn): Steps<Blocker | "in-place" | undefined> {
  const { round, room, due, simNode } = turn;
  const { group } = due.managed;
  const own = yield* room.find(due, simNode, false);
  if (own.ok) return undefined;
  if (own.isFull && othersInGroup(turn).some(({ renewal }) => renewal?.strategy !== "other-group")) return IN_TURN;
  const blocked = room.offeringsOf(group).filter(({ block }) => block);
  // A pool always has some offering that is out of stock. It is short only of those that would do.
  const isShort = !own.isFull && (!isPool(group) || !(yield* room.unsuited([own.pod], group, blocked)));
  const shortage = isShort ? refusalIn(turn, group, blocked) : undefined;
  if (shortage && due.reason !== "unhealthy") return shortage;
  if (round.view.groups.length > 1 && (yield* room.find(due, simNode, true)).ok) return undefined;
  if (own.isFull || (!shortage && due.managed.status === "unready")) return "in-place";
  return (
    shortage ?? {
      code: "no-successor",
      message: `pod ${own.pod.key} would fit on no node that can be bought`,
      pod: own.pod.key,
    }
  );
}

/** Buys what the minimums need before the node can go. A group that cannot grow is refilled by its cloud instead. */
function buyForMinimum(turn: Turn): Blocker | undefined {
  const {
    round: {
      view,
      supply: { placements },
    },
    room,
    due: { managed, reason },
  } = turn;
  const { group } = managed;
  for (let minimum = room.minimums.blocker(managed); minimum; minimum = room.minimums.blocker(managed)) {
    const offering = placements.builder.nextInTurn(
      room.offeringsOf(group).filter((each) => !placements.builder.refusal(each)),
    );
    if (!offering)
      return room.isFull(group) && group.source.targetSize !== undefined
        ? undefined
        : (refusalIn(turn, group) ?? minimum);
    placements.buy(offering, reason);
    room.minimums.expect(group, offering.template, view.sandbox);
  }
  return undefined;
}

/** A node like one of these was bought for the command already, and takes none of its pods. */
function wrongGuess(
  { round: { view } }: Turn,
  { stepAt }: Command,
  purchases: readonly Purchase[],
): Blocker | undefined {
  for (const { offering } of purchases.filter(
    ({ simNode, offering }) => simNode.added.length > offering.daemons.length,
  )) {
    const idle = offering.group.managedNodes.find(({ node, status, instanceType }) => {
      const simNode = view.sandbox.node(node.name);
      const isAlike =
        status === "ready" &&
        instanceType === offering.instanceType &&
        node.createdAt >= stepAt &&
        (!offering.zone || node.zone === offering.zone);
      return isAlike && simNode?.load.workloads === 0 && simNode.added.length === 0;
    });
    if (idle)
      return { code: "no-successor", message: `its pods cannot go to ${idle.node.name}, which was bought for them` };
  }
  return undefined;
}

function strategyOf({ due }: Turn, purchases: readonly Purchase[]): RenewalStrategy {
  if (purchases.length === 0) return "free-room";
  return purchases.every(({ offering }) => offering.group === due.managed.group) ? "new-node" : "other-group";
}

/** Makes sure of room on nodes that are there or on their way, and holds the node's turn meanwhile. Or says why not. */
export function* launch(turn: Turn): Steps<Blocker | undefined> {
  const {
    round: { view, gate, commands, supply },
    room,
    due,
    simNode,
  } = turn;
  const { purchases } = supply.placements.builder;
  const [checkpoint, already] = [view.sandbox.checkpoint(), purchases.length];
  const waiting = commands.renewalOf(due.managed.node.name);
  const found = yield* search(turn);
  if (found === "in-place") return yield* drainInPlace(turn);
  for (const { offering } of purchases.slice(already))
    room.minimums.expect(offering.group, offering.template, view.sandbox);
  let blocker = found ?? buyForMinimum(turn);
  const bought = purchases.slice(already);
  const mistake = !blocker && waiting && wrongGuess(turn, waiting, bought);
  if (mistake) {
    commands.restRenewals(waiting, mistake);
    blocker = mistake;
  }
  const proposal = proposalOf(turn, "renew");
  if (bought.length > 0) blocker ??= gate.blocker(proposal) ?? gate.askBeforeBuying(proposal);
  const renewal = { strategy: strategyOf(turn, bought), message: due.message };
  if (!blocker && !waiting) {
    const admission = gate.admit(proposal, { renewal });
    if (!admission.ok) blocker = admission.blocker;
  }
  if (blocker) {
    view.sandbox.rollback(checkpoint);
    return blocker;
  }
  if (waiting && bought.length > 0) waiting.renewal = renewal;
  room.minimums.take(due.managed);
  room.reserveFor(simNode);
  return undefined;
}
