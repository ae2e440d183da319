import type { Slot } from "../cluster/slot.ts";
import { bump, entry } from "../collections.ts";
import type { Expected, Group } from "../groups/group.ts";
import type { Pod } from "../model/pod.ts";
import type { Steps } from "../steps.ts";
import { type Board, stillWaiting } from "./board.ts";
import { type Arrival, addArrival, arrivalsOf, holdDisplaced, replayOrders } from "./booting-room.ts";
import { awaitTerminating, preemptExpendable, reclaimDraining } from "./existing-room.ts";
import { rankOffers } from "./expanders.ts";
import { type Kind, kindsOf } from "./kinds.ts";
import { considerAll, pack } from "./pack.ts";
import { triage, type Verdict, verdict } from "./triage.ts";
import { noteWrongGuesses } from "./wrong-guess.ts";

export interface Served {
  /** The kinds of pending pod; those still waiting got no node. */
  readonly kinds: readonly Kind[];
  /** For every other pending pod. */
  readonly verdicts: Map<Pod, Verdict>;
}

/**
 * Nodes that are on their way without an order that we remember were most likely ordered for these very pods, by a
 * plan like this one. So if planning without them asks for no more than them, nothing is missing.
 */
function* isOrderedAlready(
  board: Board,
  kinds: readonly Kind[],
  anonymous: readonly Arrival[],
  served: number,
): Steps<boolean> {
  const credit = new Map<Group, number>();
  for (const { offer } of anonymous) {
    bump(credit, offer.group);
    board.shop.forget(offer);
  }
  yield* pack(board, kinds, "pending-pods");
  const ordered = ({ offer, slot }: Board["shop"]["purchases"][number]) =>
    slot.added.length === offer.daemons.length || bump(credit, offer.group, -1) >= 0;
  return board.placements.size >= served && board.shop.purchases.every(ordered);
}

function* buy(board: Board, kinds: readonly Kind[], anonymous: readonly Arrival[]): Steps {
  const { sandbox } = board.pass;
  const mark = sandbox.mark();
  const withArrivals = () => {
    for (const arrival of anonymous) addArrival(board, arrival);
    return pack(board, kinds, "pending-pods");
  };
  yield* withArrivals();
  if (anonymous.length === 0 || board.shop.purchases.length === 0) return;
  const served = board.placements.size;
  sandbox.rollback(mark);
  if (yield* isOrderedAlready(board, kinds, anonymous, served)) {
    board.shop.purchases.length = 0;
    return;
  }
  sandbox.rollback(mark);
  yield* withArrivals();
}

/** Finds every pending pod a place: on a ready node, on one that is on its way, or on one bought now. */
export function* servePending(board: Board): Steps<Served> {
  const { pass } = board;
  const { demand, bystanders, verdicts } = yield* triage(pass);
  const kinds = yield* kindsOf(pass, demand);
  noteWrongGuesses(pass, kinds);
  yield* board.fill(kinds);
  const preempting = yield* preemptExpendable(board, kinds);
  yield* board.fill(yield* kindsOf(pass, bystanders));
  const freeing = yield* awaitTerminating(board, kinds);
  reclaimDraining(board, kinds);

  const arrivals = arrivalsOf(board);
  const slots = new Map<Slot, Expected>();
  for (const arrival of arrivals.filter(({ expected }) => !expected.anonymous)) {
    slots.set(addArrival(board, arrival), arrival.expected);
    if (pass.meter.due()) yield;
  }
  yield* considerAll(board, kinds);
  yield* replayOrders(board, kinds, slots);
  const booting = verdict("booting", "node-booting", "nodes that were ordered for it are still coming up");
  for (const pod of holdDisplaced(board, kinds)) verdicts.set(pod, booting);
  yield* rankOffers(pass, board.shop, stillWaiting(kinds));
  yield* buy(
    board,
    kinds,
    arrivals.filter(({ expected }) => expected.anonymous),
  );

  const bought = new Set(board.shop.purchases.map(({ slot }) => slot));
  const bySlot = new Map<Slot, Verdict>();
  const verdictOn = (slot: Slot): Verdict => {
    const { name } = slot.node;
    const group = board.future.get(slot)?.group.name;
    if (group === undefined)
      return { ...verdict("fits", "room-exists", "an existing node has room for it"), node: name };
    if (bought.has(slot))
      return { ...verdict("scale-up", "node-ordered", `a new node of ${group} will hold it`), group };
    return { ...verdict("booting", "node-booting", `a node of ${group} that will hold it is on its way`), group };
  };
  const preempts = verdict("fits", "preempts-expendable", "it can take the place of expendable pods");
  const freed = verdict("waiting", "room-exists", "terminating pods will free room for it before a node could boot");
  for (const [pod, slot] of board.placements) {
    if (preempting.has(pod)) verdicts.set(pod, { ...preempts, node: slot.node.name });
    else if (freeing.has(pod)) verdicts.set(pod, { ...freed, node: slot.node.name });
    else if (!verdicts.has(pod))
      verdicts.set(
        pod,
        entry(bySlot, slot, () => verdictOn(slot)),
      );
    if (pass.meter.due(2)) yield;
  }
  return { kinds, verdicts };
}
