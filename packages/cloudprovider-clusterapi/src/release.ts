import { BellowsError } from "@bellows/core";
import { type Context, MOST_TRIES } from "./context.ts";
import { readGroup, survey } from "./discovery.ts";
import type { Group } from "./group.ts";
import { annotationOf, type Machine } from "./objects.ts";
import { FINALIZER, isHeld, RECORD, readRecord } from "./record.ts";
import { isCounted, letGo, settle } from "./shrink.ts";

const finalizerOn = ({ metadata }: Machine) =>
  `the finalizer ${FINALIZER} on Machine ${metadata.namespace}/${metadata.name}`;

const hasRecord = ({ owner }: Group) => annotationOf(owner, RECORD) !== undefined && !readRecord(owner).isLater;

const notReleased = (what: string, why: string) =>
  new BellowsError("provider-failed", `${what} is still there: ${why}`);

async function releaseGroup(context: Context, name: string, signal: AbortSignal): Promise<void> {
  await settle(context, name, signal);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const group = await readGroup(context, name, signal);
    if (!group) return;
    const held = group.machines.filter(isHeld);
    // If such a Machine went now, the controller might replace it, and then choose one to delete.
    const counted = held.find((machine) => isCounted(group, machine));
    if (counted) throw notReleased(finalizerOn(counted), `Cluster API's controllers have not caught up with ${name}`);
    for (const machine of held) await letGo(context, machine, signal);
    if (held.length > 0) continue;
    if (!hasRecord(group)) return;
    const change = { metadata: { annotations: { [RECORD]: null } } };
    if ((await context.management.patch(group.kind, group.owner, change, signal)) !== "conflict") return;
  }
  throw notReleased(`A mark on ${name}`, "its objects keep changing");
}

/** Finishes the removals that are under way, and takes the finalizers and records off. */
export async function release(context: Context, signal: AbortSignal): Promise<string[]> {
  const { groups, orphans } = await survey(context, "selected", signal);
  const removed: string[] = [];
  for (const machine of orphans.filter(isHeld)) {
    if ((await letGo(context, machine, signal)) === "conflict") throw notReleased(finalizerOn(machine), "it changed");
    removed.push(finalizerOn(machine));
  }
  for (const group of groups) {
    const marks = group.machines.filter(isHeld).map(finalizerOn);
    if (hasRecord(group)) marks.push(`the annotation ${RECORD} on ${group.name}`);
    if (marks.length > 0) await releaseGroup(context, group.name, signal);
    removed.push(...marks);
  }
  return removed;
}
