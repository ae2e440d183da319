import type { Slot } from "../cluster/slot.ts";
import { dollars } from "../groups/price.ts";
import type { Timer } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import type { UnneededNode } from "../plan/types.ts";
import type { Steps } from "../steps.ts";
import { byPreference, type Candidate, screen, workloadsOn } from "./candidates.ts";
import { abortDrain, brakeOn, canAbort, hasBegun } from "./drains.ts";
import type { Stay } from "./eviction-rules.ts";
import type { Evictions } from "./evictions.ts";
import { Floors } from "./floors.ts";
import { removableAt } from "./pace.ts";
import { Timers } from "./timers.ts";
import { UsageTracker } from "./usage-tracker.ts";

/** Finds the nodes that could all go, and keeps their timers. */
export class UnneededNodes {
  readonly timers: Timers;
  /** Why each node stays, by name. */
  readonly kept = new Map<string, Stay>();
  /** The nodes that could all go, longest waiting first. */
  readonly found: { candidate: Candidate; timer: Timer; report: UnneededNode }[] = [];
  private readonly pass: Pass;
  private readonly evictions: Evictions;
  private unclaimed: number | undefined;

  constructor(pass: Pass, evictions: Evictions) {
    const { memory, state, now, settings } = pass;
    this.pass = pass;
    this.evictions = evictions;
    // After a long gap, nobody knows whether the nodes were needed meanwhile.
    const watched = now - memory.plannedAt <= Math.max(settings.scaleDown.timerGraceMs, 2 * settings.scanIntervalMs);
    this.timers = new Timers(memory.timers.filter(({ node, uid }) => watched && state.nodes.get(node)?.uid === uid));
  }

  /** `reserved` are nodes that a relocation or a replacement counts on. The claims stay in the sandbox until `unclaim`. */
  *find(destinations: readonly Slot[], reserved: ReadonlySet<string>): Steps {
    const { pass, timers } = this;
    const { sandbox, settings, meter } = pass;
    const candidates = yield* this.screenAll(reserved);
    if (candidates.length + pass.memory.drains.length === 0) return;
    const byName = new Map(candidates.map((candidate) => [candidate.member.node.name, candidate]));
    const waiting = timers.all().flatMap(({ node }) => byName.get(node) ?? []);
    const fresh = byPreference(
      pass,
      waiting,
      candidates.filter(({ member }) => !timers.get(member.node.name)),
    );
    const queue = [...waiting, ...fresh].sort((a, b) => +b.replaced - +a.replaced);

    // Room is taken from nodes that stay, and only then from candidates, the last in line first.
    const usable = new Set(destinations);
    const lastResort = queue.map(({ slot }) => slot).filter((slot) => usable.delete(slot));
    const tracker = new UsageTracker(
      sandbox,
      [...usable, ...lastResort.reverse()],
      settings.expendablePriorityCutoff,
      timers.all().flatMap(({ claims = [] }) => claims),
    );
    const floors = new Floors(pass);

    this.unclaimed = sandbox.mark();
    yield* this.reserveForDrains(tracker, floors);
    const deadline = meter.spent + settings.scaleDown.workBudget;
    const reserving: Candidate[] = [];
    const deferred = new Set<Candidate>();
    for (const candidate of queue) {
      const { member, slot, pods } = candidate;
      const { name } = member.node;
      if (meter.due(20 + 4 * pods.length)) yield;
      if (meter.spent > deadline && pods.length > 0) {
        this.kept.set(name, { code: "work-budget", message: "this pass ran out of work before it reached the node" });
        continue;
      }
      const { passing, ...budget } = this.evictions.budgets.refusal(pods) ?? { passing: undefined };
      const timer = timers.get(name);
      // A newcomer that must wait for a budget anyway lets the others go first.
      if (passing && !timer && deferred.size < deferred.add(candidate).size) {
        queue.push(candidate);
        continue;
      }
      const refused = "code" in budget ? budget : undefined;
      const needed = floors.refusal(member) ?? (passing ? undefined : refused) ?? tracker.reserve(slot);
      if (needed) {
        this.needed(name, needed);
        continue;
      }
      floors.take(member);
      reserving.push(candidate);
      if (refused) this.kept.set(name, refused);
      else this.evictions.budgets.spend(pods);
    }
    for (const candidate of reserving) this.record(candidate, tracker);
    tracker.close();
  }

