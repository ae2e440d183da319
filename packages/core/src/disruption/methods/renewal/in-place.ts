import type { Pod } from "../../../model/pod.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Blocker } from "../../blocker.ts";
import { forNow } from "../../blocker.ts";
import { isLastReplica } from "../../surge.ts";
import type { Turn } from "./turn.ts";
import { othersInGroup, proposalOf, startDrain } from "./turn.ts";

// A group that cannot grow is renewed a node at a time: each goes before its successor comes.

const atMaximum = (why: string) => forNow("no-successor", `its group cannot grow, and ${why}`);

export const IN_TURN = atMaximum("is renewed as its other nodes make way");

/** Why the group cannot be trusted to bring a successor now. */
function unrestOf(turn: Turn): Blocker | undefined {
  const {
    round,
    room,
    due: { managed },
  } = turn;
  const { group } = managed;
  const isGrowing =
    group.upcoming.length + group.overdue.length + round.supply.placements.builder.delta(group).count > 0;
  if (isGrowing || othersInGroup(turn).some(({ drain }) => drain)) return IN_TURN;
  // In a pool, a node like this one is the successor to count on.
  const alike = room.offeringsOf(group).filter(({ instanceType }) => instanceType === managed.instanceType);
  const block = (alike.length > 0 ? alike : room.offeringsOf(group)).find((offering) => offering.block)?.block;
  if (block) return atMaximum(`a successor might not come: ${block.message}`);
  // An unready node is no loss, even if none comes.
  const [failure] = managed.status === "unready" ? [] : group.memory.backoffs.filter(({ offerings }) => !offerings);
  return failure && atMaximum(`its last launch failed: ${failure.message}`);
}

/** Why these pods may not be left without a node while the successor boots. */
function* gapBlocker(
  { round: { view, gate }, room, due: { managed } }: Turn,
  homeless: readonly Pod[],
): Steps<Blocker | undefined> {
  if (managed.status === "unready") return undefined;
  const unsuited = yield* room.unsuited(homeless, managed.group);
  if (unsuited) return { ...atMaximum(`pod ${unsuited.key} would fit on none of its new nodes`), pod: unsuited.key };
  // A budget that paces them would wait for successors that cannot start.
  const pdbs = gate.pdbs.copy();
  pdbs.maySurge = () => false;
  const budget = pdbs.blocker(homeless, true);
  if (budget)
    return { ...budget, message: `its group cannot grow, so pods would wait for its successor, but ${budget.message}` };
  const isHomeless = (pod: Pod) => homeless.some(({ uid }) => uid === pod.uid);
  const last = view.settings.surge.enabled && homeless.find((pod) => isLastReplica(view.state, pod, isHomeless));
  return last
    ? { ...atMaximum(`pod ${last.key} is the last of its replicas and has no room elsewhere`), pod: last.key }
    : undefined;
}

/** Starts the drain though no successor is there, or says why not. */
export function* drainInPlace(turn: Turn): Steps<Blocker | undefined> {
  const {
    round: { view, gate },
    room,
    due: { managed },
    simNode,
  } = turn;
  const refill = gate.minimumBlocker(managed) !== undefined && managed.group.source.targetSize !== undefined;
  const early = unrestOf(turn) ?? gate.blocker(proposalOf(turn, "drain", refill));
  if (early) return early;
  const checkpoint = view.sandbox.checkpoint();
  const homeless = room.fits(simNode) ? [] : room.squeeze(simNode);
  const blocker =
    (yield* gapBlocker(turn, homeless)) ?? startDrain(turn, "in-place", { refill, withoutRoom: homeless.length > 0 });
  if (blocker) view.sandbox.rollback(checkpoint);
  else room.reserveFor(simNode);
  return blocker;
}
