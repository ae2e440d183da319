// A pass that plans but does not scale: a dry run, or a pause.

import type { NamedEvent } from "../api/events.ts";
import { canAbort } from "../disruption/drains.ts";
import { isEvicting } from "../disruption/methods/relocation/move.ts";
import type { PlannerMemory } from "../memory/stored.ts";
import type { Decision } from "../planner/decide.ts";

/** Forgets what the plan would have begun, and calls off what can be, for a pass that does not scale. */
export function withhold({ memory, orderedFor, groups }: Decision, before: PlannerMemory, dryRun: boolean): void {
  memory.orders = memory.orders.filter(({ key }) => !orderedFor.has(key));
  memory.drains = memory.drains.filter(({ phase }) => !dryRun && (phase === "terminating" || phase === "terminated"));
  Object.assign(memory, {
    move: undefined,
    swap: undefined,
    swapGuard: before.swapGuard,
    unreadyRemovedAt: before.unreadyRemovedAt,
  });
  for (const group of groups) group.memory.grewAt = before.groups.find(({ name }) => name === group.name)?.grewAt;
}

/** The ends of all that a pause calls off, but for those that the plan has `told` already. */
export function calledOff({ drains, move, swap }: PlannerMemory, told: readonly NamedEvent[]): NamedEvent[] {
  const message = "scaling is paused";
  const events: NamedEvent[] = [];
  for (const { node, uid, group } of drains.filter(canAbort)) {
    if (!told.some(([name, event]) => name === "drainAborted" && event.uid === uid))
      events.push(["drainAborted", { node, uid, group, reason: { code: "scale-down-disabled", message } }]);
  }
  if (move && isEvicting(move) && !told.some(([name]) => name === "relocationFinished"))
    events.push(["relocationFinished", { from: move.from, outcome: "given-up", message }]);
  if (swap && !told.some(([name]) => name === "replacementFinished"))
    events.push(["replacementFinished", { nodes: swap.all, outcome: "given-up", message }]);
  return events;
}
