import type { PlannerMemory } from "../memory/memory.ts";

// The taints and cordons that are ours. A node's annotation records them, so that they are found without any memory.

import type { Taint } from "../api/cluster.ts";
import type { Command } from "../memory/commands.ts";
import { MARKS } from "../model/annotations.ts";
import type { Node } from "../model/node.ts";
import type { Settings } from "../model/settings.ts";
import { CANDIDATE_TAINT, CORDON_TAINT, DRAIN_TAINT, isOurs, RELOCATION_TAINT } from "../model/taints.ts";
import { valueAt } from "../util/check.ts";
import { hasBegun, isAt } from "./command.ts";

export interface Marks {
  readonly taints: readonly Taint[];
  readonly cordon: boolean;
}

export const NO_MARKS: Marks = { taints: [], cordon: false };
const MARKS_VERSION = 1;

export const writeMarks = ({ taints, cordon }: Marks): string | null =>
  taints.length === 0 && !cordon
    ? null
    : JSON.stringify({ version: MARKS_VERSION, taints: taints.map(({ key }) => key), cordon });

/** A cordon is ours only while our drain taint is there too: whoever removed that has taken the node over. */
export function isOurCordon(node: Node): boolean {
  if (!node.cordoned || !node.taints.some(({ key }) => key === DRAIN_TAINT)) return false;
  try {
    return valueAt(JSON.parse(node.annotations[MARKS] ?? "null"), "cordon") === true;
  } catch {
    return false;
  }
}

/** On a managed node, Cluster Autoscaler's taints are adopted. Elsewhere only what the annotation vouches for is ours. */
export const mayChange = (node: Node, managed: boolean): boolean => managed || MARKS in node.annotations;

/** The node as it would be without our marks. */
export function unmarked(node: Node): Node {
  if (!node.taints.some(isOurs)) return node;
  const ourCordon = isOurCordon(node);
  const taints = node.taints.filter((taint) => !isOurs(taint) && !(ourCordon && taint.key === CORDON_TAINT.key));
  return { ...node, taints, cordoned: node.cordoned && !ourCordon };
}

const names = (taints: readonly Taint[]) =>
  taints
    .map(({ key, effect }) => `${key}:${effect}`)
    .sort()
    .join();

export function hasMarks(node: Node, { taints, cordon }: Marks): boolean {
  const recorded = MARKS in node.annotations === taints.length > 0;
  return (
    recorded && names(node.taints.filter(isOurs)) === names(taints) && (cordon ? node.cordoned : !isOurCordon(node))
  );
}

/** The marks that the timers, the commands and steering call for, by node. */
export function wantedMarks(
  { timers, steering }: Pick<PlannerMemory, "timers" | "steering">,
  commands: readonly Command[],
  { outgoing, settings, now }: { outgoing: readonly string[]; settings: Settings; now: number },
): Map<string, Marks> {
  const wanted = new Map<string, Marks>();
  const taint = (key: string, effect: Taint["effect"], since: number) => ({
    key,
    value: String(Math.floor(since / 1000)),
    effect,
  });
  const only = (node: string, one: Taint) => wanted.set(node, { taints: [one], cordon: false });
  if (settings.scaleDown.softTaintsPerPass > 0 && settings.scaleDown.enabled)
    for (const { node, since } of [...outgoing.map((node) => ({ node, since: now })), ...timers])
      only(node, taint(CANDIDATE_TAINT, "PreferNoSchedule", since));
  const timed = new Set(timers.map(({ node }) => node));
  for (const node of steering?.sealed ?? [])
    if (!timed.has(node)) only(node, taint(CANDIDATE_TAINT, "NoSchedule", now));
  const approved = commands.filter((command) => !isAt(command, "approve") || hasBegun(command));
  for (const { move, avoided = [], stepAt } of approved) {
    if (!move) continue;
    for (const node of avoided) if (!wanted.has(node)) only(node, taint(RELOCATION_TAINT, "PreferNoSchedule", stepAt));
    for (const node of move.closed) only(node, taint(RELOCATION_TAINT, "NoSchedule", stepAt));
  }
  for (const { drain, nodes, avoided, stepAt } of approved) {
    if (!drain) continue;
    const taints = [taint(DRAIN_TAINT, "NoSchedule", stepAt)];
    if (avoided) taints.push(taint(CANDIDATE_TAINT, "PreferNoSchedule", stepAt));
    for (const { name } of nodes) wanted.set(name, { taints, cordon: settings.drain.cordon });
  }
  return wanted;
}
