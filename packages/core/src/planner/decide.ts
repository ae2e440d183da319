import type { NamedEvent } from "../api/events.ts";
import type { Plan } from "../api/plan.ts";
import type { InstanceRemoval, NodeGroup } from "../api/provider.ts";
import type { LiveSnapshot } from "../cluster/snapshot.ts";
import { reviewDrains } from "../disruption/drains.ts";
import { blindSpots, Evictions } from "../disruption/evictions.ts";
import { mayChange, unmarked } from "../disruption/marks.ts";
import { confirmSwap, followSwap, startSwap } from "../disruption/methods/consolidation/consolidation.ts";
import { followMove } from "../disruption/methods/relocation/move.ts";
import { relocate } from "../disruption/methods/relocation/relocate.ts";
import { startDrains } from "../disruption/start-drains.ts";
import { UnneededNodes } from "../disruption/unneeded.ts";
import { closeNode } from "../disruption/usage-tracker.ts";
import { standIn } from "../groups/booting.ts";
import type { Group } from "../groups/group.ts";
import { observeGroups } from "../groups/observe-groups.ts";
import { WATCH_MS } from "../groups/rejected-shapes.ts";
import { cleanUp } from "../groups/unregistered.ts";
import type { ClusterView, Observation } from "../groups/view.ts";
import { forgetOldHolds, type PlannerMemory } from "../memory/stored.ts";
import { disbelieveFuture } from "../memory/times.ts";
import type { Pod } from "../model/pod.ts";
import type { Settings } from "../model/settings.ts";
import { writeOrders } from "../scale-up/orders.ts";
import { Placements } from "../scale-up/placements.ts";
import { servePending } from "../scale-up/provision.ts";
import { growToMinimum } from "../scale-up/unprompted.ts";
import { fitCheckerOf } from "../scheduler/fit-checker.ts";
import { Sandbox } from "../scheduler/sandbox.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { compareText } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import type { Meter, Steps } from "../util/steps.ts";
import { reportPending } from "./pending.ts";
import { statusOf } from "./status.ts";

/** A plan's inputs, checked. The snapshot has caught up, and the memory is the planner's to change. */
export interface Situation {
  readonly snapshot: LiveSnapshot;
  readonly groups: readonly NodeGroup[];
  readonly settings: Settings;
  readonly memory: PlannerMemory;
  readonly now: number;
  readonly seed: number;
  readonly stalenessMs: number;
  readonly explain: boolean;
}

/** The plan, with what the executor needs beside the memory to carry it out. */
export interface Decision {
  readonly plan: Plan;
  readonly memory: PlannerMemory;
  readonly events: NamedEvent[];
  readonly groups: readonly Group[];
  readonly managedNodes: ClusterView["managedNodes"];
  readonly cleanUps: readonly InstanceRemoval[];
  /** The pods of each new order, by its key. */
  readonly orderedFor: ReadonlyMap<string, readonly Pod[]>;
}

export function openObservation(
  { snapshot, settings, memory, now, seed, stalenessMs }: Situation,
  meter: Meter,
  events: NamedEvent[],
): Observation {
  disbelieveFuture(memory, now);
  const stale = stalenessMs > settings.maxStalenessMs;
  const warnings = [...snapshot.state.unreadable.values()].map(({ message }) => ({
    code: "malformed-object" as const,
    message,
  }));
  const outdated = { code: "stale-view", message: "the view of the cluster is too old to act on" } as const;
  return {
    now,
    seed,
    settings,
    memory,
    stale,
    state: snapshot.state,
    sandbox: new Sandbox(snapshot, meter),
    meter,
    warnings: stale ? [outdated, ...warnings] : warnings,
    emit: (...event) => void events.push(event),
  };
}

/** Fills the sandbox with the nodes as they will be, and returns those that can take pods now. */
function* setStage(view: ClusterView): Steps<SimulatedNode[]> {
  const { sandbox, managedNodes, memory } = view;
  reviewDrains(view);
  // Our own taints come and go with the plan, so they must never be a reason to buy.
  yield* sandbox.populate((node) => {
    const managed = managedNodes.get(node.name);
    if (managed?.status === "booting") return standIn(view, managed);
    return mayChange(node, managed !== undefined) && managed?.status !== "leaving" ? unmarked(node) : node;
  });
  const closed = blindSpots(view.state);
  for (const { node } of memory.drains) {
    const simNode = sandbox.node(node);
    if (simNode) closeNode(sandbox, simNode);
    closed.add(node);
  }
  return sandbox.nodes.filter(
    ({ node }) =>
      (managedNodes.get(node.name)?.status ?? "ready") === "ready" &&
      node.ready &&
      !node.deleting &&
      !closed.has(node.name),
  );
}

