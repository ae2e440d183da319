import { isRenewal } from "../api/disruption-options.ts";
import type { NamedEvent } from "../api/events.ts";
import { PAUSED } from "../disruption/advance.ts";
import { canCallOff, isAt, namesOf } from "../disruption/command.ts";
import { groupsShrunkIn } from "../disruption/command-list.ts";
import type { Disruptions } from "../disruption/disrupt.ts";
import { recentUnreadyRemovals } from "../disruption/disruption-budgets.ts";
import { APPROVAL_MS } from "../disruption/gate.ts";
import { WATCH_MS } from "../groups/rejected-shapes.ts";
import { dropFacts } from "../groups/template/expire.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Command, CommandNode } from "../memory/commands.ts";
import { type GangRecord, orderKeysOf } from "../memory/gangs.ts";
import type { GroupMemory, Order } from "../memory/group-records.ts";
import type { PlannerMemory } from "../memory/memory.ts";
import { copyOrder } from "../memory/memory.ts";
import { restamped } from "../memory/times.ts";
import type { Pod } from "../model/pod.ts";
import type { Requested } from "../scale-up/demand/requested.ts";
import type { Explanation } from "../scale-up/explain.ts";
import type { NewOrders } from "../scale-up/orders.ts";
import { groupBy } from "../util/collections.ts";
import { copyOf } from "../util/immutable.ts";

/** What the stages of one plan found. */
export interface Found {
  readonly view: ClusterView;
  readonly orders: NewOrders["orders"];
  readonly forGangs: NewOrders["forGangs"];
  readonly requested: Requested;
  readonly disruptions: Disruptions;
  readonly expired: Explanation["expired"];
}

/** The next memory, with what the executor needs beside it. */
export interface Commitment {
  readonly memory: PlannerMemory;
  /** To emit once the memory is stored. */
  readonly events: NamedEvent[];
  /** The pods of each new order, by its key. */
  readonly orderedFor: ReadonlyMap<string, readonly Pod[]>;
  readonly outgoing: Disruptions["outgoing"];
}

/** The orders that the next pass has a use for. */
function openOrders({ now, memory }: ClusterView, commands: readonly Command[], gangs: readonly GangRecord[]): Order[] {
  const gathering = orderKeysOf(gangs.filter(({ provisionedAt }) => provisionedAt === undefined));
  const launching = new Set(commands.filter((command) => isAt(command, "launch")).map(({ id }) => id));
  const isWatched = ({ settledAt }: { settledAt?: number }) => settledAt === undefined || now - settledAt < WATCH_MS;
  const open = memory.orders.filter(
    ({ key, nodes, command = "" }) =>
      nodes.some(isWatched) || ((launching.has(command) || gathering.has(key)) && nodes.length > 0),
  );
  return open.map(copyOrder);
}

function groupRecords(
  { view, orders: fresh, expired }: Found,
  orders: readonly Order[],
  events: readonly NamedEvent[],
): GroupMemory[] {
  const records = view.memory.groups.map((each) => copyOf<GroupMemory>(restamped(each, view.observedAt, view.now)));
  const byName = new Map(records.map((record) => [record.name, record]));
  const ordering = new Set(orders.filter(({ nodes }) => nodes.some((node) => !node.listed)).map(({ group }) => group));
  const grown = new Set([...fresh.keys()].map(({ group }) => group));
  const shrunk = groupsShrunkIn(events);
  for (const group of view.groups) {
    const { name, source } = group;
    const record = byName.get(name);
    if (!record) continue;
    record.known = ordering.has(name) ? [...new Set([...record.known, ...source.instances.map(({ id }) => id)])] : [];
    if (grown.has(name)) record.grewAt = view.now;
    if (shrunk.has(name)) record.shrankAt = view.now;
    const facts = expired.get(group);
    if (facts) dropFacts(record, facts);
  }
  return records;
}

/** A request that says itself that it has ended needs no record. */
function gangRecords({ requested, forGangs }: Found): GangRecord[] {
  const fresh = groupBy(forGangs.keys(), (order) => forGangs.get(order));
  return [...requested.gangs.keys()]
    .filter(({ ended }) => !ended)
    .map(({ record }) => {
      const orders = (fresh.get(record.id) ?? []).map(({ key, group, zone = "", count }) => ({
        key,
        group,
        zone,
        count,
      }));
      return { ...record, orders: [...record.orders, ...orders] };
    });
}

function isNewIn({ memory }: ClusterView): (command: Command) => boolean {
  const earlier = new Set(memory.commands.map(({ id }) => id));
  return ({ id }) => !earlier.has(id);
}

/** Writes the next memory. It is the only part of the planner that does. */
export function commit(found: Found): Commitment {
  const { view, disruptions } = found;
  const { now, memory: before } = view;
  const { commands, retryAfter } = disruptions.commands.stored();
  const events = [...view.events, ...disruptions.commands.events, ...disruptions.timers.events];
  const unreadyRemovedAt = recentUnreadyRemovals(view);
  const renewing = new Set(before.commands.filter(({ renewal }) => renewal).flatMap(namesOf));
  for (const { reason, replacement, renewal, drain, nodes } of commands.filter(isNewIn(view))) {
    const [{ name, uid, group }] = nodes as [CommandNode];
    if (drain && view.managedNodes.get(name)?.status === "unready") unreadyRemovedAt.push(now);
    if (renewal && isRenewal(reason) && !renewing.has(name))
      events.push(["renewalStarted", { node: name, uid, group, reason, ...renewal }]);
    if (replacement)
      events.push(["replacementStarted", { nodes: replacement.nodes, savingPerHour: replacement.savingPerHour }]);
  }
  const gangs = gangRecords(found);
  const orders = [...openOrders(view, commands, gangs), ...found.orders.keys()];
  const memory: PlannerMemory = {
    plannedAt: now,
    sequence: before.sequence + found.orders.size,
    groups: groupRecords(found, orders, events),
    orders,
    timers: disruptions.timers.all(),
    commands,
    retryAfter,
    approvals: before.approvals.filter(({ at }) => now - at < APPROVAL_MS),
    unreadyRemovedAt,
    resumeAt: disruptions.resumeAt,
    consolidationGuard: before.consolidationGuard,
    consolidationSearch: before.consolidationSearch,
    moved: [],
    ...(gangs.length > 0 && { gangs }),
    ...(found.requested.heldRoom && { heldRoom: found.requested.heldRoom }),
    ...disruptions.remember,
  };
  return {
    memory,
    events,
    outgoing: disruptions.outgoing,
    orderedFor: new Map([...found.orders].map(([{ key }, pods]) => [key, pods])),
  };
}

/** The same findings, for a pass that starts nothing. A pause calls off what it can; a dry run has nothing under way. */
export function withoutIntent(found: Found, mode: "pause" | "dry-run"): Found {
  const { view, disruptions } = found;
  const commands = disruptions.commands.copy();
  const isNew = isNewIn(view);
  for (const command of commands.all) {
    if (mode === "dry-run" || isNew(command)) commands.forget(command);
    else if (canCallOff(command)) commands.withdraw(command, PAUSED);
  }
  const remember = { ...disruptions.remember, consolidationGuard: view.memory.consolidationGuard, steering: undefined };
  return {
    ...found,
    orders: new Map(),
    forGangs: new Map(),
    disruptions: { ...disruptions, commands, remember, outgoing: [] },
  };
}
