import type { Slot } from "../cluster/slot.ts";
import type { Pass } from "../plan/pass.ts";
import type { Steps } from "../steps.ts";
import { Pace } from "./pace.ts";
import { rehearse } from "./rehearsal.ts";
import type { UnneededNodes } from "./unneeded.ts";

/** Adds a drain to the memory for each unneeded node whose time has come, if the scheduler would place its pods. */
export function* startDrains(pass: Pass, unneeded: UnneededNodes, destinations: readonly Slot[]): Steps {
  const { sandbox, memory, now, meter, settings } = pass;
  if (unneeded.found.length === 0) return;
  const pace = new Pace(pass);
  const avoided = new Set(unneeded.timers.all().flatMap(({ node }) => sandbox.slot(node) ?? []));
  const play = (slot: Slot) => rehearse(sandbox, slot, destinations, avoided, settings.expendablePriorityCutoff);
  let underWay = memory.drains.flatMap(({ node, phase }) => (phase === "terminated" ? [] : (sandbox.slot(node) ?? [])));
  const deadline = meter.spent + settings.scaleDown.workBudget;
  for (const { candidate, timer } of unneeded.found) {
    const { member, slot, pods, replaced } = candidate;
    const { name, uid } = member.node;
    let refusal = pace.refusal(candidate, timer);
    if (!refusal && meter.spent > deadline) refusal = { code: "work-budget", message: "this pass ran out of work" };
    if (!refusal) {
      unneeded.unclaim();
      for (const earlier of underWay) {
        play(earlier);
        if (meter.due()) yield;
      }
      underWay = [];
      const mark = sandbox.mark();
      const [incoming] = slot.added.filter((pod) => pod.nodeName !== undefined);
      const stranded = incoming ?? play(slot)[0];
      if (stranded) {
        sandbox.rollback(mark);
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
      group: member.group.name,
      instance: member.instance.id,
      purpose: replaced ? "replacement" : member.status === "unready" ? "unready" : "unneeded",
      empty: pods.length === 0,
      unneededSince: timer.since,
      phase: "tainting",
      phaseAt: now,
    });
  }
}
