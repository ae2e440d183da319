import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { liftVirtual, putBack } from "./virtual-room.ts";

// Finds the candidates that could all go together, by reserving room for their pods.

import { rotated } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";
import { type Blocker, forNow } from "./blocker.ts";
import { canCallOff, namesOf } from "./command.ts";
import type { Candidate, Round } from "./method.ts";
import { MinimumLimits } from "./minimum-limits.ts";
import { plannedDestinations } from "./replace.ts";
import { UsageTracker } from "./usage-tracker.ts";

/** A candidate whose pods have room. */
export interface Drainable extends Candidate {
  /** Since when they have had. */
  readonly since: number;
  readonly moves: { pod: string; to: string }[];
  /** Why it must wait for the candidates before it, which use up a budget of its pods. */
  readonly queued?: Blocker;
}

const nameOf = ({ managed }: Candidate) => managed.node.name;

/**
 * Nodes whose successors are paid for come first, then those that have waited longest, then the rest. A node that
 * cannot start its drain comes last, so that it keeps no room and no minimum from those that can.
 */
function inLine({ view, gate, timers, candidates }: Round): Candidate[] {
  const waiting = timers.all().flatMap(({ node }) => candidates.get(node) ?? []);
  const fresh = [...candidates.values()].filter((candidate) => !timers.get(nameOf(candidate)));
  // The last pass ran out of work here. Starting over would spend it on the same nodes again.
  const resumeAt = fresh.findIndex((candidate) => nameOf(candidate) === view.memory.resumeAt.reserve);
  const line = [...waiting, ...rotated(fresh, resumeAt)];
  const stuck = new Set(line.filter(({ managed, pods, reason }) => gate.isStuck(managed, pods.length === 0, reason)));
  const isPaidFor = ({ reason }: Candidate) => reason !== "unneeded" && reason !== "unready";
  return line.sort((a, b) => +stuck.has(a) - +stuck.has(b) || +isPaidFor(b) - +isPaidFor(a));
}

/** Drains that are under way have first call on room, and are called off if it is gone. */
function* reserveForDrains(
  { view, commands, timers, open }: Round,
  tracker: UsageTracker,
  minimums: MinimumLimits,
): Steps {
  // A node that is due goes even if that leaves headroom short.
  const reserveOverVirtual = (simNode: SimulatedNode) => {
    const lifted = liftVirtual(view.sandbox, open);
    const blocker = tracker.reserve(simNode);
    putBack(view.sandbox, lifted, open);
    return blocker;
  };
  for (const command of commands.drains()) {
    const [name = ""] = namesOf(command);
    const [managed, simNode] = [view.managedNodes.get(name), view.sandbox.node(name)];
    if (!managed || !simNode) continue;
    let blocker = canCallOff(command) && !command.drain?.withoutRoom ? tracker.reserve(simNode) : undefined;
    if (blocker && command.renewal && view.sandbox.holdsRoom) blocker = reserveOverVirtual(simNode);
    if (blocker) {
      commands.callOff(command, blocker);
      timers.kept.set(name, blocker);
    } else minimums.take(managed);
    if (view.meter.due(20)) yield;
  }
}

/** Returns the nodes in the order in which they should go, and the first that the work budget did not reach. */
export function* reserveRoom(round: Round): Steps<{ drainable: Drainable[]; resumeAt?: string }> {
  const { view, commands, gate, timers, open } = round;
  const { sandbox, settings, meter } = view;
  if (round.candidates.size + commands.drains().length === 0) return { drainable: [] };
  const line = inLine(round);
  // Room is taken from nodes that stay, and only then from candidates, the last in line first.
  const staying = new Set(open);
  // While nodes are being renewed, a pod that went to one that is due would be evicted twice.
  if (commands.all.some(({ renewal }) => renewal)) for (const simNode of round.outgoing) staying.delete(simNode);
  const lastResort = line.map(({ simNode }) => simNode).filter((simNode) => staying.delete(simNode));
  const earlier = new Map([
    ...timers.all().flatMap(({ reservations = [] }) => reservations),
    ...plannedDestinations(round),
  ]);
  const tracker = new UsageTracker(
    sandbox,
    [...staying, ...lastResort.reverse()],
    settings.expendablePriorityCutoff,
    earlier,
  );
  // These two foresee what the gate will say once all the candidates before a node have gone.
  const minimums = new MinimumLimits(view);
  const pdbs = gate.pdbs.copy();
  const checkpoint = sandbox.checkpoint();
  yield* reserveForDrains(round, tracker, minimums);

  const deadline = meter.spent + settings.scaleDown.workBudget;
  const found = new Map<Candidate, Blocker | undefined>();
  const deferred = new Set<Candidate>();
  let resumeAt: string | undefined;
  for (const candidate of line) {
    const { managed, simNode, pods } = candidate;
    const name = nameOf(candidate);
    if (meter.due(20 + 4 * pods.length)) yield;
    if (meter.spent > deadline && pods.length > 0) {
      timers.keep(name, forNow("work-budget", "this pass ran out of work before it reached the node"));
      if (!timers.get(name)) resumeAt ??= name;
      continue;
    }
    const pdb = pdbs.blocker(pods);
    // A newcomer that must wait for a budget anyway lets the others go first.
    if (pdb?.temporary && !timers.get(name) && !deferred.has(candidate)) {
      deferred.add(candidate);
      line.push(candidate);
      continue;
    }
    const needed = minimums.blocker(managed) ?? (pdb?.temporary ? undefined : pdb) ?? tracker.reserve(simNode);
    if (needed) {
      timers.keep(name, needed);
      continue;
    }
    minimums.take(managed);
    found.set(candidate, pdb);
    if (!pdb) pdbs.spend(pods);
  }

  const drainable = [...found].map(([candidate, queued]): Drainable => {
    const moves = candidate.pods.flatMap((pod) => {
      const to = tracker.destinationOf(pod)?.node.name;
      return to === undefined ? [] : [{ pod: pod.key, to }];
    });
    const since = timers.run(
      candidate.managed,
      moves.map(({ pod, to }) => [pod, to]),
    );
    return { ...candidate, since, moves, queued };
  });
  tracker.close();
  sandbox.rollback(checkpoint);
  return { drainable, resumeAt };
}
