import type { UnneededNode } from "../api/plan.ts";
import { dollars } from "../groups/price.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Timer } from "../memory/stored.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import type { Steps } from "../util/steps.ts";
import { byPreference, type Candidate, screen, workloadsOn } from "./candidates.ts";
import { removableAt } from "./disruption-budgets.ts";
import { abortDrain, brakeOn, canAbort, hasBegun } from "./drains.ts";
import type { Blocker } from "./eviction-rules.ts";
import type { Evictions } from "./evictions.ts";
import { MinimumLimits } from "./minimum-limits.ts";
import { Timers } from "./timers.ts";
import { UsageTracker } from "./usage-tracker.ts";

/** Finds the nodes that could all go, and keeps their timers. */
export class UnneededNodes {
  readonly timers: Timers;
  /** Why each node stays, by name. */
  readonly kept = new Map<string, Blocker>();
  /** The nodes that could all go, longest waiting first. */
  readonly found: { candidate: Candidate; timer: Timer; report: UnneededNode }[] = [];
  private readonly view: ClusterView;
  private readonly evictions: Evictions;
  private unclaimed: number | undefined;

  constructor(view: ClusterView, evictions: Evictions) {
    const { memory, state, now, settings } = view;
    this.view = view;
    this.evictions = evictions;
    // After a long gap, nobody knows whether the nodes were needed meanwhile.
    const watched = now - memory.plannedAt <= Math.max(settings.scaleDown.timerGraceMs, 2 * settings.scanIntervalMs);
    this.timers = new Timers(memory.timers.filter(({ node, uid }) => watched && state.nodes.get(node)?.uid === uid));
  }

  /** `reserved` are nodes that a relocation or a replacement counts on. The claims stay in the sandbox until `unclaim`. */
  *find(destinations: readonly SimulatedNode[], reserved: ReadonlySet<string>): Steps {
    const { view, timers } = this;
    const { sandbox, settings, meter } = view;
    const candidates = yield* this.screenAll(reserved);
    if (candidates.length + view.memory.drains.length === 0) return;
    const byName = new Map(candidates.map((candidate) => [candidate.managed.node.name, candidate]));
    const waiting = timers.all().flatMap(({ node }) => byName.get(node) ?? []);
    const fresh = byPreference(
      view,
      waiting,
      candidates.filter(({ managed }) => !timers.get(managed.node.name)),
    );
    const queue = [...waiting, ...fresh].sort((a, b) => +b.replaced - +a.replaced);

    // Room is taken from nodes that stay, and only then from candidates, the last in line first.
    const usable = new Set(destinations);
    const lastResort = queue.map(({ simNode }) => simNode).filter((simNode) => usable.delete(simNode));
    const tracker = new UsageTracker(
      sandbox,
      [...usable, ...lastResort.reverse()],
      settings.expendablePriorityCutoff,
      timers.all().flatMap(({ claims = [] }) => claims),
    );
    const floors = new MinimumLimits(view);

    this.unclaimed = sandbox.checkpoint();
    yield* this.reserveForDrains(tracker, floors);
    const deadline = meter.spent + settings.scaleDown.workBudget;
    const reserving: Candidate[] = [];
    const deferred = new Set<Candidate>();
    for (const candidate of queue) {
      const { managed, simNode, pods } = candidate;
      const { name } = managed.node;
      if (meter.due(20 + 4 * pods.length)) yield;
      if (meter.spent > deadline && pods.length > 0) {
        this.kept.set(name, { code: "work-budget", message: "this pass ran out of work before it reached the node" });
        continue;
      }
      const { temporary, ...budget } = this.evictions.budgets.refusal(pods) ?? { temporary: undefined };
      const timer = timers.get(name);
      // A newcomer that must wait for a budget anyway lets the others go first.
      if (temporary && !timer && deferred.size < deferred.add(candidate).size) {
        queue.push(candidate);
        continue;
      }
      const refused = "code" in budget ? budget : undefined;
      const needed = floors.refusal(managed) ?? (temporary ? undefined : refused) ?? tracker.reserve(simNode);
      if (needed) {
        this.needed(name, needed);
        continue;
      }
      floors.take(managed);
      reserving.push(candidate);
      if (refused) this.kept.set(name, refused);
      else this.evictions.budgets.spend(pods);
    }
    for (const candidate of reserving) this.record(candidate, tracker);
    tracker.close();
  }

