import type { RenewalStrategy } from "../../../api/plan.ts";
import type { Command } from "../../../memory/commands.ts";
import type { Pod } from "../../../model/pod.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import type { Blocker } from "../../blocker.ts";
import { isActiveCommand } from "../../command.ts";
import { toleratesDrain } from "../../eviction-rules.ts";
import type { Proposal } from "../../gate.ts";
import type { Round } from "../../method.ts";
import type { Due } from "./due.ts";
import type { RenewalRoom } from "./room.ts";

/** A due node in one pass. */
export interface Turn {
  readonly round: Round;
  readonly room: RenewalRoom;
  readonly due: Due;
  readonly simNode: SimulatedNode;
  readonly pods: readonly Pod[];
}

export const proposalOf = (
  { due, pods }: Pick<Turn, "due" | "pods">,
  action: "drain" | "renew",
  refill = false,
): Proposal => ({
  reason: due.reason,
  action,
  refill,
  evictions: new Map([[due.managed.node.name, pods]]),
});

/** The commands that are renewing the other nodes of its group. */
export const othersInGroup = ({ round, due: { managed } }: Turn): Command[] =>
  round.commands.all.filter(
    (command) =>
      command.renewal &&
      isActiveCommand(command) &&
      command.nodes.some(({ name, group }) => group === managed.group.name && name !== managed.node.name),
  );

/** Starts the drain in place of the command that waited for room. The pods must be placed in the sandbox. */
export function startDrain(
  turn: Turn,
  strategy: RenewalStrategy,
  how: Pick<NonNullable<Command["drain"]>, "refill" | "withoutRoom">,
): Blocker | undefined {
  const {
    round: { view, gate, commands },
    room,
    due,
    pods,
  } = turn;
  const { name } = due.managed.node;
  const waiting = commands.renewalOf(name);
  const admission = gate.admit(proposalOf(turn, "drain", how.refill), {
    drain: { empty: pods.length === 0, unneededSince: waiting?.stepAt ?? view.now, ...how },
    renewal: { strategy, message: due.message },
    // A soft taint steers away the successors that tolerate the drain's own.
    ...(pods.some((pod) => toleratesDrain(pod, view.settings)) && { avoided: [name] }),
  });
  if (!admission.ok) return admission.blocker;
  if (waiting) commands.forget(waiting);
  if (!how.refill) room.minimums.take(due.managed);
  return undefined;
}
