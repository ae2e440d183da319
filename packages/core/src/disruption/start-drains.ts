import type { Command } from "../memory/commands.ts";
import type { Pod } from "../model/pod.ts";
import type { Settings } from "../model/settings.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { groupBy, rotated } from "../util/collections.ts";
import { formatDuration } from "../util/duration.ts";
import type { Steps } from "../util/steps.ts";
import { type Blocker, forNow, heldRoomBlocker } from "./blocker.ts";
import { toleratesDrain } from "./eviction-rules.ts";
import type { Proposal } from "./gate.ts";
import type { Round } from "./method.ts";
import type { Drainable } from "./reserve-room.ts";
import { simulateDrain } from "./simulate-drain.ts";
import { closeNode } from "./usage-tracker.ts";
import { partialBlocker } from "./zero-or-max.ts";

/** Why the scheduler would not place the nodes' pods. If it would, they stay placed in the sandbox. */
function strandingBlocker(
  sandbox: Sandbox,
  simNodes: readonly SimulatedNode[],
  play: (simNode: SimulatedNode) => Pod[],
): Blocker | undefined {
  const incoming = simNodes.flatMap(({ added }) => added).find((pod) => pod.nodeName !== undefined);
  if (incoming) {
    const message = `the scheduler would put pod ${incoming.key} of another draining node here`;
    return { code: "would-strand", message, pod: incoming.key };
  }
  const checkpoint = sandbox.checkpoint();
  for (const simNode of simNodes) closeNode(sandbox, simNode);
  const [stranded] = simNodes.flatMap((simNode) => play(simNode));
  if (!stranded) return undefined;
  sandbox.rollback(checkpoint);
  const message = `there is room, but the scheduler would spread the pods so that ${stranded.key} finds none`;
  return heldRoomBlocker(stranded) ?? { code: "would-strand", message, pod: stranded.key };
}

function waitBlocker({ since, waitMs, notYet }: Drainable, now: number): Blocker | undefined {
  const left = since + waitMs - now;
  return left > 0 ? forNow("waiting", `it is unneeded, and can go in ${formatDuration(left)}`) : notYet;
}

function drainOf({ reason, managed, pods, since }: Drainable, settings: Settings): [Proposal, Partial<Command>] {
  const { name } = managed.node;
  // A soft taint steers away the successors that tolerate the drain's own.
  const steered = pods.some((pod) => toleratesDrain(pod, settings)) && { avoided: [name] };
  return [
    { reason, action: "drain", evictions: new Map([[name, pods]]) },
    { drain: { empty: pods.length === 0, unneededSince: since }, ...steered },
  ];
}

/**
 * Proposes a drain for each node whose time has come, if the scheduler would place its pods. Only a drain that starts
 * uses up a budget. Returns the first node that the work budget did not reach.
 */
export function* startDrains(
  { view, commands, gate, timers, open, outgoing }: Round,
  drainable: readonly Drainable[],
): Steps<string | undefined> {
  if (drainable.length === 0) return undefined;
  const { sandbox, memory, now, meter, settings } = view;
  const avoided = new Set([...timers.all().flatMap(({ node }) => sandbox.node(node) ?? []), ...outgoing]);
  const play = (simNode: SimulatedNode) => simulateDrain(sandbox, simNode, open, avoided, gate);
  const unplayed = commands.drains().flatMap(({ nodes }) => sandbox.node(nodes[0]?.name) ?? []);
  const deadline = meter.spent + settings.scaleDown.workBudget;
  const checkpoint = sandbox.checkpoint();
  let resumeAt: string | undefined;
  const start = drainable.findIndex(({ managed }) => managed.node.name === memory.resumeAt.start);
  const together = ({ managed }: Drainable) => (managed.group.source.zeroOrMax ? managed.group : managed);
  for (const nodes of groupBy(rotated(drainable, start), together).values()) {
    const [{ managed }] = nodes as [Drainable];
    const names = new Set(nodes.map((each) => each.managed.node.name));
    const drains = nodes.map((node) => drainOf(node, settings));
    const waiting = nodes.find((node) => waitBlocker(node, now));
    let blocker =
      partialBlocker(view, managed.group, (name) => names.has(name) || commands.isDrained(name)) ??
      (waiting
        ? (waiting.queued ?? waitBlocker(waiting, now))
        : gate.blockerOfAll(drains.map(([proposal]) => proposal)));
    if (!blocker && meter.spent > deadline) {
      blocker = forNow("work-budget", "this pass ran out of work");
      resumeAt ??= managed.node.name;
    }
    if (!blocker) {
      for (const earlier of unplayed.splice(0)) {
        play(earlier);
        if (meter.due()) yield;
      }
      blocker =
        strandingBlocker(
          sandbox,
          nodes.map(({ simNode }) => simNode),
          play,
        ) ?? gate.admitTogether(drains);
    }
    if (blocker) for (const name of names) timers.kept.set(name, blocker);
    if (meter.due(5)) yield;
  }
  sandbox.rollback(checkpoint);
  return resumeAt;
}
