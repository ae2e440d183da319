import { type Group, isActive, type ManagedNode } from "../groups/group.ts";
import { hasOrderInDoubt } from "../groups/orders.ts";
import { isDisruptionTaint } from "../groups/template/temporary.ts";
import type { ClusterView } from "../groups/view.ts";
import { heldBy, type Timer } from "../memory/stored.ts";
import { bump } from "../util/collections.ts";
import { formatDuration } from "../util/duration.ts";
import type { Candidate } from "./candidates.ts";
import { nodeHoldKey } from "./drains.ts";
import type { Blocker } from "./eviction-rules.ts";

/** A cordon older than this, with no pod terminating, is a way of life rather than a drain. */
const CORDON_MS = 3600_000;

export function cooldownOf({ now, settings: { scaleDown } }: ClusterView, { memory }: Group): number {
  const { grewAt = -Infinity, shrankAt = -Infinity } = memory;
  return Math.max(0, grewAt + scaleDown.delayAfterAddMs - now, shrankAt + scaleDown.delayAfterDeleteMs - now);
}

export const removableAt = ({ managed: { status, group }, replaced }: Candidate, { since }: Timer): number =>
  since + (replaced ? 0 : status === "unready" ? group.settings.unreadyMs : group.settings.unneededMs);

/** Decides which unneeded nodes may start to go in this pass. */
export class DisruptionBudgets {
  private readonly view: ClusterView;
  private readonly draining = new Map<Group | undefined, number>();
  private readonly sizes = new Map<Group, number>();
  /** Nodes that someone else is draining. */
  private readonly theirs = new Set<ManagedNode>();
  private all = 0;
  private empties = 0;

  constructor(view: ClusterView) {
    const { memory, now, managedNodes, sandbox } = view;
    this.view = view;
    memory.unreadyRemovedAt = memory.unreadyRemovedAt.filter((at) => now - at < 60_000);
    const ours = new Set(memory.drains.map(({ node }) => node));
    for (const { node, empty, phase } of memory.drains)
      if (phase !== "terminated") this.count(managedNodes.get(node)?.group, empty);
    for (const managed of managedNodes.values()) {
      if (isActive(managed)) bump(this.sizes, managed.group);
      const simNode = sandbox.node(managed.node.name);
      if (!simNode || ours.has(simNode.node.name) || managed.status === "parked") continue;
      const { node, load } = simNode;
      const terminating = load.others.some(({ deletionAt }) => deletionAt !== undefined && deletionAt > now);
      const cordoned = node.cordoned && (terminating || now - (node.cordonedAt ?? now) < CORDON_MS);
      const marked = cordoned || managed.status === "leaving" || node.taints.some(isDisruptionTaint);
      if (!marked || (load.workloads === 0 && !terminating)) continue;
      this.theirs.add(managed);
      this.count(managed.group, false);
    }
  }

  refusal(candidate: Candidate, timer: Timer): Blocker | undefined {
    const { now, settings, memory } = this.view;
    const { managed, pods, replaced } = candidate;
    const { group } = managed;
    const wait = removableAt(candidate, timer) - now;
    if (wait > 0) return { code: "waiting", message: `it is unneeded, and can go in ${formatDuration(wait)}` };
    const hold = heldBy(memory, nodeHoldKey(managed.node.uid), now);
    if (hold) {
      const message = `its last drain was called off, and is tried again in ${formatDuration(hold.until - now)}: ${hold.message}`;
      return { code: hold.vetoed ? "vetoed" : "drain-failed", message };
    }
    const cooldown = replaced ? 0 : cooldownOf(this.view, group);
    if (cooldown > 0)
      return {
        code: "cooldown",
        message: `its group changed size lately, and rests for ${formatDuration(cooldown)} more`,
      };
    if (hasOrderInDoubt(group)) return { code: "cooldown", message: "an order of its group has not been answered" };

    const { maxEmptyRemovals, maxUnreadyRemovals, maxDrains = Infinity } = settings.scaleDown;
    const limit = (message: string): Blocker => ({ code: "drain-limit", message });
    if (managed.status === "unready" && memory.unreadyRemovedAt.length >= maxUnreadyRemovals) {
      return limit(`unready nodes are removed at a rate of ${maxUnreadyRemovals} a minute`);
    }
    if (pods.length === 0)
      return this.empties < maxEmptyRemovals ? undefined : limit(`${this.empties} empty nodes are going already`);
    const itself = this.theirs.has(managed) ? 1 : 0;
    const most = Math.ceil(((this.sizes.get(group) ?? 0) * group.settings.maxDrainPercent) / 100);
    const draining = (this.draining.get(group) ?? 0) - itself;
    if (draining >= most)
      return limit(`${draining} nodes of its group are being drained or are cordoned; the limit is ${most}`);
    return this.all - itself < maxDrains
      ? undefined
      : limit(`${this.all - itself} nodes are being drained; the limit is ${maxDrains}`);
  }

  take({ managed, pods }: Candidate): void {
    if (managed.status === "unready") this.view.memory.unreadyRemovedAt.push(this.view.now);
    if (!this.theirs.has(managed)) this.count(managed.group, pods.length === 0);
  }

  private count(group: Group | undefined, empty: boolean): void {
    if (empty) this.empties++;
    else {
      this.all++;
      bump(this.draining, group);
    }
  }
}
