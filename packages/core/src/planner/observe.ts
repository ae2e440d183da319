import type { NamedEvent } from "../api/events.ts";
import type { Warning } from "../api/plan.ts";
import type { NodeGroup } from "../api/provider.ts";
import { wantedGangs } from "../cluster/gangs.ts";
import { wantedHeadroom } from "../cluster/headroom.ts";
import type { LiveSnapshot } from "../cluster/snapshot.ts";
import { mayChange, unmarked } from "../disruption/marks.ts";
import { standIn } from "../groups/booting.ts";
import { noticesOf } from "../groups/notices.ts";
import { observeGroups } from "../groups/observe-groups.ts";
import { noteRejectedShapes } from "../groups/rejected-shapes.ts";
import type { ClusterView, Observation } from "../groups/view.ts";
import { copyMemory, type PlannerMemory } from "../memory/memory.ts";
import { disbelieveFuture } from "../memory/times.ts";
import type { Settings } from "../model/settings.ts";
import { Sandbox } from "../scheduler/sandbox.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import type { Immutable } from "../util/immutable.ts";
import type { Meter, Steps } from "../util/steps.ts";

/** A plan's inputs, checked. The snapshot has caught up. */
export interface Situation {
  readonly snapshot: LiveSnapshot;
  readonly groups: readonly NodeGroup[];
  readonly settings: Settings;
  readonly memory: Immutable<PlannerMemory>;
  readonly now: number;
  readonly seed: number;
  readonly stalenessMs: number;
  readonly explain: boolean;
  readonly asksHook: boolean;
}

/** The least time by which scheduled headroom is bought ahead of its window. */
const LEAST_LEAD_MS = 10 * 60_000;

/** Twice the slowest boot, which leaves time to fall back once. */
const leadTimeOf = ({ groups }: PlannerMemory) =>
  Math.max(LEAST_LEAD_MS, ...groups.map(({ bootMs = 0 }) => 2 * bootMs));

/** Accounts for the groups, and fills the sandbox with the nodes as they will be. */
export function* observe(situation: Situation, meter: Meter): Steps<ClusterView> {
  const { snapshot, settings, now, seed, asksHook } = situation;
  const { state, memo } = snapshot;
  memo.beginPass();
  const memory = copyMemory(situation.memory);
  disbelieveFuture(memory, now);
  const stale = situation.stalenessMs > settings.maxStalenessMs;
  const warnings = [...state.unreadable.values()].map(
    ({ message, kind, key }): Warning => ({ code: "malformed-object", message, ...(kind === "Node" && { node: key }) }),
  );
  if (stale) warnings.push({ code: "stale-view", message: "the view of the cluster is too old to act on" });
  const events: NamedEvent[] = [];
  const headroom = wantedHeadroom(snapshot, settings, now, leadTimeOf(memory));
  const gangs = wantedGangs(snapshot, settings);
  const virtual = [...headroom, ...gangs].flatMap(({ sets }) => sets.map(({ pod }) => pod));
  const sandbox = new Sandbox(snapshot, meter, virtual);
  const facts = { now, seed, settings, stale, asksHook, state, sandbox, meter, memo, memory, warnings };
  const observation: Observation = { ...facts, emit: (...event) => void events.push(event) };
  const observed = yield* observeGroups(observation, situation.groups);
  const { managedNodes } = observed;
  yield;

  // Our own taints come and go with the plan, so they must never be a reason to buy.
  yield* sandbox.populate((node) => {
    const managed = managedNodes.get(node.name);
    if (managed?.status === "booting") return standIn(observation, managed);
    return mayChange(node, managed !== undefined) && managed?.status !== "leaving" ? unmarked(node) : node;
  });
  noteRejectedShapes(observation, observed.groups);
  const blind = state.blindSpots();
  const notices = noticesOf(observation, managedNodes);
  const isReady = ({ node }: SimulatedNode) =>
    (managedNodes.get(node.name)?.status ?? "ready") === "ready" &&
    node.ready &&
    !node.deleting &&
    !notices.has(node.name) &&
    !blind.has(node.name);
  return { ...facts, ...observed, notices, events, headroom, gangs, ready: sandbox.nodes.filter(isReady) };
}
