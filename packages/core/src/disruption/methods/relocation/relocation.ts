import type { Relocation } from "../../../api/plan.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Command, Move } from "../../../memory/commands.ts";
import type { Pod } from "../../../model/pod.ts";
import { type Verdict, verdict } from "../../../scale-up/demand/demand.ts";
import { type Placements, stillWaiting } from "../../../scale-up/placements.ts";
import type { PodEquivalenceGroup } from "../../../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { rotated } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Findings, Method, Round } from "../../method.ts";
import { followMove } from "./follow-move.ts";
import { detailsOf } from "./move-record.ts";
import { applyRemedy, verdictOfBlocker } from "./remedies.ts";
import { evictedBy, moving, ownerKey, type PlannedMove, Search } from "./search.ts";

/** The work that one pass spends on finding remedies. */
const BUDGET = 1_000_000;
/** Among more kinds than this, the search starts elsewhere from time to time, so that hopeless ones starve none. */
const MANY_POD_GROUPS = 50;
const TURN_MS = 10 * 60_000;

const MOVING = verdict("relocation", "relocation", "pods are being moved to make room for it");
const QUEUED = verdict(
  "waiting",
  "relocation",
  "it lacks room beside the pods that it is tied to; other moves come first",
);
const WITH_ANCHOR = verdict(
  "waiting",
  "relocation",
  "its anchor is pending too, and a node is kept that holds them all",
);
const DISABLED = verdict(
  "unhelpable",
  "relocation-blocked",
  "it lacks room beside the pods that it is tied to, and relocation or scale-down is switched off",
);

function describe(planned: PlannedMove, { view }: Placements, moving: boolean): Relocation {
  const known = planned.to[0] && view.sandbox.node(planned.to[0].node.name);
  return {
    from: planned.from.node.name,
    pods: evictedBy(planned).map(({ key }) => key),
    ...(known && { to: known.node.name }),
    kind: planned.kind,
    state: moving ? "moving" : "waiting",
  };
}

/** While pods are between nodes nothing new is planned, and the nodes bought for later moves are kept. */
function reportMove(
  { view, supply, reserved }: Round,
  command: Command,
  move: Move,
  tied: readonly PodEquivalenceGroup[],
): Findings {
  const orders = view.memory.orders.filter(({ purpose }) => purpose === "relocation");
  const bought = new Set(orders.flatMap(({ nodes }) => nodes.map(({ instance }) => instance)));
  const arrived = [...view.managedNodes.values()]
    .filter(({ instance }) => bought.has(instance.id))
    .map(({ node }) => node.name);
  command.reserved = [...new Set([...(command.reserved ?? []), ...arrived])];
  for (const name of [move.from, move.to, ...move.closed, ...command.reserved]) reserved.add(name);
  const ids = [...move.leaders, ...move.followers];
  const isOurs = (pod: Pod) =>
    move.wanted.some(({ uid }) => uid === pod.uid) || ids.some(({ owner }) => owner === ownerKey(pod));
  const notes = new Map<PodEquivalenceGroup, Verdict>();
  for (const podGroup of tied) {
    if (podGroup.waiting.some(isOurs)) notes.set(podGroup, MOVING);
    else if (supply.placements.besideAnchor(podGroup).length > 0) notes.set(podGroup, QUEUED);
  }
  return {
    notes,
    relocations: [{ from: move.from, pods: ids.map(({ key }) => key), to: move.to, kind: move.kind, state: "moving" }],
  };
}

/** Room that is made on one node for one pod after another is made in one move. */
function join(remedies: PlannedMove[][], moves: PlannedMove[]): void {
  const [planned] = moves;
  const isAlone = (each: PlannedMove[]) =>
    each.length === 1 && each[0]?.kind === "make-room" && each[0].from === planned?.from;
  const earlier = isAlone(moves) ? remedies.find(isAlone) : undefined;
  const [first] = earlier ?? [];
  if (!planned || !earlier || !first) return void remedies.push(moves);
  const to = [...new Set([...first.to, ...planned.to])];
  earlier[0] = {
    ...first,
    to,
    leaders: [...first.leaders, ...planned.leaders],
    wanted: [...first.wanted, ...planned.wanted],
  };
}

