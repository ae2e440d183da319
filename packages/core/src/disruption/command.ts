import { isRenewal } from "../api/disruption-options.ts";

// A command is a removal of pods, as a list of steps. Each step is taken by the executor, on fresh reads, or by the
// planner, from what the cluster shows.
//
//   approve          executor  The drain hook agrees to every node and pod.
//   launch           planner   The nodes ordered for it are ready. A renewal then becomes a drain.
//   check            planner   The pods of all its nodes have room together.
//   drain            planner   Each of its nodes gets a drain of its own, as the gate allows, and is gone.
//   taint            executor  Its taints are in place.
//   settle           executor  Bindings that were under way have landed.
//   evict            executor  Its pods are evicted, as fast as their budgets allow. Some surge first.
//   await-placement  planner   Their successors have landed. Its method may add further steps.
//   finish           executor  The DaemonSet pods have stopped, and nothing delays the deletion.
//   terminate        executor  The provider has accepted the termination.
//   await-deletion   planner   The Node object is gone. Until then it keeps its taint.

import type { DrainRequest } from "../api/extensions.ts";
import type { RemovalPurpose } from "../api/plan.ts";
import type { ManagedNode } from "../groups/group.ts";
import type { Command, CommandNode, Step } from "../memory/commands.ts";
import type { Immutable } from "../util/immutable.ts";

type AnyCommand = Immutable<Command>;

export const isAt = ({ steps }: AnyCommand, ...any: Step[]): boolean => any.some((step) => steps[0] === step);

/** Whether anything is left to do but wait for a terminated node's object to go. */
export const isActiveCommand = (command: AnyCommand): boolean => !isAt(command, "await-deletion");

/** Once the provider may have been asked to terminate it, a node is not put back on a guess. */
export const canCallOff = (command: AnyCommand): boolean => !isAt(command, "terminate", "await-deletion");

/** Whether it may have evicted a pod. */
export const hasBegun = (command: AnyCommand): boolean =>
  command.move?.begun ?? !isAt(command, "approve", "taint", "settle");

/** Whether it holds its nodes' turn, while the hook is asked or their successors boot. */
export const isLaunching = ({ reason, action }: AnyCommand): boolean =>
  action === "replace" || (isRenewal(reason) && action !== "drain");

/** The node is going anyway: no node budget or minimum holds it, and only a person's word puts it back. */
export const isForced = ({ reason }: Pick<AnyCommand, "reason">): boolean => reason === "interrupted";

export const namesOf = ({ nodes }: AnyCommand): string[] => nodes.map(({ name }) => name);

export const commandNodeOf = ({ node, group, instance }: Readonly<ManagedNode>): CommandNode => ({
  name: node.name,
  uid: node.uid,
  group: group.name,
  instance: instance.id,
});

/** Goes on with these steps. By default, with the one after the present. */
export function enter(command: Command, now: number, steps: readonly Step[] = command.steps.slice(1)): void {
  Object.assign(command, { steps: [...steps], stepAt: now, askAgainAt: undefined, blockedSince: undefined });
}

/** The reason as plans and events call it. */
export const purposeOf = ({ reason }: Pick<AnyCommand, "reason">): DrainRequest["purpose"] =>
  reason === "consolidation" ? "replacement" : reason;

/** Only a move has the reason `relocation`. */
export const removalPurposeOf = (command: AnyCommand): RemovalPurpose => purposeOf(command) as RemovalPurpose;