/** Drops what the next pass has no use for. */
function tidy({ memory, now, groups }: ClusterView): void {
  const watched = ({ settledAt }: { settledAt?: number }) => settledAt === undefined || now - settledAt < WATCH_MS;
  const awaited = memory.swap?.phase === "buying" ? memory.swap.orderedAt : undefined;
  memory.orders = memory.orders.filter(
    ({ nodes, createdAt }) => nodes.some(watched) || (createdAt === awaited && nodes.length > 0),
  );
  const ordering = new Set(
    memory.orders.filter(({ nodes }) => nodes.some((node) => !node.listed)).map(({ group }) => group),
  );
  for (const { name, source, memory: group } of groups) {
    group.known = ordering.has(name) ? [...new Set([...group.known, ...source.instances.map(({ id }) => id)])] : [];
  }
  forgetOldHolds(memory, now);
  memory.plannedAt = now;
}

function keptNodes({ state, managedNodes }: ClusterView, reasons: UnneededNodes["kept"]): Plan["kept"] {
  const kept: Plan["kept"] = [];
  for (const { name } of state.sortedNodes()) {
    const reason = reasons.get(name);
    if (reason) kept.push({ node: name, group: managedNodes.get(name)?.group.name, reason });
  }
  return kept;
}

/** One plan: account for the groups, serve pending pods, then see which nodes can go. */
export function* decide(situation: Situation, meter: Meter): Steps<Decision> {
  const events: NamedEvent[] = [];
  const view = yield* observeGroups(openObservation(situation, meter, events), situation.groups);
  const { memory, groups, managedNodes, sandbox } = view;
  yield;
  const ready = yield* setStage(view);
  followMove(view, ready);
  followSwap(view);
  yield;
  const status = statusOf(view);

  const placements = new Placements(view, ready);
  const evictions = new Evictions(view);
  const served = yield* servePending(placements);
  const { relocations, reserved, notes } = yield* relocate(
    placements,
    evictions,
    served.podGroups,
    served.verdicts,
    ready,
  );
  const pending = yield* reportPending(
    placements,
    served,
    notes,
    situation.explain ? fitCheckerOf(situation.snapshot) : undefined,
  );
  growToMinimum(placements);
  yield* startSwap(placements, evictions, ready);
  yield;
  const { scaleUp, orderedFor } = writeOrders(placements);
  placements.room.close();

  const { swap } = memory;
  for (const name of swap ? [...swap.held, ...(swap.phase === "buying" ? swap.nodes : [])] : []) reserved.add(name);
  const unneeded = new UnneededNodes(view, evictions);
  yield* unneeded.find(ready, reserved);
  if (confirmSwap(view, unneeded.kept)) {
    for (const { candidate } of unneeded.found.splice(0)) {
      unneeded.kept.set(candidate.managed.node.name, { code: "reserved", message: "a swap has just been called off" });
    }
  }
  yield* startDrains(view, unneeded, ready);
  memory.timers = unneeded.timers.all();
  yield;
  const cleanUps = cleanUp(view);
  tidy(view);

  for (const [extension, error] of sandbox.faults) {
    view.warnings.push({ code: "extension-failed", message: `the ${extension} threw: ${messageOf(error)}` });
  }
  const plan: Plan = {
    scaleUp,
    unneeded: unneeded.found.map(({ report }) => report),
    removals: memory.drains
      .filter(({ phase }) => phase !== "terminated")
      .map(({ node, group, purpose }) => ({ node, group, purpose })),
    relocations,
    ...(memory.swap && { replacement: { nodes: memory.swap.nodes, savingPerHour: memory.swap.savingPerHour } }),
    pending,
    kept: keptNodes(view, unneeded.kept),
    unregistered: cleanUps.flatMap(({ group, instances }) => instances.map(({ id }) => ({ group, instance: id }))),
    cancellations: groups
      .filter(({ cancel }) => cancel > 0)
      .map(({ name, cancel }) => ({ group: name, count: cancel })),
    status,
    warnings: view.warnings.sort((a, b) => compareText(a.message, b.message)),
    memory,
  };
  return { plan, memory, events, groups, managedNodes, cleanUps, orderedFor };
}