  /** Takes the claims out of the sandbox, if they are still there. */
  unclaim(): void {
    if (this.unclaimed !== undefined) this.pass.sandbox.rollback(this.unclaimed);
    this.unclaimed = undefined;
  }

  private *screenAll(reserved: ReadonlySet<string>): Steps<Candidate[]> {
    const { pass } = this;
    const { sandbox, memory } = pass;
    const draining = new Map(memory.drains.map((drain) => [drain.node, drain]));
    const replaced = new Set(memory.swap && memory.swap.phase !== "buying" ? memory.swap.nodes : []);
    const candidates: Candidate[] = [];
    for (const { name } of pass.state.sortedNodes()) {
      const member = pass.members.get(name);
      const slot = sandbox.slot(name);
      if (pass.meter.due(15)) yield;
      if (draining.get(name)?.phase === "terminated") {
        this.timers.stop(name);
        this.kept.set(name, { code: "leaving", message: "its instance has been terminated" });
      }
      if (draining.has(name) || !slot) continue;
      const verdict = member && screen(pass, this.evictions, member, slot, replaced.has(name));
      if (verdict && "code" in verdict && verdict.code !== "unreadable-object") {
        this.needed(name, verdict);
        continue;
      }
      // A brake says nothing about whether the node is needed, so its timer runs on.
      const brake = brakeOn(pass, name);
      if (reserved.has(name)) this.needed(name, { code: "reserved", message: "pods are being moved to or from it" });
      else if (brake) this.kept.set(name, brake);
      else if (verdict && "code" in verdict) this.kept.set(name, verdict);
      else if (verdict) candidates.push(verdict);
    }
    return candidates;
  }

  /** Drains that are under way have first claim on room, budgets and minimums, and are called off if those are gone. */
  private *reserveForDrains(tracker: UsageTracker, floors: Floors): Steps {
    const { pass, evictions } = this;
    for (const drain of pass.memory.drains.filter(({ phase }) => phase !== "terminated")) {
      const [member, slot] = [pass.members.get(drain.node), pass.sandbox.slot(drain.node)];
      if (!member || !slot) continue;
      const pods = workloadsOn(slot);
      const early = hasBegun(drain) ? undefined : evictions.budgets.refusal(pods);
      const arrived: Stay = {
        code: "utilization",
        message: `pod ${pods[0]?.key} arrived after the node was found empty`,
        pod: pods[0]?.key,
      };
      const reason =
        canAbort(drain) &&
        (evictions.hold(drain.node, slot.load.pods) ??
          (drain.empty && pods.length > 0 ? arrived : undefined) ??
          (early && { code: early.code, message: early.message, pod: early.pod, budgets: early.budgets }) ??
          floors.refusal(member) ??
          tracker.reserve(slot));
      if (reason) {
        abortDrain(pass, drain, reason, drain.evictedAt !== undefined);
        this.kept.set(drain.node, reason);
      } else {
        floors.take(member);
        evictions.budgets.spend(pods);
      }
      if (pass.meter.due(20)) yield;
    }
  }

  private needed(name: string, reason: Stay): void {
    this.kept.set(name, reason);
    const member = this.timers.stop(name) && this.pass.members.get(name);
    if (member && reason.code !== "leaving") {
      this.pass.notify("nodeNeeded", { node: name, uid: member.node.uid, group: member.group.name, reason });
    }
  }

  private record(candidate: Candidate, tracker: UsageTracker): void {
    const { name: node, uid } = candidate.member.node;
    const { name: group, price } = candidate.member.group;
    if (!this.timers.get(node)) this.pass.notify("nodeUnneeded", { node, uid, group });
    const timer = this.timers.start(node, uid, this.pass.now);
    const moves = candidate.pods.flatMap((pod) => {
      const to = tracker.claims.get(pod)?.node.name;
      return to === undefined ? [] : [{ pod: pod.key, to }];
    });
    timer.claims = moves.map(({ pod, to }) => [pod, to]);
    if (this.kept.has(node)) return;
    const report = {
      node,
      group,
      since: timer.since,
      removableAt: removableAt(candidate, timer),
      dollarsPerHour: dollars(price),
      moves,
    };
    this.found.push({ candidate, timer, report });
  }
}
