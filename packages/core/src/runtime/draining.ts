// Takes each drain one step further per pass: taint, wait, evict, wait, terminate. Every step reads the world afresh.
import { isLeavingInTime, OVERDUE_MS } from "../cluster/load.ts";
import { groupBy } from "../collections.ts";
import { DAEMON_EVICTION, DELAY_DELETION } from "../model/annotations.ts";
import { labelsAndAnnotationsOf, type Node } from "../model/node.ts";
import { isDaemon, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import { DRAIN_TAINT } from "../model/taints.ts";
import type { Drain } from "../plan/memory.ts";
import type { KubeObject } from "../ports/cluster.ts";
import { abortDrain, finishDrain } from "../scale-down/drains.ts";
import { nodeProtection, type Stay } from "../scale-down/eviction-rules.ts";
import { inEvictionOrder } from "../scale-down/evictions.ts";
import type { Act } from "./act.ts";
import { inParallel } from "./calls.ts";
import { askHook, evict, evictAll, holdNow, podsNowOn } from "./evicting.ts";
import { isInDoubt, terminate } from "./resize.ts";

/** How long a termination of unknown fate is repeated before the node is put back. */
const TERMINATING_MS = 10 * 60_000;

const failed = (message: string): Stay => ({ code: "drain-failed", message });

function enter(act: Act, drain: Drain, phase: Drain["phase"]): void {
  Object.assign(drain, { phase, phaseAt: act.now });
}

/** The node and its pods from the API server, or why the drain must end. */
async function inspect(act: Act, drain: Drain): Promise<{ object: KubeObject; node: Node; pods: Pod[] } | Stay> {
  const object = await act.call(`reading node ${drain.node}`, "cluster-failed", (signal) =>
    act.cluster.readNode(drain.node, signal),
  );
  const node = object && act.snapshot.reader.node(object);
  if (!object || node?.uid !== drain.uid) return failed("the node is gone");
  if (!node.taints.some(({ key }) => key === DRAIN_TAINT)) return failed("someone removed its taint");
  const pods = await podsNowOn(act, drain.node);
  return "code" in pods ? pods : (nodeProtection(node) ?? holdNow(act, pods) ?? { object, node, pods });
}

function evictsDaemon({ settings: { drain } }: Act, { empty }: Drain, pod: Pod): boolean {
  const asked = pod.conduct.annotations[DAEMON_EVICTION];
  const byDefault = empty ? drain.evictDaemonSetPodsFromEmptyNodes : drain.evictDaemonSetPods;
  return isDaemon(pod) && !isMirror(pod) && pod.deletionAt === undefined && (asked ? asked === "true" : byDefault);
}

/** Returns why the drain must be called off, if so. */
async function advance(act: Act, drain: Drain): Promise<Stay | undefined> {
  const options = act.settings.drain;
  if (drain.phase === "settling" && act.now - drain.phaseAt < options.settleMs) return undefined;
  // Before any call, so that a drain whose reads keep failing ends too.
  const patience = options.evictionTimeoutMs + options.maxGracePeriodMs + OVERDUE_MS;
  const delayed = drain.phase === "settling" && drain.askAgainAt !== undefined;
  const leeway = delayed ? options.maxHookDelayMs : options.deletionDelayTimeoutMs;
  if (act.now - drain.phaseAt > patience + leeway) return failed("its pods did not leave in time");
  const found = await inspect(act, drain);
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
        act.snapshot.state.pods.get(key)?.uid !== uid || act.snapshot.state.pods.get(key)?.nodeName !== node.name,
    )
  )
    return undefined;

  if (drain.phase === "settling") {
    const verdict = await askHook(
      act,
      drain,
      { node: drain.node, group: drain.group, purpose: drain.purpose },
      workloads,
    );
    if (verdict !== true) return verdict || undefined;
    enter(act, drain, "evicting");
    // The hook may have taken long, and the node changed meanwhile.
    if (act.snapshot.extensions.beforeDrain) return advance(act, drain);
  }
  if (drain.phase === "evicting") {
    if (workloads.length > 0) return evictAll(act, drain, inEvictionOrder(workloads), drain.purpose);
    // A plan must have had the chance to see whether the evicted pods' replacements found room.
    const seen = act.decision.memory.plannedAt - (drain.evictedAt ?? -Infinity) >= options.settleMs;
    if (!seen || pods.some((pod) => isLeavingInTime(pod, act.now))) return undefined;
    const daemons = pods.filter((pod) => evictsDaemon(act, drain, pod));
    drain.daemons = daemons.map(({ uid }) => uid);
    enter(act, drain, "finishing");
    for (const pod of daemons) if (!act.paused()) await evict(act, pod, drain.purpose);
    if (daemons.length > 0) return undefined;
  }
  const stopping = pods.some(({ uid, deletionAt = -Infinity }) => drain.daemons?.includes(uid) && act.now < deletionAt);
  const postponed = Object.keys(node.annotations).some((key) => key.startsWith(DELAY_DELETION));
  if (!stopping && !(postponed && act.now - drain.phaseAt < options.deletionDelayTimeoutMs))
    enter(act, drain, "terminating");
  return undefined;
}

