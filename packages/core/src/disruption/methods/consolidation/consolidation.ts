// Swaps nodes for a cheaper set: buys the new ones, then hands the old ones to scale-down, which checks them again.

import { isActive, type ManagedNode } from "../../../groups/group.ts";
import { dollars } from "../../../groups/price.ts";
import type { ClusterView } from "../../../groups/view.ts";
import { heldBy, type PlannerMemory, type Timer } from "../../../memory/stored.ts";
import type { Placements } from "../../../scale-up/placements.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { digest, sum } from "../../../util/collections.ts";
import type { Steps } from "../../../util/steps.ts";
import { nodeHoldKey } from "../../drains.ts";
import type { Blocker } from "../../eviction-rules.ts";
import type { Evictions } from "../../evictions.ts";
import { simulateDrain } from "../../simulate-drain.ts";
import { closeNode } from "../../usage-tracker.ts";
import { findSwap, isWorthwhile } from "./search.ts";

type Swap = NonNullable<PlannerMemory["swap"]>;

/** The wait between searches, and between a swap's end and the next search. */
const SEARCH_MS = 60_000;
/** How many swaps may fail to lower the cost before the same workload is left as it is. */
const MOST_MISSES = 3;
/** The wait after a swap that did not lower the cost, once the workload has changed. It doubles. */
const MISS_MS = 10 * 60_000;
/** How long a search waits for plain scale-down, which in a busy cluster always has a timer running. */
const TIMERS_MS = 30 * 60_000;
/** How long the new nodes are paid for while none of the old ones goes or is being drained. */
const STALL_MS = 15 * 60_000;
/** Reasons that only mean "not yet". */
const WAITING = new Set(["work-budget", "disruption-budget"]);

function endSwap(view: ClusterView, swap: Swap, outcome: "done" | "given-up", message: string): void {
  const { memory, now } = view;
  memory.swap = undefined;
  memory.swapSearch = { at: now, round: memory.swapSearch?.round ?? 0 };
  view.emit("replacementFinished", { nodes: swap.all, outcome, message });
}

/**
 * Points the old nodes' claims to where the scheduler would put their pods, which is how the new nodes were sized.
 * Left to itself, scale-down packs them first fit, and may find no room where there is just enough.
 */
function claimRoom(view: ClusterView, old: readonly ManagedNode[], startTimers: boolean): void {
  const { sandbox, memory, managedNodes, settings, now } = view;
  const simNodes = old.flatMap(({ node }) => sandbox.node(node.name) ?? []);
  const open = sandbox.nodes.filter(({ node }) => node.ready && managedNodes.get(node.name)?.status !== "booting");
  const avoided = new Set(memory.timers.flatMap(({ node }) => sandbox.node(node) ?? []));
  const moves = sandbox.trial(() => {
    for (const simNode of simNodes) closeNode(sandbox, simNode);
    for (const simNode of simNodes) simulateDrain(sandbox, simNode, open, avoided, settings.expendablePriorityCutoff);
    return open.flatMap(({ node, added }) => added.map((pod) => ({ pod, to: node.name })));
  });
  for (const { node, group } of old) {
    const { name, uid } = node;
    if (startTimers && !memory.timers.some((timer) => timer.node === name)) {
      memory.timers.push({ node: name, uid, since: now });
      view.emit("nodeUnneeded", { node: name, uid, group: group.name });
    }
    const timer = memory.timers.find((each) => each.node === name);
    if (timer) timer.claims = moves.filter(({ pod }) => pod.nodeName === name).map(({ pod, to }) => [pod.key, to]);
  }
}

/** Takes the swap that is under way one step further. */
export function followSwap(view: ClusterView): void {
  const { memory, managedNodes, settings, now } = view;
  const { swap } = memory;
  if (!swap) return;
  if (!settings.replacement.enabled || !settings.scaleDown.enabled)
    return void endSwap(view, swap, "given-up", "replacement was switched off or paused");
  const isThere = (managed: ManagedNode | undefined): managed is ManagedNode =>
    managed !== undefined && isActive(managed);
  const old = swap.nodes.map((name) => managedNodes.get(name)).filter(isThere);
  if (old.length < swap.nodes.length) swap.phaseAt = now;
  swap.nodes = old.map(({ node }) => node.name);
  if (swap.phase !== "buying") {
    const draining = memory.drains.some(({ node }) => swap.nodes.includes(node));
    if (old.length === 0) endSwap(view, swap, "done", "the old nodes are gone");
    else if (now - swap.phaseAt > STALL_MS && !draining)
      endSwap(view, swap, "given-up", "the old nodes were not drained in time");
    else claimRoom(view, old, false);
    return;
  }
  const entries = memory.orders.filter(({ createdAt }) => createdAt === swap.orderedAt).flatMap(({ nodes }) => nodes);
  const instances = new Set(entries.map(({ instance }) => instance));
  const fresh = [...managedNodes.values()].filter(({ instance }) => instances.has(instance.id));
  swap.held = fresh.map(({ node }) => node.name);
  if (entries.length < swap.ordered) {
    // Nothing was evicted, so it does not count against the next swap.
    if (memory.swapGuard) memory.swapGuard.misses = Math.max(-1, memory.swapGuard.misses - 1);
    return void endSwap(view, swap, "given-up", "the new nodes did not all come");
  }
  if (entries.some(({ settledAt }) => settledAt === undefined)) return;
  const priceOf = (set: ManagedNode[]) => sum(set, ({ group }) => group.price);
  const evictions = sum(old, ({ node }) => view.state.load(node.name).workloads);
  if (!isWorthwhile(view, priceOf(old), priceOf(fresh), evictions))
    return void endSwap(view, swap, "given-up", "the saving is no longer there");
  Object.assign(swap, { phase: "checking", phaseAt: now });
  claimRoom(view, old, true);
}

