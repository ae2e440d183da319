// Which pods a move may evict: those that scale-down could, and that come back unharmed.
import { groupBy } from "../collections.ts";
import { formatDuration } from "../model/duration.ts";
import { isWorkload, type Pod } from "../model/pod.ts";
import { heldBy } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import type { Reason } from "../plan/reasons.ts";
import { brakeOn } from "../scale-down/drains.ts";
import { isSafeToEvict, nodeProtection } from "../scale-down/eviction-rules.ts";
import type { Evictions } from "../scale-down/evictions.ts";

/** What stands in the way of a move that would otherwise help. */
export interface Obstacle extends Omit<Reason, "code"> {
  /** Whether it goes away by itself. */
  readonly passing?: boolean;
}

function notRecreated(pod: Pod): string | undefined {
  const { owner } = pod.conduct;
  if (!isWorkload(pod) || !owner) return "would not be recreated elsewhere";
  return owner.kind === "Job" && !isSafeToEvict(pod) ? "is a Job's, and is not marked safe to evict" : undefined;
}

/** Why the pods may not be moved, for as long as they and their nodes are as they are. Budgets are not asked. */
export function fixture({ state, members }: Pass, evictions: Evictions, pods: readonly Pod[]): Obstacle | undefined {
  for (const [name = "", onNode] of groupBy(pods, (pod) => pod.nodeName)) {
    const node = state.nodes.get(name);
    if (!node || !members.has(name)) return { message: `node ${name} belongs to no managed group` };
    const protection = nodeProtection(node);
    if (protection) return { message: `node ${name} is protected: ${protection.message}` };
    const hold = evictions.hold(name, onNode);
    if (hold) return hold;
  }
  const pod = pods.find(notRecreated);
  return pod && { message: `pod ${pod.key} ${notRecreated(pod)}`, pod: pod.key };
}

/** Why the move of this key may not evict the pods now. */
export function obstacleTo(pass: Pass, evictions: Evictions, key: string, pods: readonly Pod[]): Obstacle | undefined {
  const refusal = fixture(pass, evictions, pods) ?? evictions.budgets.refusal(pods);
  if (refusal) return refusal;
  const rest = heldBy(pass.memory, key, pass.now);
  if (rest)
    return { message: `${rest.message}; it is tried again in ${formatDuration(rest.until - pass.now)}`, passing: true };
  for (const name of new Set(pods.map(({ nodeName }) => nodeName ?? ""))) {
    const draining = pass.memory.drains.some(({ node }) => node === name);
    const brake = draining ? "it is being drained" : brakeOn(pass, name)?.message;
    if (brake) return { message: `no pod may leave node ${name} now: ${brake}`, passing: true };
  }
  return undefined;
}
