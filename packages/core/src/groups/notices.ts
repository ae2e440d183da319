import type { Notice } from "../api/provider.ts";
import { isoTime } from "../model/fields.ts";
import type { ManagedNode } from "./group.ts";
import { isActive } from "./group.ts";
import type { Observation } from "./view.ts";

/** The word that a node is about to be ended. */
export interface NodeNotice {
  readonly kind: Notice["kind"];
  /** Only a provider's notice has one. A taint's has none, and whoever set the taint drains the node. */
  readonly deadline?: number;
  readonly message: string;
}

/** The taints of AWS's Node Termination Handler. A rebalance recommendation is no notice: the node may run for days. */
const TAINTS = new Map<string, Notice["kind"]>([
  ["aws-node-termination-handler/spot-itn", "reclaim"],
  ["aws-node-termination-handler/scheduled-maintenance", "maintenance"],
  ["aws-node-termination-handler/asg-lifecycle-termination", "maintenance"],
]);

/** A notice that the provider no longer reports holds until this long after its deadline. */
const LINGER_MS = 15 * 60_000;

/** The nodes under notice, by name. */
export function noticesOf(
  { settings, memory, time }: Observation,
  managedNodes: ReadonlyMap<string, ManagedNode>,
): Map<string, NodeNotice> {
  const notices = new Map<string, NodeNotice>();
  if (!settings.interruption.enabled) return notices;
  const stored = new Map<string | undefined, Notice>();
  for (const { nodes, drain } of memory.commands)
    if (drain?.notice && time.exact < drain.notice.deadline + LINGER_MS) stored.set(nodes[0]?.uid, drain.notice);
  for (const managed of managedNodes.values()) {
    const { node, instance } = managed;
    const notice = instance.notice ?? stored.get(node.uid);
    if (!isActive(managed)) continue;
    if (notice) {
      const doing = notice.kind === "reclaim" ? "takes it back" : "ends it";
      notices.set(node.name, { ...notice, message: `the cloud ${doing} at ${isoTime(notice.deadline)}` });
      continue;
    }
    for (const { key } of node.taints) {
      const kind = TAINTS.get(key);
      if (kind) notices.set(node.name, { kind, message: `it is tainted ${key}` });
    }
  }
  return notices;
}
