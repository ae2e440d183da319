import type { HeadroomStatus } from "../../api/demand.ts";
import type { Group, ManagedNode } from "../../groups/group.ts";
import { isActive, isPool } from "../../groups/group.ts";
import { machineOf } from "../../groups/limits.ts";
import { awaitsPods, type SimulatedNode } from "../../scheduler/simulated-node.ts";
import { addTo, bump, groupBy, sum } from "../../util/collections.ts";
import type { Steps } from "../../util/steps.ts";
import { type Allowed, type Placements, stillWaiting } from "../placements.ts";
import type { PodEquivalenceGroup } from "../pod-groups.ts";
import type { Layout } from "../upcoming-room.ts";
import { holdRoom, shortfallOf, unmodelledIn } from "./held-room.ts";

/**
 * The groups whose empty nodes stand in the way of a real pod: it waits for a limit that it would be within if they
 * went. One group is chosen if that is enough.
 */
function groupsInTheWay({ view, builder }: Placements, real: readonly PodEquivalenceGroup[]): Group[] {
  const limited = new Set(stillWaiting(real).flatMap(({ offerings }) => offerings.filter(({ block }) => !block)));
  const wanted = [...limited].filter((offering) => builder.limit(offering));
  if (wanted.length === 0) return [];
  const isEmpty = (managed: Readonly<ManagedNode>) => {
    const simNode = view.sandbox.node(managed.node.name);
    return isActive(managed) && simNode?.load.workloads === 0 && !awaitsPods(simNode);
  };
  const empty = groupBy([...view.managedNodes.values()].filter(isEmpty), ({ group }) => group);
  const totals = builder.totals();
  const wouldHelp = (groups: readonly Group[]) => {
    const nodes = groups.flatMap((group) => empty.get(group) ?? []);
    for (const managed of nodes) totals.add(machineOf(managed), managed.group, -1);
    const helps = wanted.some(({ group, template }) => {
      const { size, total } = builder.delta(group);
      const hasPlace = size + total < group.source.maxSize || (isPool(group) && groups.includes(group));
      return hasPlace && !totals.broken(template, group, 1);
    });
    for (const managed of nodes) totals.add(machineOf(managed), managed.group, 1);
    return helps;
  };
  const all = [...empty.keys()];
  return wouldHelp([]) ? [] : ([...all.map((group) => [group]), all].find(wouldHelp) ?? []);
}

const MAKING_WAY = "its nodes make way for a pending pod that a limit holds back";
const AWAITING_GANG = "it waits to see whether the cloud fills a gang's order";

/** Holds what room it can for each headroom. `real` are the real pods, which come first at any limit. */
export function* provideHeadroom(
  placements: Placements,
  real: readonly PodEquivalenceGroup[],
  earlier: Layout,
  usable: Allowed,
  isGangLaunching: boolean,
): Steps<HeadroomStatus[]> {
  const { view, future } = placements;
  if (view.headroom.length === 0) return [];
  const inTheWay = groupsInTheWay(placements, real);
  const mustGo = ({ node, load }: SimulatedNode) =>
    load.workloads === 0 && inTheWay.some((group) => group === view.managedNodes.get(node.name)?.group);
  const pause = inTheWay.length > 0 ? MAKING_WAY : isGangLaunching ? AWAITING_GANG : undefined;
  const problems = new Map(view.headroom.map(({ name, sets, problem }) => [name, problem ?? unmodelledIn(view, sets)]));
  const sets = view.headroom.flatMap(({ name, sets }) => (problems.get(name) ? [] : sets));
  const podGroups = yield* holdRoom(placements, sets, earlier, {
    purpose: "headroom",
    allowed: (simNode) => usable(simNode) && !mustGo(simNode),
    mayBuy: () => !pause,
  });

  const [ready, coming] = [new Map<string, number>(), new Map<string, number>()];
  for (const [{ holdsFor }, simNode] of placements.placed)
    if (holdsFor?.purpose === "headroom") bump(future.has(simNode) ? coming : ready, holdsFor.name);
  const waiting = new Map<string | undefined, Set<PodEquivalenceGroup>>();
  for (const podGroup of podGroups)
    for (const { holdsFor } of podGroup.waiting) addTo(waiting, holdsFor?.name, podGroup);
  return view.headroom.map(({ name, sets }) => {
    const short = [...(waiting.get(name) ?? [])];
    const message = problems.get(name) ?? (short.length > 0 ? pause : undefined);
    return {
      name,
      wanted: sum(sets, ({ count }) => count),
      ready: ready.get(name) ?? 0,
      coming: coming.get(name) ?? 0,
      ...(message ? { message } : shortfallOf(placements, short)),
    };
  });
}
