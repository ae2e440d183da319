// Which pods a move may evict: those that scale-down could, and that come back unharmed.

import type { Reason } from "../../../api/reasons.ts";
import type { ClusterView } from "../../../groups/view.ts";
import { heldBy } from "../../../memory/stored.ts";
import { isWorkload, type Pod } from "../../../model/pod.ts";
import { groupBy } from "../../../util/collections.ts";
import { formatDuration } from "../../../util/duration.ts";
import { brakeOn } from "../../drains.ts";
import { isSafeToEvict, nodeProtection } from "../../eviction-rules.ts";
import type { Evictions } from "../../evictions.ts";

/** What stands in the way of a move that would otherwise help. */
export interface Obstacle extends Omit<Reason, "code"> {
  /** Whether it goes away by itself. */
  readonly temporary?: boolean;
}

function notRecreated(pod: Pod): string | undefined {
  const { owner } = pod.evictionTraits;
  if (!isWorkload(pod) || !owner) return "would not be recreated elsewhere";
  return owner.kind === "Job" && !isSafeToEvict(pod) ? "is a Job's, and is not marked safe to evict" : undefined;
}

/** Why the pods may not be moved, for as long as they and their nodes are as they are. Budgets are not asked. */
export function fixture(
  { state, managedNodes }: ClusterView,
  evictions: Evictions,
  pods: readonly Pod[],
): Obstacle | undefined {
  for (const [name = "", onNode] of groupBy(pods, (pod) => pod.nodeName)) {
    const node = state.nodes.get(name);
    if (!node || !managedNodes.has(name)) return { message: `node ${name} belongs to no managed group` };
    const protection = nodeProtection(node);
    if (protection) return { message: `node ${name} is protected: ${protection.message}` };
    const hold = evictions.hold(name, onNode);
    if (hold) return hold;
  }
  const pod = pods.find(notRecreated);
  return pod && { message: `pod ${pod.key} ${notRecreated(pod)}`, pod: pod.key };
}

/** Why the move of this key may not evict the pods now. */
export function obstacleTo(
  view: ClusterView,
  evictions: Evictions,
  key: string,
  pods: readonly Pod[],
): Obstacle | undefined {
  const refusal = fixture(view, evictions, pods) ?? evictions.budgets.refusal(pods);
  if (refusal) return refusal;
  const rest = heldBy(view.memory, key, view.now);
  if (rest)
    return {
      message: `${rest.message}; it is tried again in ${formatDuration(rest.until - view.now)}`,
      temporary: true,
    };
  for (const name of new Set(pods.map(({ nodeName }) => nodeName ?? ""))) {
    const draining = view.memory.drains.some(({ node }) => node === name);
    const brake = draining ? "it is being drained" : brakeOn(view, name)?.message;
    if (brake) return { message: `no pod may leave node ${name} now: ${brake}`, temporary: true };
  }
  return undefined;
}
