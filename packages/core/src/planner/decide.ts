import type { StatusPatch } from "../api/cluster.ts";
import type { Plan, Warning } from "../api/plan.ts";
import type { InstanceRemoval } from "../api/provider.ts";
import { advance } from "../disruption/advance.ts";
import { type Blocker, reasonOf } from "../disruption/blocker.ts";
import { namesOf, removalPurposeOf } from "../disruption/command.ts";
import { type Disruptions, disrupt } from "../disruption/disrupt.ts";
import { METHODS } from "../disruption/methods/methods.ts";
import { dollars } from "../groups/price.ts";
import { overdueRemovals } from "../groups/unregistered.ts";
import type { ClusterView } from "../groups/view.ts";
import { unstamped } from "../memory/times.ts";
import { MARKS } from "../model/annotations.ts";
import type { Node } from "../model/node.ts";
import { demandOf } from "../scale-up/demand/sources.ts";
import { ordersOf } from "../scale-up/orders.ts";
import { provision } from "../scale-up/provision.ts";
import { fitCheckerOf } from "../scheduler/fit-checker.ts";
import { bump, compareText, entry, some, sum } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import type { Meter, Steps } from "../util/steps.ts";
import type { Found } from "./commit.ts";
import { statusPatches } from "./object-status.ts";
import { type Fleet, observe, type Situation } from "./observe.ts";
import { reportPending } from "./pending.ts";
import { Earlier } from "./reuse.ts";
import { statusOf } from "./status.ts";

export interface Decision {
  /** Its memory is the commitment's to give. */
  readonly plan: Omit<Plan, "memory">;
  readonly found: Found;
  /** Instances that never registered, to terminate. */
  readonly cleanUps: readonly InstanceRemoval[];
  readonly statuses: readonly StatusPatch[];
}

function keptNodes(
  { state, managedAt }: ClusterView,
  { timers, commands, due = [], unneeded }: Disruptions,
): Plan["kept"] {
  const draining = new Set(commands.drains().flatMap(namesOf));
  // What holds a due node says more than how busy it is.
  const holds = new Map(due.map(({ node, heldBy }) => [node, heldBy]));
  if (holds.size > 0) for (const { node } of unneeded) holds.delete(node);
  const kept: Plan["kept"] = [];
  const reasons = new Map<Blocker, Plan["kept"][number]["reason"]>();
  state.sortedNodes().forEach(({ name }, at) => {
    const blocker = holds.get(name) ?? timers.kept.get(name);
    if (!blocker || draining.has(name)) return;
    const reason = reasons.get(blocker) ?? entry(reasons, blocker, () => reasonOf(blocker));
    kept.push({ node: name, group: managedAt[at]?.group.name, reason });
  });
  return kept;
}

/** Nodes that bear our marks and are still up, though no group has them any more. */
function abandonedNodes({ state, managedNodes }: ClusterView, { commands }: Disruptions): Warning[] {
  if (managedNodes.size === state.nodes.size) return [];
  const isAbandoned = ({ name, ready, annotations }: Node) =>
    ready && MARKS in annotations && !managedNodes.has(name) && !commands.isDrained(name);
  const names = state
    .sortedNodes()
    .filter(isAbandoned)
    .map(({ name }) => name);
  if (names.length === 0) return [];
  return [
    {
      code: "unmanaged-nodes",
      ...(names.length === 1 && { node: names[0] }),
      message: `no group has ${some(names)} any more, so they are no longer managed and Bellows's taints are lifted`,
    },
  ];
}

/** What a loop keeps from pass to pass. Its seed and its hook must stay the same. */
export class EarlierPasses {
  readonly fleet = new Earlier<Fleet>();
  readonly decision = new Earlier<Decision>();
}

/** One plan. With `earlier`, it is the same plan for less work. */
export function* decide(situation: Situation, meter: Meter, earlier?: EarlierPasses): Steps<Decision> {
  const { snapshot, memory, stalenessMs, settings } = situation;
  const inputs = () => [snapshot.state.revisions.all, stalenessMs > settings.maxStalenessMs, unstamped(memory)];
  const known = earlier?.decision.take(situation, inputs);
  if (known) return known;
  const decision = yield* decideOn(yield* observe(situation, meter, earlier?.fleet), situation);
  const { view, orders, disruptions } = decision.found;
  // The executor changes these, and a timer's age depends on the time since the last pass.
  const isIdle = orders.size + disruptions.commands.all.length + memory.timers.length === 0;
  if (isIdle) earlier?.decision.keep(situation, inputs, decision, view.groups, view.time);
  return decision;
}

/** Each stage reads the view, and returns what it found. */
function* decideOn(view: ClusterView, situation: Situation): Steps<Decision> {
  const running = advance(METHODS, view);
  yield;
  const status = statusOf(view, running.commands);
  const supply = yield* provision(yield* demandOf(view), view, running);
  const disruptions = yield* disrupt(METHODS, view, supply, running);
  const { pending, expired } = yield* reportPending(
    supply,
    disruptions,
    situation.explain ? fitCheckerOf(situation.snapshot) : undefined,
  );
  yield;

  // After the explanations, since an order's other choices use up what is left of the limits.
  const { requested } = supply;
  const { scaleUp, orders, forGangs } = yield* ordersOf(supply.placements);
  const removals = disruptions.commands
    .drains()
    .flatMap((command) =>
      command.nodes.map(({ name, group }) => ({ node: name, group, purpose: removalPurposeOf(command) })),
    );
  const leaving = new Map<string, number>();
  for (const { group } of removals) bump(leaving, group);
  const overdue = overdueRemovals(view, leaving, requested.givenBack);
  const warnings = [
    ...view.warnings,
    ...overdue.warnings,
    ...(disruptions.warnings ?? []),
    ...abandonedNodes(view, disruptions),
  ];
  for (const [extension, error] of view.sandbox.faults)
    warnings.push({ code: "extension-failed", message: `the ${extension} threw: ${messageOf(error)}` });
  const devices = view.state.devices.count(view.state.devices.all());
  const replacing = disruptions.commands.all.filter(({ replacement }) => replacement);
  const plan = {
    scaleUp,
    unneeded: disruptions.unneeded,
    removals,
    relocations: disruptions.relocations ?? [],
    ...(replacing.length > 0 && {
      replacement: {
        nodes: replacing.flatMap(namesOf),
        savingPerHour: dollars(sum(replacing, ({ replacement }) => replacement?.savingPerHour ?? 0)),
      },
    }),
    ...(disruptions.due?.length ? { due: [...disruptions.due] } : {}),
    ...(requested.headroom.length > 0 && { headroom: [...requested.headroom] }),
    ...(devices.length > 0 && { devices }),
    ...(requested.gangs.size > 0 && { gangs: [...requested.gangs.values()] }),
    pending,
    kept: keptNodes(view, disruptions),
    unregistered: overdue.removals.flatMap(({ group, instances }) =>
      instances.map(({ id }) => ({ group, instance: id })),
    ),
    cancellations: view.groups
      .filter(({ cancel }) => cancel > 0)
      .map(({ name, cancel }) => ({ group: name, count: cancel })),
    status,
    warnings: warnings.sort((a, b) => compareText(a.message, b.message)),
  };
  const found = { view, orders, forGangs, requested, disruptions, expired };
  return { plan, found, cleanUps: overdue.removals, statuses: statusPatches(view, requested) };
}
