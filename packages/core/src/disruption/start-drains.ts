import type { ClusterView } from "../groups/view.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import type { Steps } from "../util/steps.ts";
import { DisruptionBudgets } from "./disruption-budgets.ts";
import { simulateDrain } from "./simulate-drain.ts";
import type { UnneededNodes } from "./unneeded.ts";

/** Adds a drain to the memory for each unneeded node whose time has come, if the scheduler would place its pods. */
export function* startDrains(
  view: ClusterView,
  unneeded: UnneededNodes,
  destinations: readonly SimulatedNode[],
): Steps {
  const { sandbox, memory, now, meter, settings } = view;
  if (unneeded.found.length === 0) return;
  const pace = new DisruptionBudgets(view);
  const avoided = new Set(unneeded.timers.all().flatMap(({ node }) => sandbox.node(node) ?? []));
  const play = (simNode: SimulatedNode) =>
    simulateDrain(sandbox, simNode, destinations, avoided, settings.expendablePriorityCutoff);
  let underWay = memory.drains.flatMap(({ node, phase }) => (phase === "terminated" ? [] : (sandbox.node(node) ?? [])));
  const deadline = meter.spent + settings.scaleDown.workBudget;
  for (const { candidate, timer } of unneeded.found) {
    const { managed, simNode, pods, replaced } = candidate;
    const { name, uid } = managed.node;
    let refusal = pace.refusal(candidate, timer);
    if (!refusal && meter.spent > deadline) refusal = { code: "work-budget", message: "this pass ran out of work" };
    if (!refusal) {
      unneeded.unclaim();
      for (const earlier of underWay) {
        play(earlier);
        if (meter.due()) yield;
      }
      underWay = [];
      const checkpoint = sandbox.checkpoint();
      const [incoming] = simNode.added.filter((pod) => pod.nodeName !== undefined);
      const stranded = incoming ?? play(simNode)[0];
      if (stranded) {
        sandbox.rollback(checkpoint);
        const message = incoming
          ? `the scheduler would put pod ${incoming.key} of another draining node here`
          : `there is room, but the scheduler would spread the pods so that ${stranded.key} finds none`;
        refusal = { code: "would-strand", message, pod: stranded.key };
      }
    }
    if (meter.due(5)) yield;
    if (refusal) {
      unneeded.kept.set(name, refusal);
      continue;
    }
    pace.take(candidate);
    memory.drains.push({
      node: name,
      uid,
      group: managed.group.name,
      instance: managed.instance.id,
      purpose: replaced ? "replacement" : managed.status === "unready" ? "unready" : "unneeded",
      empty: pods.length === 0,
      unneededSince: timer.since,
      phase: "tainting",
      phaseAt: now,
    });
  }
}
