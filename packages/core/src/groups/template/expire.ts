import { declaredFor } from "../group.ts";
import type { Template } from "./build.ts";

// A learned fact that keeps a pod from a group is dropped once no node has confirmed it for long.

import type { Refusal } from "../../api/reasons.ts";
import type { GroupMemory, Learned } from "../../memory/group-records.ts";
import { resourcesOf, type Settings } from "../../model/settings.ts";
import { backoffMs } from "../../util/backoff.ts";
import { filterRecord, own } from "../../util/collections.ts";
import type { Group } from "../group.ts";
import type { ClusterView } from "../view.ts";

/** How often the wait grows fourfold before it stays as it is. */
const MOST_LAPSES = 5;

/** How long such a fact is believed, after `lapses` earlier ones proved right again. */
export const factTtlMs = ({ templates }: Settings, lapses: number): number =>
  backoffMs({ initialMs: templates.blockingFactTtlMs, factor: 4 }, Math.min(lapses, MOST_LAPSES));

/** What to overwrite in the offering's learned template to drop the fact behind the refusal, if that has expired. */
export function expiredFact(
  { time, settings }: ClusterView,
  { group, template }: { group: Group; template: Template },
  { code, subject = "" }: Refusal<string>,
): Partial<Learned> | undefined {
  const [learned, { lapses }] = [group.lessons.get(template.instanceType ?? ""), group.memory];
  if (!learned || group.stale || !time.hasReached(learned.seenAt + factTtlMs(settings, lapses))) return undefined;
  if (code === "taint" && learned.taints.some(({ key }) => key === subject)) return { taints: [] };
  if (code === "node-feature" && learned.features) return { features: undefined };
  if (code.startsWith("device-") && learned.devices && declaredFor(group, template).devices)
    return { devices: undefined };
  if (code !== "insufficient-resource") return undefined;
  const declared = own(resourcesOf(declaredFor(group, template).allocatable), subject) ?? 0;
  if (declared > (own(learned.allocatable, subject) ?? Infinity))
    return { allocatable: filterRecord(learned.allocatable, (name) => name !== subject) };
  return learned.nodePods?.some(({ requests }) => subject in requests) ? { nodePods: undefined } : undefined;
}

/** What to overwrite, by the name of the type. */
export type ExpiredFacts = Map<string, Partial<Learned>>;

export function dropFacts(memory: GroupMemory, facts: ExpiredFacts): void {
  memory.learned &&= { ...memory.learned, ...facts.get("") };
  for (const type of memory.types ?? []) type.learned = { ...type.learned, ...facts.get(type.name) };
  memory.lapses = Math.min(memory.lapses + 1, MOST_LAPSES);
}
