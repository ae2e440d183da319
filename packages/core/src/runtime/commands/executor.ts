import { isForced } from "../../disruption/command.ts";

// Takes each command as far as it can go in this pass. disruption/command.ts lists the steps.

import { OVERDUE_MS } from "../../cluster/load.ts";
import { enter, hasBegun, isAt, namesOf, removalPurposeOf } from "../../disruption/command.ts";
import { lateArrival } from "../../disruption/eviction-rules.ts";
import type { Command } from "../../memory/commands.ts";
import { DAEMON_EVICTION, DELAY_DELETION } from "../../model/annotations.ts";
import { isDaemon, isMirror, type Pod } from "../../model/pod.ts";
import { own, sum } from "../../util/collections.ts";
import { inParallel } from "../calls.ts";
import type { ExecutionContext } from "../context.ts";
import { approve, askHook } from "./approve.ts";
import { evict, evictPod, graceMsOf, successorMs } from "./evict.ts";
import { CommandRun, DONE, failedBy, failure, type StepResult, WAITING } from "./step.ts";

/** `unmarked` are the nodes whose taints are not known to be in place. */
function taint({ context, command }: CommandRun, unmarked: ReadonlySet<string>): StepResult {
  const { nodes, drain, move, avoided = [] } = command;
  const names = move ? [move.to, ...move.closed, ...avoided] : namesOf(command);
  if (names.some((name) => unmarked.has(name)))
    return context.now - command.stepAt > context.settings.drain.evictionTimeoutMs
      ? failure("it could not be tainted")
      : WAITING;
  if (!drain) return DONE;
  for (const { name, uid, group } of nodes)
    context.emit("drainStarted", { node: name, uid, group, purpose: removalPurposeOf(command), empty: drain.empty });
  return DONE;
}

/** Waits until the scheduler has seen the taints. A move then takes its last look, and begins. */
async function settle(run: CommandRun): Promise<StepResult> {
  const { context, command } = run;
  const { move } = command;
  if (context.now - command.stepAt < context.settings.drain.settleMs) return WAITING;
  if (!move || move.begun) return DONE;
  return run.withNodes(async (nodes) => {
    // A tied pod that the cache has yet to show may belong to the family, and the plan must judge it first.
    const isUnseen = ({ key, nodeName, shape, deletionAt }: Pod) =>
      shape.affinity.length > 0 &&
      deletionAt === undefined &&
      context.snapshot.state.pods.get(key)?.nodeName !== nodeName;
    const named = [...move.leaders, ...move.followers];
    if (sum(nodes, ({ leaving }) => leaving.length) < named.length || nodes.some(({ pods }) => pods.some(isUnseen)))
      return WAITING;
    const asked = await askHook(run, nodes);
    if (asked.is !== "done") return asked;
    move.begun = true;
    await context.save();
    context.emit("relocationStarted", { from: move.from, to: move.to, pods: named.map(({ key }) => key) });
    run.forgetNodes();
    return DONE;
  });
}

function evictsDaemon({ context, command }: CommandRun, pod: Pod): boolean {
  const { evictDaemonSetPods, evictDaemonSetPodsFromEmptyNodes } = context.settings.drain;
  const asked = pod.evictionTraits.annotations[DAEMON_EVICTION];
  const byDefault = command.drain?.empty ? evictDaemonSetPodsFromEmptyNodes : evictDaemonSetPods;
  return isDaemon(pod) && !isMirror(pod) && pod.deletionAt === undefined && (asked ? asked === "true" : byDefault);
}

const finish = (run: CommandRun): Promise<StepResult> =>
  run.withNodes(async ([fresh]) => {
    const { context, command } = run;
    const { drain } = command;
    if (!fresh || !drain) return DONE;
    const { node, pods, leaving } = fresh;
    if (leaving[0]) return failedBy(lateArrival(leaving[0]));
    if (!drain.daemons) {
      const daemons = pods.filter((pod) => evictsDaemon(run, pod));
      drain.daemons = daemons.map(({ uid }) => uid);
      for (const pod of daemons) if (!context.paused()) await evictPod(run, pod);
      if (daemons.length > 0) return WAITING;
    }
    const { now, settings } = context;
    const elapsed = now - command.stepAt;
    const isStopping = (pod: Pod) =>
      pod.deletionAt !== undefined &&
      drain.daemons?.includes(pod.uid) &&
      (now < pod.deletionAt || elapsed < graceMsOf(pod, settings));
    const isPostponed = Object.keys(node.annotations).some((key) => key.startsWith(DELAY_DELETION));
    return pods.some(isStopping) || (isPostponed && elapsed < settings.drain.deletionDelayTimeoutMs) ? WAITING : DONE;
  });

/** Checked before any call, so that a command whose reads keep failing ends too. */
function isOverdue({ context: { now, settings }, command }: CommandRun): boolean {
  if (isForced(command)) return false;
  const { evictionTimeoutMs, maxGracePeriodMs, maxHookDelayMs, deletionDelayTimeoutMs } = settings.drain;
  let patience = evictionTimeoutMs + maxGracePeriodMs + OVERDUE_MS;
  patience += command.askAgainAt === undefined ? deletionDelayTimeoutMs : maxHookDelayMs;
  if (command.blockedSince !== undefined) patience += successorMs(settings);
  return now - Math.max(command.stepAt, command.evictedAt ?? 0) > patience;
}

/** The executor's part of the present step, if it has one here. Without `unmarked`, no taints have been placed yet. */
function handlerOf(run: CommandRun, unmarked: ReadonlySet<string> | undefined) {
  if (!unmarked) return isAt(run.command, "approve") ? approve : undefined;
  const handlers = { taint: () => taint(run, unmarked), settle, evict, finish };
  return own<(run: CommandRun) => StepResult | Promise<StepResult>>(handlers, run.command.steps[0] ?? "");
}

export async function runCommands(
  context: ExecutionContext,
  commands: readonly Command[],
  unmarked: ReadonlySet<string> | undefined,
): Promise<void> {
  await inParallel(commands, async (command) => {
    const run = new CommandRun(context, command);
    // A move evicts only while all the taints that steer it are in place.
    const isUnsteered = command.move && hasBegun(command) && unmarked && taint(run, unmarked).is !== "done";
    for (let handler = handlerOf(run, unmarked); handler && !context.paused(); handler = handlerOf(run, unmarked)) {
      if (isUnsteered) return;
      const step = handler;
      const result = isOverdue(run)
        ? failure("its pods did not leave in time")
        : await context.attempt(async () => step(run));
      if (result?.is === "failed") context.commands.fail(command, result.blocker);
      if (result?.is !== "done") return;
      enter(command, context.now);
      if (command.steps.length === 0) context.commands.forget(command);
    }
  });
}
