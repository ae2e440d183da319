import { type Group, isActive, type ManagedNode } from "../groups/group.ts";
import { isDisruptionTaint } from "../groups/template/temporary.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Command } from "../memory/commands.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump } from "../util/collections.ts";
import type { Blocker } from "./blocker.ts";
import { isActiveCommand, namesOf } from "./command.ts";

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

/** How many nodes may be disrupted at once, by us and by others together. */
export class DisruptionBudgets {
  private readonly view: ClusterView;
  /** The nodes that pods are leaving, and how many of them each group has. */
  private readonly draining = new Set<string>();
  private readonly byGroup = new Map<Group | undefined, number>();
  private readonly sizes = new Map<Group, number>();
  private empties = 0;
  private unready: number;

  constructor(view: ClusterView, commands: readonly Command[]) {
    this.view = view;
    this.unready = recentUnreadyRemovals(view).length;
    const ours = new Set(commands.filter(({ drain }) => drain).flatMap(namesOf));
    for (const command of commands) {
      if (!isActiveCommand(command) || !(command.drain || command.move?.begun)) continue;
      for (const { name } of command.nodes) this.count(name, command.drain?.empty ?? false);
    }
    for (const [name, managed] of view.managedNodes) {
      if (isActive(managed)) bump(this.sizes, managed.group);
      const simNode = view.sandbox.node(name);
      if (simNode && !ours.has(name) && isDrainedByOthers(managed, simNode, view.now)) this.count(name, false);
    }
  }

  blocker({ node, group, status }: Readonly<ManagedNode>, empty: boolean): Blocker | undefined {
    const { maxEmptyRemovals, maxUnreadyRemovals, maxDrains = Infinity } = this.view.settings.scaleDown;
    // A limit of zero does not pass by itself.
    const over = (limit: number, message: string): Blocker => ({ code: "drain-limit", message, temporary: limit > 0 });
    if (status === "unready" && this.unready >= maxUnreadyRemovals)
      return over(maxUnreadyRemovals, `unready nodes are removed at a rate of ${maxUnreadyRemovals} a minute`);
    if (empty)
      return this.empties < maxEmptyRemovals
        ? undefined
        : over(maxEmptyRemovals, `${this.empties} empty nodes are going already`);
    const itself = this.draining.has(node.name) ? 1 : 0;
    const most = Math.ceil(((this.sizes.get(group) ?? 0) * group.settings.maxDrainPercent) / 100);
    const inGroup = (this.byGroup.get(group) ?? 0) - itself;
    if (inGroup >= most)
      return over(most, `${inGroup} nodes of its group are being drained or are cordoned; the limit is ${most}`);
    const all = this.draining.size - itself;
    return all < maxDrains ? undefined : over(maxDrains, `${all} nodes are being drained; the limit is ${maxDrains}`);
  }

  take({ node, status }: Readonly<ManagedNode>, empty: boolean): void {
    if (status === "unready") this.unready++;
    this.count(node.name, empty);
  }

  private count(name: string, empty: boolean): void {
    if (this.draining.has(name)) return;
    if (empty) this.empties++;
    else {
      this.draining.add(name);
      bump(this.byGroup, this.view.managedNodes.get(name)?.group);
    }
  }
}