  /** Takes the claims out of the sandbox, if they are still there. */
  unclaim(): void {
    if (this.unclaimed !== undefined) this.view.sandbox.rollback(this.unclaimed);
    this.unclaimed = undefined;
  }

  private *screenAll(reserved: ReadonlySet<string>): Steps<Candidate[]> {
    const { view } = this;
    const { sandbox, memory } = view;
    const draining = new Map(memory.drains.map((drain) => [drain.node, drain]));
    const replaced = new Set(memory.swap && memory.swap.phase !== "buying" ? memory.swap.nodes : []);
    const candidates: Candidate[] = [];
    for (const { name } of view.state.sortedNodes()) {
      const managed = view.managedNodes.get(name);
      const simNode = sandbox.node(name);
      if (view.meter.due(15)) yield;
      if (draining.get(name)?.phase === "terminated") {
        this.timers.stop(name);
        this.kept.set(name, { code: "leaving", message: "its instance has been terminated" });
      }
      if (draining.has(name) || !simNode) continue;
      const verdict = managed && screen(view, this.evictions, managed, simNode, replaced.has(name));
      if (verdict && "code" in verdict && verdict.code !== "unreadable-object") {
        this.needed(name, verdict);
        continue;
      }
      // A brake says nothing about whether the node is needed, so its timer runs on.
      const brake = brakeOn(view, name);
      if (reserved.has(name)) this.needed(name, { code: "reserved", message: "pods are being moved to or from it" });
      else if (brake) this.kept.set(name, brake);
      else if (verdict && "code" in verdict) this.kept.set(name, verdict);
      else if (verdict) candidates.push(verdict);
    }
    return candidates;
  }

  /** Drains that are under way have first claim on room, budgets and minimums, and are called off if those are gone. */
  private *reserveForDrains(tracker: UsageTracker, floors: MinimumLimits): Steps {
    const { view, evictions } = this;
    for (const drain of view.memory.drains.filter(({ phase }) => phase !== "terminated")) {
      const [managed, simNode] = [view.managedNodes.get(drain.node), view.sandbox.node(drain.node)];
      if (!managed || !simNode) continue;
      const pods = workloadsOn(simNode);
      const early = hasBegun(drain) ? undefined : evictions.budgets.refusal(pods);
      const arrived: Blocker = {
        code: "utilization",
        message: `pod ${pods[0]?.key} arrived after the node was found empty`,
        pod: pods[0]?.key,
      };
      const reason =
        canAbort(drain) &&
        (evictions.hold(drain.node, simNode.load.pods) ??
          (drain.empty && pods.length > 0 ? arrived : undefined) ??
          (early && { code: early.code, message: early.message, pod: early.pod, budgets: early.budgets }) ??
          floors.refusal(managed) ??
          tracker.reserve(simNode));
      if (reason) {
        abortDrain(view, drain, reason, drain.evictedAt !== undefined);
        this.kept.set(drain.node, reason);
      } else {
        floors.take(managed);
        evictions.budgets.spend(pods);
      }
      if (view.meter.due(20)) yield;
    }
  }

  private needed(name: string, reason: Blocker): void {
    this.kept.set(name, reason);
    const managed = this.timers.stop(name) && this.view.managedNodes.get(name);
    if (managed && reason.code !== "leaving") {
      this.view.emit("nodeNeeded", { node: name, uid: managed.node.uid, group: managed.group.name, reason });
    }
  }

  private record(candidate: Candidate, tracker: UsageTracker): void {
    const { name: node, uid } = candidate.managed.node;
    const { name: group, price } = candidate.managed.group;
    if (!this.timers.get(node)) this.view.emit("nodeUnneeded", { node, uid, group });
    const timer = this.timers.start(node, uid, this.view.now);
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
