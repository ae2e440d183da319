// Takes each drain one step further per pass: taint, wait, evict, wait, terminate. Every step reads the world afresh.

import type { KubeObject } from "../api/cluster.ts";
import { isLeavingInTime, OVERDUE_MS } from "../cluster/load.ts";
import { abortDrain, finishDrain } from "../disruption/drains.ts";
import { type Blocker, nodeProtection } from "../disruption/eviction-rules.ts";
import { inEvictionOrder } from "../disruption/evictions.ts";
import type { Drain } from "../memory/stored.ts";
import { DAEMON_EVICTION, DELAY_DELETION } from "../model/annotations.ts";
import { labelsAndAnnotationsOf, type Node } from "../model/node.ts";
import { isDaemon, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import { DRAIN_TAINT } from "../model/taints.ts";
import { groupBy } from "../util/collections.ts";
import { inParallel } from "./calls.ts";
import type { ExecutionContext } from "./context.ts";
import { askHook, evict, evictAll, holdNow, podsNowOn } from "./evicting.ts";
import { isInDoubt, terminate } from "./resize.ts";

/** How long a termination of unknown fate is repeated before the node is put back. */
const TERMINATING_MS = 10 * 60_000;

const failed = (message: string): Blocker => ({ code: "drain-failed", message });

function enter(context: ExecutionContext, drain: Drain, phase: Drain["phase"]): void {
  Object.assign(drain, { phase, phaseAt: context.now });
}

/** The node and its pods from the API server, or why the drain must end. */
async function inspect(
  context: ExecutionContext,
  drain: Drain,
): Promise<{ object: KubeObject; node: Node; pods: Pod[] } | Blocker> {
  const object = await context.call(`reading node ${drain.node}`, "cluster-failed", (signal) =>
    context.cluster.readNode(drain.node, signal),
  );
  const node = object && context.snapshot.reader.node(object);
  if (!object || node?.uid !== drain.uid) return failed("the node is gone");
  if (!node.taints.some(({ key }) => key === DRAIN_TAINT)) return failed("someone removed its taint");
  const pods = await podsNowOn(context, drain.node);
  return "code" in pods ? pods : (nodeProtection(node) ?? holdNow(context, pods) ?? { object, node, pods });
}

function evictsDaemon({ settings: { drain } }: ExecutionContext, { empty }: Drain, pod: Pod): boolean {
  const asked = pod.evictionTraits.annotations[DAEMON_EVICTION];
  const byDefault = empty ? drain.evictDaemonSetPodsFromEmptyNodes : drain.evictDaemonSetPods;
  return isDaemon(pod) && !isMirror(pod) && pod.deletionAt === undefined && (asked ? asked === "true" : byDefault);
}

/** Returns why the drain must be called off, if so. */
async function advance(context: ExecutionContext, drain: Drain): Promise<Blocker | undefined> {
  const options = context.settings.drain;
  if (drain.phase === "settling" && context.now - drain.phaseAt < options.settleMs) return undefined;
  // Before any call, so that a drain whose reads keep failing ends too.
  const patience = options.evictionTimeoutMs + options.maxGracePeriodMs + OVERDUE_MS;
  const delayed = drain.phase === "settling" && drain.askAgainAt !== undefined;
  const leeway = delayed ? options.maxHookDelayMs : options.deletionDelayTimeoutMs;
  if (context.now - drain.phaseAt > patience + leeway) return failed("its pods did not leave in time");
  const found = await inspect(context, drain);
  if ("code" in found) return found;
  const { node, pods } = found;
  const workloads = pods.filter(isWorkload);
  if (workloads[0] && (drain.empty || drain.phase === "finishing")) {
    return {
      code: "utilization",
      message: `pod ${workloads[0].key} arrived after the node was found empty`,
      pod: workloads[0].key,
    };
  }
  // The plan has reserved no room for a pod that the cache has yet to show.
  if (
    workloads.some(
      ({ key, uid }) =>
        context.snapshot.state.pods.get(key)?.uid !== uid ||
        context.snapshot.state.pods.get(key)?.nodeName !== node.name,
    )
  )
    return undefined;

  if (drain.phase === "settling") {
    const verdict = await askHook(
      context,
      drain,
      { node: drain.node, group: drain.group, purpose: drain.purpose },
      workloads,
    );
    if (verdict !== true) return verdict || undefined;
    enter(context, drain, "evicting");
    // The hook may have taken long, and the node changed meanwhile.
    if (context.snapshot.extensions.beforeDrain) return advance(context, drain);
  }
  if (drain.phase === "evicting") {
    if (workloads.length > 0) return evictAll(context, drain, inEvictionOrder(workloads), drain.purpose);
    // A plan must have had the chance to see whether the evicted pods' replacements found room.
    const seen = context.decision.memory.plannedAt - (drain.evictedAt ?? -Infinity) >= options.settleMs;
    if (!seen || pods.some((pod) => isLeavingInTime(pod, context.now))) return undefined;
    const daemons = pods.filter((pod) => evictsDaemon(context, drain, pod));
    drain.daemons = daemons.map(({ uid }) => uid);
    enter(context, drain, "finishing");
    for (const pod of daemons) if (!context.paused()) await evict(context, pod, drain.purpose);
    if (daemons.length > 0) return undefined;
  }
  const stopping = pods.some(
    ({ uid, deletionAt = -Infinity }) => drain.daemons?.includes(uid) && context.now < deletionAt,
  );
  const postponed = Object.keys(node.annotations).some((key) => key.startsWith(DELAY_DELETION));
  if (!stopping && !(postponed && context.now - drain.phaseAt < options.deletionDelayTimeoutMs))
    enter(context, drain, "terminating");
  return undefined;
}

/** The last look before the one step that cannot be undone. Returns the node's object if it is empty. */
async function isClear(context: ExecutionContext, drain: Drain): Promise<{ object: KubeObject } | Blocker | undefined> {
  if (context.now - drain.phaseAt > TERMINATING_MS) return failed("the provider did not confirm the termination");
  const found = await inspect(context, drain);
  if ("code" in found) return found;
  const late = found.pods.find(isWorkload);
  if (late)
    return { code: "utilization", message: `pod ${late.key} arrived just before the termination`, pod: late.key };
  return found.pods.some((pod) => isLeavingInTime(pod, context.now)) ? undefined : { object: found.object };
}

async function terminateDrained(context: ExecutionContext): Promise<void> {
  const terminating = context.memory.drains.filter(({ phase }) => phase === "terminating");
  if (terminating.length > 0) await context.save();
  for (const [name, drains] of groupBy(terminating, ({ group }) => group)) {
    const group = context.decision.groups.find((each) => each.name === name);
    if (!group || group.stale || isInDoubt(context, group)) continue;
    const clear = new Map<string, Drain>();
    const objects = new Map<string, KubeObject>();
    await inParallel(drains, async (drain) => {
      const verdict = await context.attempt(() => isClear(context, drain));
      if (verdict && "code" in verdict) abortDrain(context, drain, verdict, true);
      else if (verdict) {
        clear.set(drain.instance, drain);
        objects.set(drain.instance, verdict.object);
      }
    });
    if (clear.size === 0 || context.paused()) continue;
    const instances = drains
      .filter(({ instance }) => clear.has(instance))
      .map(({ instance, node }) => ({
        id: instance,
        nodeName: node,
        ...labelsAndAnnotationsOf(objects.get(instance)),
      }));
    for (const result of await terminate(context, group, { group: name, instances, mode: "shrink" })) {
      const drain = clear.get(result.id);
      if (drain && result.outcome === "removed") finishDrain(context, drain);
      else if (drain && result.outcome === "refused")
        abortDrain(context, drain, failed(`the provider refused: ${result.message}`), true);
    }
  }
}

async function deleteNodeObjects(context: ExecutionContext): Promise<void> {
  const gone = context.memory.drains.filter(({ phase, phaseAt, group, instance }) => {
    const source = context.decision.groups.find(({ name }) => name === group)?.source;
    return (
      phase === "terminated" && source && source.readAt > phaseAt && !source.instances.some(({ id }) => id === instance)
    );
  });
  await inParallel(gone, async ({ node: name, uid }) => {
    if (context.paused() || context.decision.managedNodes.has(name)) return;
    await context.attempt(() =>
      context.call(`deleting node ${name}`, "cluster-failed", (signal) =>
        context.cluster.deleteNode({ name, uid }, signal),
      ),
    );
  });
}

/** `unmarked` are the nodes whose taint is not known to be in place. */
export async function advanceDrains(context: ExecutionContext, unmarked: ReadonlySet<string>): Promise<void> {
  await inParallel(context.memory.drains, async (drain) => {
    const { node, uid, group, purpose, empty } = drain;
    if (context.paused() || drain.phase === "terminating" || drain.phase === "terminated") return;
    if (drain.phase === "tainting") {
      if (unmarked.has(node)) {
        if (context.now - drain.phaseAt > context.settings.drain.evictionTimeoutMs)
          abortDrain(context, drain, failed("it could not be tainted"), true);
        return;
      }
      enter(context, drain, "settling");
      context.emit("drainStarted", { node, uid, group, purpose, empty });
    }
    const reason = await context.attempt(() => advance(context, drain));
    if (reason) abortDrain(context, drain, reason, true);
  });
  await terminateDrained(context);
  if (context.settings.drain.deleteNodeObject) await deleteNodeObjects(context);
}
