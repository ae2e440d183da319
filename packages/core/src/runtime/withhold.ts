// A pass that plans but does not scale: a dry run, or a pause.
import type { Decision } from "../plan/decide.ts";
import type { Remembered } from "../plan/memory.ts";
import { isEvicting } from "../relocation/move.ts";
import { canAbort } from "../scale-down/drains.ts";
import type { Notice } from "./events.ts";

/** Forgets what the plan would have begun, and calls off what can be, for a pass that does not scale. */
export function withhold({ memory, orderedFor, groups }: Decision, before: Remembered, dryRun: boolean): void {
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
export function calledOff({ drains, move, swap }: Remembered, told: readonly Notice[]): Notice[] {
  const message = "scaling is paused";
  const notices: Notice[] = [];
  for (const { node, uid, group } of drains.filter(canAbort)) {
    if (!told.some(([name, event]) => name === "drainAborted" && event.uid === uid))
      notices.push(["drainAborted", { node, uid, group, reason: { code: "scale-down-disabled", message } }]);
  }
  if (move && isEvicting(move) && !told.some(([name]) => name === "relocationFinished"))
    notices.push(["relocationFinished", { from: move.from, outcome: "given-up", message }]);
  if (swap && !told.some(([name]) => name === "replacementFinished"))
    notices.push(["replacementFinished", { nodes: swap.all, outcome: "given-up", message }]);
  return notices;
}
