import type { Sandbox } from "../cluster/sandbox.ts";
import type { Slot } from "../cluster/slot.ts";
import type { Pod } from "../model/pod.ts";
import { shortColumn, type Vector } from "../model/resources.ts";
import type { Refusal } from "../plan/reasons.ts";
import type { Meter } from "../steps.ts";
import type { Check } from "./check.ts";
import { custom } from "./custom.ts";
import { hostPorts } from "./host-ports.ts";
import { nodeAffinity } from "./node-affinity.ts";
import { nodeFeatures } from "./node-features.ts";
import { existingAntiAffinity, podAffinity, podAntiAffinity } from "./pod-affinity.ts";
import { resources } from "./resources.ts";
import { taints } from "./taints.ts";
import { topologySpread } from "./topology-spread.ts";
import { volumeBinding } from "./volume-binding.ts";
import { volumeLimits } from "./volume-limits.ts";
import { volumeRestrictions } from "./volume-restrictions.ts";
import { volumeZone } from "./volume-zone.ts";

/** Checks that may clear come last, so that a refusal by one of them means that all the others passed. */
const FILTERS = [
  nodeAffinity,
  taints,
  nodeFeatures,
  volumeBinding,
  volumeZone,
  custom,
  hostPorts,
  volumeRestrictions,
  volumeLimits,
  podAntiAffinity,
  existingAntiAffinity,
  podAffinity,
  topologySpread,
];

/** kube-scheduler's filters, prepared once for all pods of one shape and label set. */
export class Filter {
  readonly need: Readonly<Vector>;
  private readonly room: Check;
  private readonly checks: Check[] = [];
  private readonly meter: Meter;

  constructor(pod: Pod, sandbox: Sandbox) {
    this.need = pod.shape.need;
    this.meter = sandbox.meter;
    this.room = resources(this.need, sandbox.columns);
    for (const prepare of FILTERS) for (const check of prepare(pod, sandbox)) this.checks.push(check);
    this.meter.spent += 30;
  }

  failing(slot: Slot): Check | undefined {
    return shortColumn(this.need, slot.free) >= 0 ? this.room : this.failingButForRoom(slot);
  }

  failingButForRoom(slot: Slot): Check | undefined {
    this.meter.spent++;
    for (const check of this.checks) if (!check.passes(slot)) return check;
    return undefined;
  }

  accepts(slot: Slot): boolean {
    return this.failing(slot) === undefined;
  }

  /** Whether the node itself suits the pod, whatever runs on it. */
  suits(slot: Slot): boolean {
    this.meter.spent++;
    for (const check of this.checks) if (check.nodeOnly && !check.passes(slot)) return false;
    return true;
  }

  /** The most lasting reason: the node's kind, then its size, then other pods. */
  refusal(slot: Slot): Refusal | undefined {
    const failed = this.checks.find((check) => check.nodeOnly && !check.passes(slot)) ?? this.failing(slot);
    return failed?.explain(slot);
  }
}
