// Providers are other people's code, so their answers are checked before they are believed.

import { z } from "zod";
import { BellowsError, type ErrorCode } from "../api/errors.ts";
import type { CancelResult, Instance, NodeGroup, OrderResult, RemovalResult } from "../api/provider.ts";
import { quantity, textAt } from "../model/fields.ts";
import { MOST_NODES, MOST_ZONES } from "../model/limits.ts";
import { groupOptionFields } from "../model/settings.ts";
import { taint } from "../model/taints.ts";
import { check, valueAt } from "../util/check.ts";
import { isSame } from "../util/immutable.ts";
import { CAPACITY_TYPES, FAILURE_KINDS, groupFields, INSTANCE_STATES, poolProblem } from "./fields.ts";

const text = z.string();
const count = z.int().min(0);
const kind = z.enum(FAILURE_KINDS);
const distinct = (items: string[]) => new Set(items).size === items.length;

const { spec, status } = groupFields({
  ...{
    text,
    count,
    quantity,
    taint,
    name: text.min(1),
    flag: z.boolean(),
    amount: z.number().min(0),
    time: z.number(),
  },
  oneOf: (...choices) => z.enum(choices),
  list: (item) => z.array(item),
  map: (value) => z.record(text, value),
  object: (_, shape) => z.object(shape),
});

const group = z
  .object({
    name: text.min(1),
    ...spec,
    ...status,
    minSize: count.max(MOST_NODES),
    targetSize: count.max(MOST_NODES).optional(),
    zones: z.array(text).max(MOST_ZONES).refine(distinct, "a zone is listed twice"),
    instances: status.instances.refine((all) => distinct(all.map(({ id }) => id)), "an id is listed twice"),
    options: z.object(groupOptionFields).optional(),
  })
  .refine(({ minSize, maxSize }) => minSize <= maxSize, { path: ["minSize"], message: "exceeds maxSize" })
  .refine(({ zeroOrMax, maxSize }) => !zeroOrMax || maxSize <= MOST_NODES, {
    path: ["maxSize"],
    message: `must be at most ${MOST_NODES} with zeroOrMax`,
  })
  .superRefine((value, context) => {
    const message = poolProblem(value);
    if (message) context.addIssue({ code: "custom", path: ["instanceTypes"], message });
  });

/** The names of a `NodeGroup`'s fields. */
export const GROUP_FIELD_NAMES: readonly string[] = Object.keys(group.shape);

const STATES = new Set<unknown>(INSTANCE_STATES);
const CAPACITIES = new Set<unknown>([...CAPACITY_TYPES, undefined]);
const isOptionalText = (value: unknown) => value === undefined || typeof value === "string";

/** A copy of the instances if all are sound and none has a notice. A schema takes many times as long over thousands of them. */
function soundInstances(listed: unknown): Instance[] | undefined {
  if (!Array.isArray(listed)) return undefined;
  const copies = new Map<string, Instance>();
  for (const each of listed as (Instance | null | undefined)[]) {
    if (typeof each?.id !== "string" || each.id === "" || !STATES.has(each.state)) return undefined;
    if (each.notice !== undefined) return undefined;
    const { id, state, providerId, nodeName, zone, launchedAt, revision, instanceType, capacityType } = each;
    if (!isOptionalText(instanceType) || !CAPACITIES.has(capacityType)) return undefined;
    const texts = isOptionalText(providerId) && isOptionalText(nodeName) && isOptionalText(zone);
    if (!texts || !isOptionalText(revision) || !(launchedAt === undefined || Number.isFinite(launchedAt)))
      return undefined;
    copies.set(id, { id, state, providerId, nodeName, zone, launchedAt, revision, instanceType, capacityType });
  }
  return copies.size === listed.length ? [...copies.values()] : undefined;
}

function areAsBefore(listed: unknown, before: readonly Instance[]): boolean {
  const isAsBefore = (old: Instance, now: Instance | null | undefined) =>
    old.id === now?.id &&
    old.state === now.state &&
    old.providerId === now.providerId &&
    old.nodeName === now.nodeName &&
    old.zone === now.zone &&
    old.launchedAt === now.launchedAt &&
    old.revision === now.revision &&
    old.instanceType === now.instanceType &&
    old.capacityType === now.capacityType &&
    isSame(old.notice, now.notice);
  return (
    Array.isArray(listed) && listed.length === before.length && before.every((old, at) => isAsBefore(old, listed[at]))
  );
}

/** A checked copy. What is as it was `before` is not checked again, and stays the same object. */
export function checkGroup(value: unknown, code: ErrorCode, before?: NodeGroup): NodeGroup {
  const subject = () => `node group ${textAt(value, "name") ?? "(no name)"}`;
  const [listed, readAt] = [valueAt(value, "instances"), valueAt(value, "readAt")];
  const instances = before && areAsBefore(listed, before.instances) ? before.instances : soundInstances(listed);
  if (!instances) return check(group, value, subject, code);
  const again = before && typeof readAt === "number" && Number.isFinite(readAt) && { ...before, readAt, instances };
  if (again && isSame({ ...(value as object), instances }, again)) return again;
  return { ...check(group, { ...(value as object), instances: [] }, subject, code, before !== undefined), instances };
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
