// The steps of a command that buys first: launch, check and drain.

import { isActive } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Command } from "../memory/commands.ts";
import type { Immutable } from "../util/immutable.ts";
import type { Blocker } from "./blocker.ts";
import { enter, isAt, namesOf } from "./command.ts";
import type { CommandList } from "./command-list.ts";
import { workloadsOn } from "./eviction-rules.ts";
import type { Round } from "./method.ts";
import { healthBlocker, stateBlocker } from "./node-health.ts";
import { nodeKey } from "./retry-after.ts";
import { simulateDrain } from "./simulate-drain.ts";
import { closeNode } from "./usage-tracker.ts";

/** How long the new nodes are paid for while none of the old ones goes or is being drained. */
const STALL_MS = 15 * 60_000;

const failed = (message: string): Blocker => ({ code: "drain-failed", message });

/** How far the nodes that were ordered for the command have come, and those that have registered. */
export function launchOf({ memory, managedNodes }: ClusterView, { id, replacement }: Immutable<Command>) {
  const ordered = memory.orders.filter(({ command }) => command === id).flatMap(({ nodes }) => nodes);
  const instances = new Set(ordered.map(({ instance }) => instance));
  const nodes = [...managedNodes.values()].filter(({ instance }) => instances.has(instance.id));
  if (ordered.length < (replacement?.launched ?? 0)) return { state: "failed", nodes } as const;
  return { state: ordered.every(({ settledAt }) => settledAt !== undefined) ? "ready" : "booting", nodes } as const;
}

export function forgetGoneNodes({ managedNodes, now }: ClusterView, command: Command): void {
  const left = command.nodes.filter(({ name, uid }) => {
    const managed = managedNodes.get(name);
    return managed && isActive(managed) && (uid === "" || uid === managed.node.uid);
  });
  if (left.length < command.nodes.length) Object.assign(command, { nodes: left, stepAt: now });
}

export function followReplacement(view: ClusterView, command: Command, commands: CommandList): void {
  if (isAt(command, "launch")) {
    const { state, nodes } = launchOf(view, command);
    command.reserved = nodes.map(({ node }) => node.name);
    if (state === "failed") commands.fail(command, failed("the new nodes did not all come"));
    else if (state === "ready") enter(command, view.now);
    return;
  }
  const isDraining = command.nodes.some(({ name }) => commands.isDrained(name));
  if (command.nodes.length === 0) commands.complete(command, "the old nodes are gone");
  else if (!isDraining && view.now - command.stepAt > STALL_MS)
    commands.fail(command, failed("the old nodes were not drained in time"));
}

const handingOver = (commands: CommandList) => commands.all.filter((command) => isAt(command, "check", "drain"));

/** Makes a candidate of each old node whose successors are ready. */
export function nominateReplaced({ view, commands, gate, timers, candidates }: Round): void {
  for (const command of handingOver(commands)) {
    for (const name of namesOf(command).filter((each) => !commands.isDrained(each))) {
      const [managed, simNode] = [view.managedNodes.get(name), view.sandbox.node(name)];
      if (!managed || !simNode) continue;
      const blocker = stateBlocker(managed) ?? gate.protection(managed.node) ?? healthBlocker(view, name);
      if (blocker) timers.keep(name, blocker);
      else candidates.set(name, { reason: command.reason, managed, simNode, pods: workloadsOn(simNode), waitMs: 0 });
    }
  }
}

/**
 * Where the scheduler would put the old nodes' pods, which is how the new nodes were sized. Left to itself, the usage
 * tracker packs them first fit, and may find no room where there is just enough.
 */
export function plannedDestinations({
  view,
  commands,
  gate,
  timers,
  open,
  outgoing,
}: Round): [pod: string, node: string][] {
  const { sandbox } = view;
  const old = handingOver(commands)
    .flatMap(namesOf)
    .flatMap((name) => sandbox.node(name) ?? []);
  if (old.length === 0) return [];
  const avoided = new Set([...timers.all().flatMap(({ node }) => sandbox.node(node) ?? []), ...outgoing]);
  return sandbox.trial(() => {
    for (const simNode of old) closeNode(sandbox, simNode);
    for (const simNode of old) simulateDrain(sandbox, simNode, open, avoided, gate);
    return open.flatMap(({ node, added }) =>
      added.filter(({ nodeName }) => nodeName).map(({ key }): [string, string] => [key, node.name]),
    );
  });
}

/**
 * Gives up on old nodes that must stay: on all if the first look finds one, and later once no other is left.
 * Returns the names of the nodes that are let off.
 */
export function confirmReplacements({ view, commands, timers }: Round): Set<string> {
  const letOff = new Set<string>();
  for (const command of handingOver(commands)) {
    const stuck = namesOf(command).flatMap((name) => {
      const kept = timers.kept.get(name);
      const blocker =
        kept && !kept.temporary
          ? kept
          : commands.retryTimes.blocker(nodeKey(view.state.nodes.get(name)?.uid ?? ""), view.now);
      return blocker ? [`node ${name} must stay: ${blocker.message}`] : [];
    });
    const isFirstLook = isAt(command, "check");
    if (isFirstLook) enter(command, view.now);
    if (!stuck[0] || (!isFirstLook && stuck.length < command.nodes.length)) continue;
    commands.fail(command, failed(stuck[0]));
    for (const name of namesOf(command)) letOff.add(name);
  }
  return letOff;
}
