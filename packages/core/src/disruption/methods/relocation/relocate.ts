import type { Relocation } from "../../../api/plan.ts";
import type { ClusterView } from "../../../groups/view.ts";
import type { Move } from "../../../memory/stored.ts";
import type { Pod } from "../../../model/pod.ts";
import { type Verdict, verdict } from "../../../scale-up/demand/pending.ts";
import { type Placements, stillWaiting } from "../../../scale-up/placements.ts";
import type { PodEquivalenceGroup } from "../../../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Evictions } from "../../evictions.ts";
import { isEvicting, moveFor } from "./move.ts";
import { applyRemedy, hostsFor } from "./remedies.ts";
import { evictedBy, ownerKey, Search, type Step } from "./search.ts";

/** The work that one pass spends on finding remedies. */
const BUDGET = 1_000_000;
/** Among more kinds than this, the search starts elsewhere from time to time, so that hopeless ones starve none. */
const MANY_POD_GROUPS = 50;
const TURN_MS = 10 * 60_000;

export interface Relocations {
  readonly relocations: Relocation[];
  /** The nodes that the moves count on. */
  readonly reserved: Set<string>;
  /** What to say of kinds that still wait, in place of the groups' bare refusals. */
  readonly notes: Map<PodEquivalenceGroup, Verdict>;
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

function describe(step: Step, { view }: Placements, moving: boolean): Relocation {
  const known = step.to[0] && view.sandbox.node(step.to[0].node.name);
  return {
    from: step.from.node.name,
    pods: evictedBy(step).map(({ key }) => key),
    ...(known && { to: known.node.name }),
    kind: step.kind,
    state: moving ? "moving" : "waiting",
  };
}

/** While pods are between nodes nothing new is planned, and the nodes bought for later moves are kept. */
function reportMove(
  placements: Placements,
  move: Move,
  tied: readonly PodEquivalenceGroup[],
  result: Relocations,
): void {
  const { memory, managedNodes } = placements.view;
  const orders = memory.orders.filter(({ purpose }) => purpose === "relocation");
  const bought = new Set(orders.flatMap(({ nodes }) => nodes.map(({ instance }) => instance)));
  const arrived = [...managedNodes.values()]
    .filter(({ instance }) => bought.has(instance.id))
    .map(({ node }) => node.name);
  move.held = [...new Set([...move.held, ...arrived])];
  for (const name of [move.from, move.to, ...move.closed, ...move.held]) result.reserved.add(name);
  const marks = [...move.leaders, ...move.followers];
  const pods = marks.map(({ key }) => key);
  result.relocations.push({ from: move.from, pods, to: move.to, kind: move.kind, state: "moving" });
  const isOurs = (pod: Pod) =>
    move.wanted.some(({ uid }) => uid === pod.uid) || marks.some(({ owner }) => owner === ownerKey(pod));
  for (const podGroup of tied) {
    if (podGroup.waiting.some(isOurs)) result.notes.set(podGroup, MOVING);
    else if (hostsFor(placements, podGroup).length > 0) result.notes.set(podGroup, QUEUED);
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
function nextOf({ future }: Placements, remedies: readonly Step[][]): Step | undefined {
  const freed = new Set<SimulatedNode>();
  for (const steps of remedies) {
    const needed = steps.flatMap(({ kind, from, to }) => (kind === "make-room" ? [from, ...to] : to));
    if (needed.every((simNode) => !future.has(simNode) && !freed.has(simNode))) return steps[0];
    for (const { from } of steps) freed.add(from);
  }
  return undefined;
}

function inTurn({ now }: ClusterView, podGroups: readonly PodEquivalenceGroup[]): PodEquivalenceGroup[] {
  const start =
    podGroups.length > MANY_POD_GROUPS ? (Math.floor(now / TURN_MS) * MANY_POD_GROUPS) % podGroups.length : 0;
  return [...podGroups.slice(start), ...podGroups.slice(0, start)];
}

/**
 * Plans moves for the pods that only lack room where their affinity points. All are planned together, so that their
 * nodes are ordered at once, but one runs at a time, since the taints that steer it affect every other.
 */
export function* relocate(
  placements: Placements,
  evictions: Evictions,
  podGroups: readonly PodEquivalenceGroup[],
  verdicts: Map<Pod, Verdict>,
  ready: readonly SimulatedNode[],
): Steps<Relocations> {
  const { view } = placements;
  const { memory, settings, sandbox, meter } = view;
  const result: Relocations = { relocations: [], reserved: new Set(), notes: new Map() };
  const tied = stillWaiting(podGroups).filter(({ pod }) => pod.shape.affinity.length > 0);
  const { move } = memory;
  if (move && isEvicting(move)) {
    reportMove(placements, move, tied, result);
    return result;
  }

  const enabled = settings.relocation.enabled && settings.scaleDown.enabled;
  const search = new Search(placements, evictions, tied);
  const remedies: Step[][] = [];
  const deadline = meter.spent + BUDGET;
  const waiting = tied.flatMap((podGroup) => podGroup.waiting);
  for (const podGroup of inTurn(view, tied)) {
    while (podGroup.waiting.length > 0) {
      if (!enabled || meter.spent > deadline) {
        if (hostsFor(placements, podGroup).length > 0) result.notes.set(podGroup, enabled ? QUEUED : SWITCHED_OFF);
        break;
      }
      const outcome = yield* applyRemedy(search, podGroup);
      if (!Array.isArray(outcome)) {
        if (outcome) result.notes.set(podGroup, outcome);
        break;
      }
      const moves = outcome.filter(({ leaders }) => leaders.length > 0);
      if (moves.length > 0) join(remedies, moves);
      evictions.budgets.spend(outcome.flatMap(evictedBy));
      yield* placements.fill(tied);
      for (const pod of waiting)
        if (placements.placed.has(pod) && !verdicts.has(pod))
          verdicts.set(pod, moves.length > 0 ? MOVING : WITH_ANCHOR);
      for (const { node } of outcome.flatMap(({ from, to }) => [from, ...to]))
        if (sandbox.node(node.name)) result.reserved.add(node.name);
    }
    if (meter.due(10)) yield;
  }

  const next = nextOf(placements, remedies);
  const planned = next && moveFor(view, next, ready, [...result.reserved]);
  const uids = (of: Move) => [of.to, ...[...of.leaders, ...of.followers].map(({ uid }) => uid)].join();
  // The same move keeps its progress, and takes everything else from this plan.
  memory.move =
    move && planned && uids(move) === uids(planned)
      ? { ...planned, phase: move.phase, phaseAt: move.phaseAt, askAgainAt: move.askAgainAt }
      : planned;
  result.relocations.push(...remedies.flat().map((step) => describe(step, placements, step === next)));
  return result;
}
