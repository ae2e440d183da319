// Providers are other people's code, so their answers are checked before they are believed.
import { z } from "zod";
import { BellowsError, type ErrorCode } from "../api/errors.ts";
import type { CancelResult, Instance, NodeGroup, OrderResult, RemovalResult } from "../api/provider.ts";
import { textAt } from "../model/fields.ts";
import { groupOptionFields, templateFields } from "../model/settings.ts";
import { check, valueAt } from "../util/check.ts";

const text = z.string();
const count = z.int().min(0);
const kind = z.enum(["capacity", "quota", "configuration"]);
const distinct = (items: string[]) => new Set(items).size === items.length;

const instance = z.object({
  id: text.min(1),
  state: z.enum(["starting", "running", "stopping", "parked"]),
  providerId: text.optional(),
  nodeName: text.optional(),
  zone: text.optional(),
  launchedAt: z.number().optional(),
  revision: text.optional(),
});

const group = z
  .object({
    name: text.min(1),
    readAt: z.number(),
    minSize: count,
    maxSize: count,
    targetSize: count.max(100_000).optional(),
    zones: z.array(text).refine(distinct, "a zone is listed twice"),
    placement: z.enum(["by-zone", "balanced"]).optional(),
    zoneFallback: z.boolean().optional(),
    template: z.object({
      ...templateFields,
      zoneLabels: z.record(text, z.record(text, text)).optional(),
      labelsComplete: z.boolean().optional(),
      taintsComplete: z.boolean().optional(),
      uncertainResources: z.array(text).optional(),
      mixedSizes: z.boolean().optional(),
      howToDeclare: z.object({ label: text.optional(), allocatable: text.optional() }).optional(),
      sources: z.record(text, text).optional(),
    }),
    instances: z.array(instance).refine((all) => distinct(all.map(({ id }) => id)), "an id is listed twice"),
    failures: z.array(z.object({ kind, at: z.number(), zone: text.optional(), message: text })).optional(),
    pricePerHour: z.number().min(0).optional(),
    capacityType: z.enum(["on-demand", "spot"]).optional(),
    revision: text.optional(),
    cannotGrow: text.optional(),
    cannotShrink: text.optional(),
    malformed: text.optional(),
    options: z.object(groupOptionFields).optional(),
    warnings: z.array(text).optional(),
  })
  .refine(({ minSize, maxSize }) => minSize <= maxSize, { path: ["minSize"], message: "exceeds maxSize" });

const STATES = new Set<unknown>(instance.shape.state.options);
const isOptionalText = (value: unknown) => value === undefined || typeof value === "string";

/** A copy of the instances if all are sound. A schema takes many times as long over thousands of them. */
function soundInstances(listed: unknown): Instance[] | undefined {
  if (!Array.isArray(listed)) return undefined;
  const copies = new Map<string, Instance>();
  for (const each of listed as (Instance | null | undefined)[]) {
    if (typeof each?.id !== "string" || each.id === "" || !STATES.has(each.state)) return undefined;
    const { id, state, providerId, nodeName, zone, launchedAt, revision } = each;
    const texts = isOptionalText(providerId) && isOptionalText(nodeName) && isOptionalText(zone);
    if (!texts || !isOptionalText(revision) || !(launchedAt === undefined || Number.isFinite(launchedAt)))
      return undefined;
    copies.set(id, { id, state, providerId, nodeName, zone, launchedAt, revision });
  }
  return copies.size === listed.length ? [...copies.values()] : undefined;
}

export function checkGroup(value: unknown, code: ErrorCode, often = false): NodeGroup {
  const subject = () => `node group ${textAt(value, "name") ?? "(no name)"}`;
  const instances = soundInstances(valueAt(value, "instances"));
  if (!instances) return check(group, value, subject, code);
  return { ...check(group, { ...(value as object), instances: [] }, subject, code, often), instances };
}

export function checkNames(groups: readonly NodeGroup[], code: ErrorCode): void {
  const seen = new Set<string>();
  const twice = groups.find(({ name }) => seen.size === seen.add(name).size);
  if (twice) throw new BellowsError(code, `node group ${twice.name} is listed twice`);
}

const instanceIds = z.array(text).optional();
const failed = { outcome: z.enum(["refused", "unknown"]), message: text };

export const orderResult: z.ZodType<OrderResult> = z.discriminatedUnion("outcome", [
  z.object({ outcome: z.literal("accepted"), instanceIds }),
  z.object({ outcome: z.literal("partial"), count, instanceIds, kind, message: text }),
  z.object({ outcome: z.literal("refused"), kind: z.enum([...kind.options, "conflict"]), message: text }),
  z.object({ outcome: z.literal("unknown"), message: text }),
]);

export const removalResults: z.ZodType<RemovalResult[]> = z.array(
  z.discriminatedUnion("outcome", [
    z.object({ id: text, outcome: z.literal("removed") }),
    z.object({ id: text, ...failed }),
  ]),
);

export const cancelResult: z.ZodType<CancelResult> = z.discriminatedUnion("outcome", [
  z.object({ outcome: z.literal("cancelled"), count }),
  z.object(failed),
]);