/** Ends a swap whose old nodes scale-down has found needed. Returns whether it did so before any was drained. */
export function confirmSwap(view: ClusterView, kept: ReadonlyMap<string, Blocker>): boolean {
  const { swap } = view.memory;
  if (!swap || swap.phase === "buying") return false;
  const whyStuck = (name: string) => {
    const stay = kept.get(name);
    const failure = heldBy(view.memory, nodeHoldKey(view.state.nodes.get(name)?.uid ?? ""), view.now);
    return (stay && !WAITING.has(stay.code) ? stay : failure)?.message;
  };
  const stuck = swap.nodes.filter(whyStuck);
  const early = swap.phase === "checking";
  swap.phase = "draining";
  if (stuck.length === 0 || (!early && stuck.length < swap.nodes.length)) return false;
  endSwap(view, swap, "given-up", `node ${stuck[0]} must stay: ${whyStuck(stuck[0] ?? "")}`);
  return early;
}

/** Starts a swap if the cluster is at rest and one is worthwhile. Its purchases stay on the board. */
export function* startSwap(placements: Placements, evictions: Evictions, ready: readonly SimulatedNode[]): Steps {
  const { view } = placements;
  const { memory, settings, now, groups } = view;
  const busy = memory.swap || memory.move || memory.drains.some(({ phase }) => phase !== "terminated");
  if (!settings.replacement.enabled || !settings.scaleDown.enabled || busy || placements.future.size > 0) return;
  memory.swapSearch ??= { at: now - SEARCH_MS, round: -1 };
  const isRunning = ({ node, since }: Timer) =>
    now - since < (view.managedNodes.get(node)?.group.settings.unneededMs ?? 0) + SEARCH_MS;
  if (now - memory.swapSearch.at < (memory.timers.some(isRunning) ? TIMERS_MS : SEARCH_MS)) return;
  const round = memory.swapSearch.round + 1;
  memory.swapSearch = { at: now, round };

  // Each swap must start from a lower cost than the one before, or soon none starts: so swaps cannot loop.
  const cost = sum(groups, ({ size, price }) => size * price);
  const requested = (name: string) =>
    sum(ready, ({ load }) =>
      sum(load.pods, (pod) => (load.others.includes(pod) ? 0 : (pod.shape.requests[name] ?? 0))),
    );
  const workload = digest(`${requested("cpu")} ${requested("memory")}`);
  const guard = memory.swapGuard;
  const missed = guard !== undefined && cost > guard.cost - 1e-9;
  const same = guard?.workload === workload;
  if (
    guard &&
    missed &&
    (same ? guard.misses >= MOST_MISSES : now - guard.at < MISS_MS * 2 ** Math.min(guard.misses, 7))
  )
    return;

  const misses = missed ? guard.misses + 1 : 0;
  const unneeded = new Set(memory.timers.map(({ node }) => node));
  const staying = ready.filter(({ node }) => !unneeded.has(node.name));
  // A swap that missed is not tried again as it was, but smaller.
  const most = Math.ceil(settings.replacement.maxNodes / 3 ** Math.max(0, misses));
  const found = yield* findSwap(placements, evictions, staying, round, most);
  if (!found) return;
  const nodes = found.old.map(({ node }) => node.name);
  const savingPerHour = dollars(found.saving);
  memory.swapGuard = {
    workload,
    cost: missed && same ? guard.cost : cost,
    misses: same ? misses : Math.min(misses, MOST_MISSES - 1),
    at: now,
  };
  memory.swap = {
    nodes,
    all: nodes,
    orderedAt: now,
    ordered: found.bought,
    held: [],
    savingPerHour,
    phase: "buying",
    phaseAt: now,
  };
  view.emit("replacementStarted", { nodes, savingPerHour });
}
