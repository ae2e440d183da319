import type { ClusterView } from "../groups/view.ts";
import type { Command, CommandNode } from "../memory/commands.ts";
import type { Room } from "../scale-up/provision.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { groupBy } from "../util/collections.ts";
import { copyOf } from "../util/immutable.ts";
import type { Blocker } from "./blocker.ts";
import { canCallOff, enter, isActiveCommand, isAt, isForced } from "./command.ts";
import { CommandList } from "./command-list.ts";
import type { Method } from "./method.ts";
import { healthBlocker, stateBlocker } from "./node-health.ts";
import { followReplacement, forgetGoneNodes } from "./replace.ts";
import { closeNode } from "./usage-tracker.ts";
import { partialBlocker } from "./zero-or-max.ts";

/** How long a terminated node's command, and with it its taint, outlasts an instance that is gone. */
const AFTERMATH_MS = 24 * 3600_000;

export const PAUSED: Blocker = { code: "scale-down-disabled", message: "it was switched off, or scaling is paused" };

/** The commands under way, and the room that they leave. */
export interface Running extends Room {
  readonly commands: CommandList;
}

/** Forgets a drain that is over, and calls off one whose grounds have gone. */
function followDrain(view: ClusterView, command: Command, commands: CommandList, enabled: boolean): void {
  const { state, managedNodes, now } = view;
  const [{ name, uid, group: groupName, instance }] = command.nodes as [CommandNode];
  const managed = managedNodes.get(name);
  // A Node object can outlive its machine and be taken over by the next one of that name.
  if (state.nodes.get(name)?.uid !== uid) return void commands.forget(command);
  if (!isActiveCommand(command)) {
    if ((managed && managed.status !== "leaving") || now - command.stepAt >= AFTERMATH_MS) commands.forget(command);
    return;
  }
  if (managed && managed.instance.id !== instance) return void commands.forget(command);
  const group = managed?.group.name === groupName ? managed.group : view.groups.find((each) => each.name === groupName);
  const isTerminating = isAt(command, "terminate");
  if (managed ? managed.status === "leaving" : group && !group.stale && (isTerminating || isForced(command))) {
    // The reply to a termination was lost, or someone else ended the machine.
    if (isTerminating) commands.terminated(command);
    else enter(command, now, ["await-deletion"]);
    return;
  }
  // An instance that turns out to have a second node is not terminated, however far its drain has come.
  if (isTerminating && group && !view.ambiguous.has(name)) return;
  const parked = managed?.status === "parked" ? stateBlocker(managed) : undefined;
  const blocker = enabled ? (parked ?? (isForced(command) && managed ? undefined : healthBlocker(view, name))) : PAUSED;
  if (blocker) commands.withdraw(command, blocker);
}

/** Once one node of a zero-or-max group is back in service, the drains of the others are in vain. */
function putBackPartsOfGroups(view: ClusterView, commands: CommandList): void {
  const unforced = commands.drains().filter((command) => !isForced(command));
  for (const [group, drains] of groupBy(unforced, ({ nodes }) => view.managedNodes.get(nodes[0]?.name ?? "")?.group)) {
    const blocker = group && partialBlocker(view, group, (name) => commands.isDrained(name));
    if (blocker) for (const command of drains) commands.callOff(command, blocker);
  }
}

/** A node that is merely old may take pending pods rather than have them wait, until its own have begun to leave. */
const isWorthFinishing = ({ reason, renewal, evictedAt }: Command) =>
  renewal !== undefined && (evictedAt !== undefined || (reason !== "drifted" && reason !== "expired"));

/** Takes each command as far as the cluster shows that it has come. Call it before any placement. */
export function advance(methods: readonly Method[], view: ClusterView): Running {
  const { memory, sandbox, settings, managedNodes } = view;
  const commands = new CommandList(view, {
    commands: memory.commands.map((each) => copyOf<Command>(each)),
    retryAfter: memory.retryAfter,
  });
  const methodOf = ({ reason }: Command) => methods.find(({ reasons }) => reasons.includes(reason));
  const isEnabled = (command: Command) =>
    settings.scaleDown.enabled && (methodOf(command)?.isEnabled(settings) ?? false);
  for (const command of commands.all)
    if (command.drain) followDrain(view, command, commands, settings.scaleDown.enabled);

  putBackPartsOfGroups(view, commands);

  const closed = new Set<SimulatedNode>();
  const draining: SimulatedNode[] = [];
  const renewing: SimulatedNode[] = [];
  for (const command of commands.all) {
    const simNode = command.drain && sandbox.node(command.nodes[0]?.name);
    if (!simNode) continue;
    closeNode(sandbox, simNode);
    closed.add(simNode);
    const { name } = simNode.node;
    const isServing = managedNodes.get(name)?.status === "ready" && !view.notices.has(name);
    if (isServing && canCallOff(command) && !command.drain?.withoutRoom)
      (isWorthFinishing(command) ? renewing : draining).push(simNode);
  }
  const names = settings.steering.sealNodes && settings.scaleDown.enabled ? (memory.steering?.sealed ?? []) : [];
  const sealed =
    names.length > 0 ? view.ready.filter((simNode) => names.includes(simNode.node.name) && !closed.has(simNode)) : [];
  for (const simNode of sealed) closed.add(simNode);
  const open = closed.size > 0 ? view.ready.filter((simNode) => !closed.has(simNode)) : view.ready;

  for (const command of commands.all.filter(({ drain }) => !drain)) {
    if (command.action === "replace") forgetGoneNodes(view, command);
    if (!isEnabled(command)) commands.withdraw(command, PAUSED);
    else if (command.action !== "inquire") methodOf(command)?.advance?.(command, view, commands, open);
    if (command.action === "replace" && commands.all.includes(command)) followReplacement(view, command, commands);
  }
  return { commands, open, draining, renewing, sealed };
}