/** The first move whose remedy has all its nodes, and counts on no room that an earlier one frees. */
function nextOf({ future }: Placements, remedies: readonly PlannedMove[][]): PlannedMove | undefined {
  const freed = new Set<SimulatedNode>();
  for (const moves of remedies) {
    const needed = moves.flatMap(({ kind, from, to }) => (kind === "make-room" ? [from, ...to] : to));
    if (needed.every((simNode) => !future.has(simNode) && !freed.has(simNode))) return moves[0];
    for (const { from } of moves) freed.add(from);
  }
  return undefined;
}

function inTurn({ time }: ClusterView, podGroups: readonly PodEquivalenceGroup[]): PodEquivalenceGroup[] {
  if (podGroups.length <= MANY_POD_GROUPS) return [...podGroups];
  return rotated(podGroups, (Math.floor(time.exact / TURN_MS) * MANY_POD_GROUPS) % podGroups.length);
}

/** Plans all remedies together, so that their nodes are ordered at once. */
function* planRemedies(round: Round, tied: readonly PodEquivalenceGroup[]) {
  const { view, supply, gate, reserved } = round;
  const { placements } = supply;
  const { settings, sandbox, meter } = view;
  const enabled = settings.relocation.enabled && settings.scaleDown.enabled;
  const search = new Search(round, tied);
  const remedies: PlannedMove[][] = [];
  const notes = new Map<PodEquivalenceGroup, Verdict>();
  const verdicts = new Map<Pod, Verdict>();
  const deadline = meter.spent + BUDGET;
  const waiting = tied.flatMap((podGroup) => podGroup.waiting);
  for (const podGroup of inTurn(view, tied)) {
    while (podGroup.waiting.length > 0) {
      if (!enabled || meter.spent > deadline) {
        if (placements.besideAnchor(podGroup).length > 0) notes.set(podGroup, enabled ? QUEUED : DISABLED);
        break;
      }
      const [checkpoint, bought] = [sandbox.checkpoint(), placements.builder.purchases.length];
      const { moves, note } = yield* applyRemedy(search, podGroup);
      if (note) notes.set(podGroup, note);
      if (!moves) break;
      const evicted = moves.flatMap(evictedBy);
      const unapproved = placements.builder.purchases.length > bought && gate.askBeforeBuying(moving(evicted));
      if (unapproved) {
        sandbox.rollback(checkpoint);
        notes.set(podGroup, verdictOfBlocker(unapproved));
        break;
      }
      const evicting = moves.filter(({ leaders }) => leaders.length > 0);
      if (evicting.length > 0) join(remedies, evicting);
      search.pdbs.spend(evicted);
      yield* placements.fill(tied);
      for (const pod of waiting)
        if (placements.placed.has(pod) && !verdicts.has(pod))
          verdicts.set(pod, evicting.length > 0 ? MOVING : WITH_ANCHOR);
      for (const { node } of moves.flatMap(({ from, to }) => [from, ...to]))
        if (sandbox.node(node.name)) reserved.add(node.name);
    }
    if (meter.due(10)) yield;
  }
  return { remedies, notes, verdicts };
}

const signatureOf = ({ to, leaders, followers }: Move) =>
  [to, ...[...leaders, ...followers].map(({ uid }) => uid)].join();

/** One move runs at a time, since the taints that steer it affect every other. Until it evicts, it is planned afresh. */
function* propose(round: Round): Steps<Findings> {
  const { view, supply, commands, gate, open, reserved } = round;
  const tied = stillWaiting(supply.podGroups).filter(({ pod }) => pod.shape.affinity.length > 0);
  const current = commands.all.find(({ move }) => move);
  if (current?.move?.begun) return reportMove(round, current, current.move, tied);
  if (current) commands.forget(current);

  const { remedies, notes, verdicts } = yield* planRemedies(round, tied);
  let next = nextOf(supply.placements, remedies);
  if (next) {
    const details = { ...detailsOf(view, next, open), reserved: [...reserved] };
    // The same move keeps its progress, and takes everything else from this plan.
    const isSame = current?.move && details.move && signatureOf(current.move) === signatureOf(details.move);
    if (!gate.admit(moving(evictedBy(next)), isSame ? { ...current, ...details } : details).ok) next = undefined;
  }
  return {
    notes,
    verdicts,
    relocations: remedies.flat().map((planned) => describe(planned, supply.placements, planned === next)),
  };
}

/** Moves pods for those that only lack room where their affinity points. */
export const relocation: Method = {
  reasons: ["relocation"],
  isEnabled: (settings) => settings.relocation.enabled,
  advance: followMove,
  propose,
};