/** The last look before the one step that cannot be undone. Returns the node's object if it is empty. */
async function isClear(act: Act, drain: Drain): Promise<{ object: KubeObject } | Stay | undefined> {
  if (act.now - drain.phaseAt > TERMINATING_MS) return failed("the provider did not confirm the termination");
  const found = await inspect(act, drain);
  if ("code" in found) return found;
  const late = found.pods.find(isWorkload);
  if (late)
    return { code: "utilization", message: `pod ${late.key} arrived just before the termination`, pod: late.key };
  return found.pods.some((pod) => isLeavingInTime(pod, act.now)) ? undefined : { object: found.object };
}

async function terminateDrained(act: Act): Promise<void> {
  const terminating = act.memory.drains.filter(({ phase }) => phase === "terminating");
  if (terminating.length > 0) await act.save();
  for (const [name, drains] of groupBy(terminating, ({ group }) => group)) {
    const group = act.decision.groups.find((each) => each.name === name);
    if (!group || group.stale || isInDoubt(act, group)) continue;
    const clear = new Map<string, Drain>();
    const objects = new Map<string, KubeObject>();
    await inParallel(drains, async (drain) => {
      const verdict = await act.attempt(() => isClear(act, drain));
      if (verdict && "code" in verdict) abortDrain(act, drain, verdict, true);
      else if (verdict) {
        clear.set(drain.instance, drain);
        objects.set(drain.instance, verdict.object);
      }
    });
    if (clear.size === 0 || act.paused()) continue;
    const instances = drains
      .filter(({ instance }) => clear.has(instance))
      .map(({ instance, node }) => ({
        id: instance,
        nodeName: node,
        ...labelsAndAnnotationsOf(objects.get(instance)),
      }));
    for (const result of await terminate(act, group, { group: name, instances, mode: "shrink" })) {
      const drain = clear.get(result.id);
      if (drain && result.outcome === "removed") finishDrain(act, drain);
      else if (drain && result.outcome === "refused")
        abortDrain(act, drain, failed(`the provider refused: ${result.message}`), true);
    }
  }
}

async function deleteNodeObjects(act: Act): Promise<void> {
  const gone = act.memory.drains.filter(({ phase, phaseAt, group, instance }) => {
    const source = act.decision.groups.find(({ name }) => name === group)?.source;
    return (
      phase === "terminated" && source && source.readAt > phaseAt && !source.instances.some(({ id }) => id === instance)
    );
  });
  await inParallel(gone, async ({ node: name, uid }) => {
    if (act.paused() || act.decision.members.has(name)) return;
    await act.attempt(() =>
      act.call(`deleting node ${name}`, "cluster-failed", (signal) => act.cluster.deleteNode({ name, uid }, signal)),
    );
  });
}

/** `unmarked` are the nodes whose taint is not known to be in place. */
export async function advanceDrains(act: Act, unmarked: ReadonlySet<string>): Promise<void> {
  await inParallel(act.memory.drains, async (drain) => {
    const { node, uid, group, purpose, empty } = drain;
    if (act.paused() || drain.phase === "terminating" || drain.phase === "terminated") return;
    if (drain.phase === "tainting") {
      if (unmarked.has(node)) {
        if (act.now - drain.phaseAt > act.settings.drain.evictionTimeoutMs)
          abortDrain(act, drain, failed("it could not be tainted"), true);
        return;
      }
      enter(act, drain, "settling");
      act.notify("drainStarted", { node, uid, group, purpose, empty });
    }
    const reason = await act.attempt(() => advance(act, drain));
    if (reason) abortDrain(act, drain, reason, true);
  });
  await terminateDrained(act);
  if (act.settings.drain.deleteNodeObject) await deleteNodeObjects(act);
}
