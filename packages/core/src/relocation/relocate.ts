import type { Slot } from "../cluster/slot.ts";
import type { Pod } from "../model/pod.ts";
import type { Move } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import type { Relocation } from "../plan/types.ts";
import type { Evictions } from "../scale-down/evictions.ts";
import { type Board, stillWaiting } from "../scale-up/board.ts";
import type { Kind } from "../scale-up/kinds.ts";
import { type Verdict, verdict } from "../scale-up/triage.ts";
import type { Steps } from "../steps.ts";
import { isEvicting, moveFor } from "./move.ts";
import { applyRemedy, hostsFor } from "./remedies.ts";
import { evictedBy, ownerKey, Search, type Step } from "./search.ts";

/** The work that one pass spends on finding remedies. */
const BUDGET = 1_000_000;
/** Among more kinds than this, the search starts elsewhere from time to time, so that hopeless ones starve none. */
const MANY_KINDS = 50;
const TURN_MS = 10 * 60_000;

export interface Relocations {
  readonly relocations: Relocation[];
  /** The nodes that the moves count on. */
  readonly reserved: Set<string>;
  /** What to say of kinds that still wait, in place of the groups' bare refusals. */
  readonly notes: Map<Kind, Verdict>;
}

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
const SWITCHED_OFF = verdict(
  "unhelpable",
  "relocation-blocked",
  "it lacks room beside the pods that it is tied to, and relocation or scale-down is switched off",
);

function describe(step: Step, { pass }: Board, moving: boolean): Relocation {
  const known = step.to[0] && pass.sandbox.slot(step.to[0].node.name);
  return {
    from: step.from.node.name,
    pods: evictedBy(step).map(({ key }) => key),
    ...(known && { to: known.node.name }),
    kind: step.kind,
    state: moving ? "moving" : "waiting",
  };
}

/** While pods are between nodes nothing new is planned, and the nodes bought for later moves are kept. */
function reportMove(board: Board, move: Move, tied: readonly Kind[], result: Relocations): void {
  const { memory, members } = board.pass;
  const orders = memory.orders.filter(({ purpose }) => purpose === "relocation");
  const bought = new Set(orders.flatMap(({ nodes }) => nodes.map(({ instance }) => instance)));
  const arrived = [...members.values()].filter(({ instance }) => bought.has(instance.id)).map(({ node }) => node.name);
  move.held = [...new Set([...move.held, ...arrived])];
  for (const name of [move.from, move.to, ...move.closed, ...move.held]) result.reserved.add(name);
  const marks = [...move.leaders, ...move.followers];
  const pods = marks.map(({ key }) => key);
  result.relocations.push({ from: move.from, pods, to: move.to, kind: move.kind, state: "moving" });
  const isOurs = (pod: Pod) =>
    move.wanted.some(({ uid }) => uid === pod.uid) || marks.some(({ owner }) => owner === ownerKey(pod));
  for (const kind of tied) {
    if (kind.waiting.some(isOurs)) result.notes.set(kind, MOVING);
    else if (hostsFor(board, kind).length > 0) result.notes.set(kind, QUEUED);
  }
}

/** Room that is made on one node for one pod after another is made in one move. */
function join(remedies: Step[][], steps: Step[]): void {
  const [step] = steps;
  const isAlone = (each: Step[]) => each.length === 1 && each[0]?.kind === "make-room" && each[0].from === step?.from;
  const earlier = isAlone(steps) ? remedies.find(isAlone) : undefined;
  const [first] = earlier ?? [];
  if (!step || !earlier || !first) return void remedies.push(steps);
  const to = [...new Set([...first.to, ...step.to])];
  earlier[0] = {
    ...first,
    to,
    leaders: [...first.leaders, ...step.leaders],
    wanted: [...first.wanted, ...step.wanted],
  };
}

/** The first move whose remedy has all its nodes, and counts on no room that an earlier one frees. */
function nextOf({ future }: Board, remedies: readonly Step[][]): Step | undefined {
  const freed = new Set<Slot>();
  for (const steps of remedies) {
    const needed = steps.flatMap(({ kind, from, to }) => (kind === "make-room" ? [from, ...to] : to));
    if (needed.every((slot) => !future.has(slot) && !freed.has(slot))) return steps[0];
    for (const { from } of steps) freed.add(from);
  }
  return undefined;
}

function inTurn({ now }: Pass, kinds: readonly Kind[]): Kind[] {
  const start = kinds.length > MANY_KINDS ? (Math.floor(now / TURN_MS) * MANY_KINDS) % kinds.length : 0;
  return [...kinds.slice(start), ...kinds.slice(0, start)];
}

/**
 * Plans moves for the pods that only lack room where their affinity points. All are planned together, so that their
 * nodes are ordered at once, but one runs at a time, since the taints that steer it affect every other.
 */
export function* relocate(
  board: Board,
  evictions: Evictions,
  kinds: readonly Kind[],
  verdicts: Map<Pod, Verdict>,
  ready: readonly Slot[],
): Steps<Relocations> {
  const { pass } = board;
  const { memory, settings, sandbox, meter } = pass;
  const result: Relocations = { relocations: [], reserved: new Set(), notes: new Map() };
  const tied = stillWaiting(kinds).filter(({ pod }) => pod.shape.affinity.length > 0);
  const { move } = memory;
  if (move && isEvicting(move)) {
    reportMove(board, move, tied, result);
    return result;
  }

  const enabled = settings.relocation.enabled && settings.scaleDown.enabled;
  const search = new Search(board, evictions, tied);
  const remedies: Step[][] = [];
  const deadline = meter.spent + BUDGET;
  const waiting = tied.flatMap((kind) => kind.waiting);
  for (const kind of inTurn(pass, tied)) {
    while (kind.waiting.length > 0) {
      if (!enabled || meter.spent > deadline) {
        if (hostsFor(board, kind).length > 0) result.notes.set(kind, enabled ? QUEUED : SWITCHED_OFF);
        break;
      }
      const outcome = yield* applyRemedy(search, kind);
      if (!Array.isArray(outcome)) {
        if (outcome) result.notes.set(kind, outcome);
        break;
      }
      const moves = outcome.filter(({ leaders }) => leaders.length > 0);
      if (moves.length > 0) join(remedies, moves);
      evictions.budgets.spend(outcome.flatMap(evictedBy));
      yield* board.fill(tied);
      for (const pod of waiting)
        if (board.placements.has(pod) && !verdicts.has(pod)) verdicts.set(pod, moves.length > 0 ? MOVING : WITH_ANCHOR);
      for (const { node } of outcome.flatMap(({ from, to }) => [from, ...to]))
        if (sandbox.slot(node.name)) result.reserved.add(node.name);
    }
    if (meter.due(10)) yield;
  }

  const next = nextOf(board, remedies);
  const planned = next && moveFor(pass, next, ready, [...result.reserved]);
  const uids = (of: Move) => [of.to, ...[...of.leaders, ...of.followers].map(({ uid }) => uid)].join();
  // The same move keeps its progress, and takes everything else from this plan.
  memory.move =
    move && planned && uids(move) === uids(planned)
      ? { ...planned, phase: move.phase, phaseAt: move.phaseAt, askAgainAt: move.askAgainAt }
      : planned;
  result.relocations.push(...remedies.flat().map((step) => describe(step, board, step === next)));
  return result;
}
