import type { Warning } from "../../../api/plan.ts";
import type { Group, ManagedNode } from "../../../groups/group.ts";
import { isoTime } from "../../../model/fields.ts";
import type { Settings } from "../../../model/settings.ts";
import { groupBy, least } from "../../../util/collections.ts";
import type { Blocker } from "../../blocker.ts";
import { forNow } from "../../blocker.ts";
import type { Cause, Due } from "./due.ts";
import { oldestFirst } from "./due.ts";

interface Fault {
  readonly managed: Readonly<ManagedNode>;
  readonly what: string;
  readonly since: number;
  readonly dueAt: number;
}

/** The fault that makes the node due soonest, if it has any. */
function faultOf({ repair }: Settings, managed: Readonly<ManagedNode>): Fault | undefined {
  const { conditions = [], createdAt } = managed.node;
  const faults: Fault[] = [];
  for (const { type, status, since } of conditions) {
    const listed = repair.conditions.find((each) => each.type === type && each.status === status);
    if (listed)
      faults.push({ managed, what: `had ${type}=${status}`, since, dueAt: since + (listed.afterMs ?? repair.afterMs) });
  }
  if (managed.status === "unready") {
    // Without such a condition, it never lost a start-up taint.
    const since = conditions.find(({ type }) => type === "Ready" || type === "NetworkUnavailable")?.since ?? createdAt;
    faults.push({ managed, what: "been unready", since, dueAt: since + repair.afterMs });
  }
  return least(faults, ({ dueAt }) => dueAt);
}

/** When many are unhealthy at once, the cause is unlikely to be the machines. */
function pauseOf({ repair }: Settings, where: string, unhealthy: number, all: number): Blocker | undefined {
  const most = Math.ceil((all * repair.maxUnhealthyPercent) / 100);
  return unhealthy > most
    ? forNow(
        "repair-paused",
        `repair is paused in ${where}: more than ${repair.maxUnhealthyPercent}% of its nodes are unhealthy`,
      )
    : undefined;
}

export const repair: Cause = ({ settings, managedNodes, time }) => {
  if (!settings.repair.enabled) return { due: [] };
  const started = [...managedNodes.values()].filter(({ status }) => status === "ready" || status === "unready");
  const faults = started.flatMap((managed) => faultOf(settings, managed) ?? []);
  const sizes = groupBy(started, ({ group }) => group);
  const everywhere = pauseOf(settings, "the cluster", faults.length, started.length);
  const pauses = new Map<Group, Blocker | undefined>();
  for (const [group, own] of groupBy(faults, ({ managed }) => managed.group))
    pauses.set(
      group,
      pauseOf(settings, `group ${group.name}`, own.length, sizes.get(group)?.length ?? 0) ?? everywhere,
    );
  const due = faults
    .filter(({ dueAt }) => time.hasReached(dueAt))
    .sort((a, b) => a.dueAt - b.dueAt || oldestFirst(a.managed, b.managed))
    .map(
      ({ managed, what, since }): Due => ({
        managed,
        reason: "unhealthy",
        message: `it has ${what} since ${isoTime(since)}`,
        blocker: pauses.get(managed.group),
      }),
    );
  const groups = new Map(due.map(({ blocker, managed }) => [blocker, managed.group.name]));
  const warnings = [...groups].flatMap(([blocker, group]): Warning | [] =>
    blocker ? { code: "repair-paused", message: blocker.message, ...(blocker !== everywhere && { group }) } : [],
  );
  return { due, warnings };
};
