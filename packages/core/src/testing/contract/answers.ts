import { z } from "zod";
import { amountOf } from "../../model/quantity.ts";

const count = z.int().min(0);
const name = z.string().min(1);
const message = z.string();
const labels = z.record(z.string(), z.string());
const failureKind = z.enum(["capacity", "quota", "configuration"]);
const instanceIds = z.array(name).optional();
// Seconds since the epoch stay below this until the year 5138; milliseconds passed it in 1973.
const time = z.number().refine((at) => at > 1e11 || at < 1e9, "must be in milliseconds, not seconds");
const distinct = (values: string[]) => new Set(values).size === values.length;

const template = z.object({
  labels: labels.optional(),
  zoneLabels: z.record(z.string(), labels).optional(),
  labelsComplete: z.boolean().optional(),
  taints: z
    .array(
      z.object({
        key: name,
        value: z.string().optional(),
        effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
      }),
    )
    .optional(),
  taintsComplete: z.boolean().optional(),
  allocatable: z
    .record(
      z.string(),
      z.union([z.string(), z.number()]).refine((size) => (amountOf("", size) ?? -1) >= 0, "must be a quantity"),
    )
    .optional(),
  mixedSizes: z.boolean().optional(),
  volumeLimits: z.record(z.string(), count).optional(),
  sources: labels.optional(),
});

const instance = z
  .object({
    id: name,
    state: z.enum(["starting", "running", "stopping", "parked"]),
    providerId: z.string().optional(),
    nodeName: z.string().optional(),
    zone: z.string().optional(),
    launchedAt: time.optional(),
    revision: z.string().optional(),
  })
  .refine((it) => it.state !== "running" || it.providerId || it.nodeName, "needs a providerId or a nodeName");

const group = z
  .object({
    name,
    readAt: time,
    minSize: count,
    maxSize: count,
    targetSize: count.optional(),
    zones: z.array(name).refine(distinct, "zones must be unique"),
    placement: z.enum(["by-zone", "balanced"]).optional(),
    template,
    instances: z
      .array(instance)
      .refine((all) => distinct(all.map(({ id }) => id)), "ids must be unique")
      .refine((all) => distinct(all.flatMap((it) => it.providerId || [])), "provider ids must be unique"),
    failures: z.array(z.object({ kind: failureKind, at: time, zone: z.string().optional(), message })).optional(),
    pricePerHour: z.number().min(0).optional(),
    capacityType: z.enum(["on-demand", "spot"]).optional(),
    revision: z.string().optional(),
    cannotGrow: z.string().optional(),
    cannotShrink: z.string().optional(),
    options: z.object({}).optional(),
    warnings: z.array(z.string()).optional(),
  })
  .refine(({ minSize, maxSize }) => minSize <= maxSize, "minSize must not be above maxSize");

/** What each method may answer. */
export const ANSWERS = {
  listGroups: z.array(group).refine((all) => distinct(all.map((it) => it.name)), "names must be unique"),
  addNodes: z.discriminatedUnion("outcome", [
    z.object({ outcome: z.literal("accepted"), instanceIds }),
    z.object({ outcome: z.literal("partial"), count, instanceIds, kind: failureKind, message }),
    z.object({ outcome: z.literal("refused"), kind: z.enum([...failureKind.options, "conflict"]), message }),
    z.object({ outcome: z.literal("unknown"), message }),
  ]),
  removeInstances: z.array(
    z.discriminatedUnion("outcome", [
      z.object({ id: name, outcome: z.literal("removed") }),
      z.object({ id: name, outcome: z.enum(["refused", "unknown"]), message }),
    ]),
  ),
  cancelCapacity: z.discriminatedUnion("outcome", [
    z.object({ outcome: z.literal("cancelled"), count }),
    z.object({ outcome: z.enum(["refused", "unknown"]), message }),
  ]),
  release: z.array(z.string()),
};
