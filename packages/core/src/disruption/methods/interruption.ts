import type { DueNode, RenewalStrategy } from "../../api/plan.ts";
import type { ManagedNode } from "../../groups/group.ts";
import type { Pod } from "../../model/pod.ts";
import type { SimulatedNode } from "../../scheduler/simulated-node.ts";
import type { Steps } from "../../util/steps.ts";
import type { Blocker } from "../blocker.ts";
import { forNow, reasonOf } from "../blocker.ts";
import { canCallOff, isForced } from "../command.ts";
import { workloadsOn } from "../eviction-rules.ts";
import type { Findings, Method, Round } from "../method.ts";

// The pods of a node under notice are demand, so their room is found before this runs. With a provider's notice the
// node is drained as well.

const WITHDRAWN: Blocker = { code: "interrupted", message: "its notice no longer stands" };
const LEFT_TO_HANDLER = forNow("interrupted", "it is left to whoever tainted it to drain it");

/** The pods that have no room on a ready node yet, and where the node's pods go. */
function outlook({ view, supply: { placements } }: Round, { group }: Readonly<ManagedNode>, simNode: SimulatedNode) {
  const awaiting: Pod[] = [];
  let strategy: RenewalStrategy = "free-room";
  for (const pod of simNode.removed ?? []) {
    const destination = placements.placed.get(view.sandbox.successors.of(pod));
    const coming = destination && placements.future.get(destination)?.group;
    if (!destination || coming) awaiting.push(pod);
    if (coming && strategy !== "other-group") strategy = coming === group ? "new-node" : "other-group";
  }
  return { awaiting, strategy };
}

function* propose(round: Round): Steps<Findings> {
  const { view, commands, gate, timers } = round;
  const drains = new Map(commands.drains().map((command) => [command.nodes[0]?.name ?? "", command]));
  for (const [name, command] of drains)
    if (isForced(command) && canCallOff(command) && view.notices.get(name)?.deadline === undefined)
      commands.withdraw(command, WITHDRAWN);

  const due: DueNode[] = [];
  for (const [name, { kind, deadline, message }] of view.notices) {
    const [managed, simNode] = [view.managedNodes.get(name), view.sandbox.node(name)];
    if (!managed || !simNode) continue;
    const pods = workloadsOn(simNode);
    const { awaiting, strategy } = outlook(round, managed, simNode);
    let command = commands.isDrained(name) ? drains.get(name) : undefined;
    let blocker: Blocker | undefined = command ? undefined : LEFT_TO_HANDLER;
    if (deadline !== undefined) {
      if (!command) {
        const refill = gate.minimumBlocker(managed) !== undefined && managed.group.source.targetSize !== undefined;
        const drain = { empty: pods.length === 0, unneededSince: view.now, refill };
        const admission = gate.admit(
          { reason: "interrupted", action: "drain", evictions: new Map([[name, pods]]), refill },
          { drain, renewal: { strategy, message } },
        );
        [command, blocker] = admission.ok ? [admission.command, undefined] : [undefined, admission.blocker];
      }
      if (command?.drain) {
        // A drain that was under way for another reason is forced from now on.
        command.reason = "interrupted";
        Object.assign(command.drain, {
          notice: { kind, deadline },
          withoutRoom: true,
          awaitingRoom: awaiting.map(({ uid }) => uid),
        });
      }
    }
    // Once its pods have room on ready nodes, plain scale-down may take it like any other.
    if (blocker && awaiting.length > 0) timers.keep(name, { code: "interrupted", message });
    const state = command ? "draining" : awaiting.length > 0 && deadline === undefined ? "launching" : "held";
    due.push({
      node: name,
      group: managed.group.name,
      reason: "interrupted",
      message,
      state,
      strategy: command?.renewal?.strategy ?? strategy,
      ...(blocker && state === "held" && { heldBy: reasonOf(blocker) }),
      ...(deadline !== undefined && { deadline }),
    });
    if (view.meter.due(20 + 5 * pods.length)) yield;
  }
  return { due };
}

export const interruption: Method = {
  reasons: ["interrupted"],
  isEnabled: ({ interruption }) => interruption.enabled,
  propose,
};
