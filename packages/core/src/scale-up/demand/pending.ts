import type { ClusterView } from "../../groups/view.ts";
import { SCALE_UP_DELAY } from "../../model/annotations.ts";
import { gangOf, infoOf, isDaemon, type Pod } from "../../model/pod.ts";
import { deviceProblem } from "../../scheduler/devices/problems.ts";
import type { SimulatedNode } from "../../scheduler/simulated-node.ts";
import { compareText } from "../../util/collections.ts";
import { durationOf, formatDuration } from "../../util/duration.ts";
import type { Steps } from "../../util/steps.ts";
import { type Demand, type Verdict, verdict } from "./demand.ts";
import { awaitedGangs } from "./gang-records.ts";

export const isExpendable = ({ shape }: Pod, { settings }: Pick<ClusterView, "settings">): boolean =>
  shape.priority < settings.expendablePriorityCutoff;

/** Why Bellows cannot tell where the pod could run. */
export function unmodelled(
  pod: Pod,
  { settings, state }: Pick<ClusterView, "settings" | "state">,
): Verdict | undefined {
  const { shape } = pod;
  const problem = deviceProblem(state, pod);
  if (problem) return verdict("ignored", "resource-claims", problem);
  if (settings.schedulerNames.some((name) => name === "*" || name === shape.schedulerName)) return undefined;
  return verdict("ignored", "unknown-scheduler", `its scheduler, ${shape.schedulerName}, is not among schedulerNames`);
}

export function leftAlone(pod: Pod, view: ClusterView): Verdict | undefined {
  if (pod.shape.gated) return verdict("ignored", "gated", "it has a scheduling gate");
  if (isExpendable(pod, view)) {
    return verdict("ignored", "expendable", `its priority is below ${view.settings.expendablePriorityCutoff}`);
  }
  return unmodelled(pod, view);
}

function buysNothing(pod: Pod, { time, settings, sandbox }: ClusterView): Verdict | undefined {
  if (isDaemon(pod)) return verdict("ignored", "daemon-set", "a DaemonSet's pod can only run on its own node");
  for (const filter of sandbox.extensions.pendingPodFilters ?? []) {
    const why = sandbox.guarded(
      `pending-pod filter ${filter.name}`,
      () => filter.ignore(infoOf(pod), time.exact),
      "it threw an error",
    );
    if (why !== undefined) return verdict("ignored", "filtered", `${filter.name}: ${why}`);
  }
  if (!pod.unschedulable)
    return verdict("waiting", "awaiting-scheduler", "the scheduler has not found it unschedulable");
  const asked = pod.evictionTraits.annotations[SCALE_UP_DELAY];
  const delay = Math.max(settings.scaleUp.newPodDelayMs, (asked && durationOf(asked)) || 0);
  if (delay === 0 || time.hasReached(pod.createdAt + delay)) return undefined;
  return verdict("waiting", "too-young", `it is less than ${formatDuration(delay)} old`);
}

/** The pods without a node. Those that the scheduler has nominated for one take their room at once. */
export function* pendingDemand(view: ClusterView): Steps<Demand> {
  const { sandbox, state, meter } = view;
  const pods: Pod[] = [];
  const bystanders: Pod[] = [];
  const verdicts = new Map<Pod, Verdict>();
  const nominated = new Map<Pod, SimulatedNode>();
  const awaited = awaitedGangs(view);
  for (const pod of state.pending) {
    const ignored = leftAlone(pod, view);
    const simNode = sandbox.node(pod.nominatedNode);
    const gang = awaited.size > 0 && awaited.has(gangOf(pod)) && gangOf(pod);
    if (gang) {
      verdicts.set(pod, verdict("waiting", "gang", `its gang, ${gang}, gets all its nodes or none`));
      continue;
    }
    const idle = ignored ?? buysNothing(pod, view);
    if (simNode?.node.ready && !ignored && sandbox.filter(pod).suits(simNode)) nominated.set(pod, simNode);
    else if (!idle) pods.push(pod);
    else {
      verdicts.set(pod, idle);
      if (!ignored) bystanders.push(pod);
    }
    if (meter.due(2)) yield;
  }
  for (const [pod, simNode] of [...nominated].sort(([a], [b]) => compareText(a.key, b.key))) {
    sandbox.add(pod, simNode);
    const waiting = verdict("waiting", "nominated", `the scheduler is making room for it on ${pod.nominatedNode}`);
    verdicts.set(pod, { ...waiting, node: pod.nominatedNode });
  }
  return { pods, bystanders, verdicts };
}
