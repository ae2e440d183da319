import { bump } from "../collections.ts";
import { type Group, isActive, type Member } from "../groups/group.ts";
import { hasOrderInDoubt } from "../groups/orders.ts";
import { formatDuration } from "../model/duration.ts";
import { heldBy, type Timer } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import { isDisruptionTaint } from "../template/passing.ts";
import type { Candidate } from "./candidates.ts";
import { nodeHoldKey } from "./drains.ts";
import type { Stay } from "./eviction-rules.ts";

/** A cordon older than this, with no pod terminating, is a way of life rather than a drain. */
const CORDON_MS = 3600_000;

export function cooldownOf({ now, settings: { scaleDown } }: Pass, { memory }: Group): number {
  const { grewAt = -Infinity, shrankAt = -Infinity } = memory;
  return Math.max(0, grewAt + scaleDown.delayAfterAddMs - now, shrankAt + scaleDown.delayAfterDeleteMs - now);
}

export const removableAt = ({ member: { status, group }, replaced }: Candidate, { since }: Timer): number =>
  since + (replaced ? 0 : status === "unready" ? group.settings.unreadyMs : group.settings.unneededMs);

/** Decides which unneeded nodes may start to go in this pass. */
export class Pace {
  private readonly pass: Pass;
  private readonly draining = new Map<Group | undefined, number>();
  private readonly sizes = new Map<Group, number>();
  /** Nodes that someone else is draining. */
  private readonly theirs = new Set<Member>();
  private all = 0;
  private empties = 0;

  constructor(pass: Pass) {
    const { memory, now, members, sandbox } = pass;
    this.pass = pass;
    memory.unreadyRemovedAt = memory.unreadyRemovedAt.filter((at) => now - at < 60_000);
    const ours = new Set(memory.drains.map(({ node }) => node));
    for (const { node, empty, phase } of memory.drains)
      if (phase !== "terminated") this.count(members.get(node)?.group, empty);
    for (const member of members.values()) {
      if (isActive(member)) bump(this.sizes, member.group);
      const slot = sandbox.slot(member.node.name);
      if (!slot || ours.has(slot.node.name) || member.status === "parked") continue;
      const { node, load } = slot;
      const terminating = load.others.some(({ deletionAt }) => deletionAt !== undefined && deletionAt > now);
      const cordoned = node.cordoned && (terminating || now - (node.cordonedAt ?? now) < CORDON_MS);
      const marked = cordoned || member.status === "leaving" || node.taints.some(isDisruptionTaint);
      if (!marked || (load.workloads === 0 && !terminating)) continue;
      this.theirs.add(member);
      this.count(member.group, false);
    }
  }

  refusal(candidate: Candidate, timer: Timer): Stay | undefined {
    const { now, settings, memory } = this.pass;
    const { member, pods, replaced } = candidate;
    const { group } = member;
    const wait = removableAt(candidate, timer) - now;
    if (wait > 0) return { code: "waiting", message: `it is unneeded, and can go in ${formatDuration(wait)}` };
    const hold = heldBy(memory, nodeHoldKey(member.node.uid), now);
    if (hold) {
      const message = `its last drain was called off, and is tried again in ${formatDuration(hold.until - now)}: ${hold.message}`;
      return { code: hold.vetoed ? "vetoed" : "drain-failed", message };
    }
    const cooldown = replaced ? 0 : cooldownOf(this.pass, group);
    if (cooldown > 0)
      return {
        code: "cooldown",
        message: `its group changed size lately, and rests for ${formatDuration(cooldown)} more`,
      };
    if (hasOrderInDoubt(group)) return { code: "cooldown", message: "an order of its group has not been answered" };

    const { maxEmptyRemovals, maxUnreadyRemovals, maxDrains = Infinity } = settings.scaleDown;
    const limit = (message: string): Stay => ({ code: "drain-limit", message });
    if (member.status === "unready" && memory.unreadyRemovedAt.length >= maxUnreadyRemovals) {
      return limit(`unready nodes are removed at a rate of ${maxUnreadyRemovals} a minute`);
    }
    if (pods.length === 0)
      return this.empties < maxEmptyRemovals ? undefined : limit(`${this.empties} empty nodes are going already`);
    const itself = this.theirs.has(member) ? 1 : 0;
    const most = Math.ceil(((this.sizes.get(group) ?? 0) * group.settings.maxDrainPercent) / 100);
    const draining = (this.draining.get(group) ?? 0) - itself;
    if (draining >= most)
      return limit(`${draining} nodes of its group are being drained or are cordoned; the limit is ${most}`);
    return this.all - itself < maxDrains
      ? undefined
      : limit(`${this.all - itself} nodes are being drained; the limit is ${maxDrains}`);
  }

  take({ member, pods }: Candidate): void {
    if (member.status === "unready") this.pass.memory.unreadyRemovedAt.push(this.pass.now);
    if (!this.theirs.has(member)) this.count(member.group, pods.length === 0);
  }

  private count(group: Group | undefined, empty: boolean): void {
    if (empty) this.empties++;
    else {
      this.all++;
      bump(this.draining, group);
    }
  }
}
