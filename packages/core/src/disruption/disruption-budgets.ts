import { isRenewal } from "../api/disruption-options.ts";
import { type Group, isActive, type ManagedNode } from "../groups/group.ts";
import { isDisruptionTaint } from "../groups/template/temporary.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Command, CommandReason } from "../memory/commands.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, groupBy } from "../util/collections.ts";
import type { Blocker } from "./blocker.ts";
import { isActiveCommand, isLaunching, namesOf } from "./command.ts";
import { NodeBudgets } from "./node-budgets.ts";

/** A cordon older than this, with no pod terminating, is a way of life rather than a drain. */
const CORDON_MS = 3600_000;
const MINUTE = 60_000;

function isDrainedByOthers({ status }: Readonly<ManagedNode>, { node, load }: SimulatedNode, now: number): boolean {
  if (status === "parked") return false;
  const terminating = load.others.some(({ deletionAt }) => deletionAt !== undefined && deletionAt > now);
  const cordoned = node.cordoned && (terminating || now - (node.cordonedAt ?? now) < CORDON_MS);
  return (
    (cordoned || status === "leaving" || node.taints.some(isDisruptionTaint)) && (load.workloads > 0 || terminating)
  );
}

/** When the unready nodes that still count toward their rate were taken. */
export const recentUnreadyRemovals = ({ memory, now }: ClusterView): number[] =>
  memory.unreadyRemovedAt.filter((at) => now - at < MINUTE);

/** What a percentage is taken of: each group's nodes, without those bought to succeed others. */
function sizesOf({ managedNodes }: ClusterView, commands: readonly Command[]): Map<Group, number> {
  const sizes = new Map<Group, number>();
  for (const managed of managedNodes.values()) if (isActive(managed)) bump(sizes, managed.group);
  const succeeded = commands.filter((command) => command.renewal?.strategy === "new-node" && isActiveCommand(command));
  for (const [group, own] of groupBy(succeeded.flatMap(namesOf), (name) => managedNodes.get(name)?.group))
    if (group) sizes.set(group, Math.max(own.length, group.size - own.length));
  return sizes;
}

/** How many nodes may be disrupted at once, by us and by others together. */
export class DisruptionBudgets {
  readonly nodeBudgets: NodeBudgets;
  private readonly view: ClusterView;
  /** The nodes that pods are leaving, and how many of them each group has. */
  private readonly draining = new Set<string>();
  private readonly byGroup = new Map<Group, number>();
  private readonly sizes: Map<Group, number>;
  private empties = 0;
  private unready: number;

  /** With `countsLaunches`, a node counts from when its successor is asked for, and not only from its drain. */
  constructor(view: ClusterView, commands: readonly Command[], countsLaunches: boolean) {
    this.view = view;
    this.sizes = sizesOf(view, commands);
    this.nodeBudgets = new NodeBudgets(view, this.sizes);
    this.unready = recentUnreadyRemovals(view).length;
    const ours = new Set(commands.filter(({ drain }) => drain).flatMap(namesOf));
    for (const command of commands) {
      const counts = command.drain || command.move?.begun || (countsLaunches && isLaunching(command));
      if (!counts || !isActiveCommand(command)) continue;
      for (const managed of command.nodes.flatMap(({ name }) => view.managedNodes.get(name) ?? []))
        this.count(managed, command.drain?.empty ?? false, command.reason);
    }
    for (const [name, managed] of view.managedNodes) {
      const simNode = view.sandbox.node(name);
      if (simNode && !ours.has(name) && isDrainedByOthers(managed, simNode, view.now))
        this.count(managed, false, undefined);
    }
  }

  blocker(managed: Readonly<ManagedNode>, empty: boolean, reason: CommandReason): Blocker | undefined {
    return this.nodeBudgets.blocker(managed, reason) ?? this.drainLimit(managed, empty && !isRenewal(reason));
  }

  /** Why an unready node may not go in this minute. */
  rateBlocker({ status }: Readonly<ManagedNode>): Blocker | undefined {
    const { maxUnreadyRemovals } = this.view.settings.scaleDown;
    return status === "unready" && this.unready >= maxUnreadyRemovals
      ? over(maxUnreadyRemovals, `unready nodes are removed at a rate of ${maxUnreadyRemovals} a minute`)
      : undefined;
  }

  take(managed: Readonly<ManagedNode>, empty: boolean, reason: CommandReason): void {
    if (managed.status === "unready") this.unready++;
    this.count(managed, empty, reason);
  }

  /** An empty node that is replaced takes its turn like any other. */
  count(managed: Readonly<ManagedNode>, empty: boolean, reason: CommandReason | undefined): void {
    this.nodeBudgets.take(managed, reason);
    if (this.draining.has(managed.node.name)) return;
    if (empty && !isRenewal(reason)) this.empties++;
    else {
      this.draining.add(managed.node.name);
      bump(this.byGroup, managed.group);
    }
  }

  private drainLimit({ node, group }: Readonly<ManagedNode>, empty: boolean): Blocker | undefined {
    const { maxEmptyRemovals, maxDrains = Infinity } = this.view.settings.scaleDown;
    if (empty)
      return this.empties < maxEmptyRemovals
        ? undefined
        : over(maxEmptyRemovals, `${this.empties} empty nodes are going already`);
    const itself = this.draining.has(node.name) ? 1 : 0;
    const most = Math.ceil(((this.sizes.get(group) ?? 0) * group.settings.maxDrainPercent) / 100);
    const inGroup = (this.byGroup.get(group) ?? 0) - itself;
    if (inGroup >= most)
      return over(
        most,
        `${inGroup} nodes of its group are being drained, renewed or cordoned; maxDrainPercent allows ${most}`,
      );
    const all = this.draining.size - itself;
    return all < maxDrains ? undefined : over(maxDrains, `${all} nodes are being drained; the limit is ${maxDrains}`);
  }
}

/** A limit of zero does not pass by itself. */
const over = (limit: number, message: string): Blocker => ({ code: "drain-limit", message, temporary: limit > 0 });
