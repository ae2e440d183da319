import type { z } from "zod";
import type { Taint } from "../api/cluster.ts";

/** How values are read. A provider's answer is taken strictly; a document, as people type it. */
export interface Values {
  readonly text: z.ZodType<string>;
  readonly name: z.ZodType<string>;
  readonly flag: z.ZodType<boolean>;
  readonly count: z.ZodType<number>;
  readonly amount: z.ZodType<number>;
  readonly time: z.ZodType<number>;
  readonly quantity: z.ZodType<string | number>;
  readonly taint: z.ZodType<Taint>;
  oneOf<const Choices extends readonly string[]>(...choices: Choices): z.ZodType<Choices[number]>;
  list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]>;
  map<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>>;
  /** `path` is where the object stands in a document. */
  object<Shape extends z.ZodRawShape>(path: string, shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>>;
}

/** The fields of a node group, in the two parts that a document has. */
export function groupFields({
  text,
  name,
  flag,
  count,
  amount,
  time,
  quantity,
  taint,
  oneOf,
  list,
  map,
  object,
}: Values) {
  const template = object("spec.template", {
    labels: map(text).optional(),
    zoneLabels: map(map(text)).optional(),
    labelsComplete: flag.optional(),
    taints: list(taint).optional(),
    taintsComplete: flag.optional(),
    allocatable: map(quantity).optional(),
    uncertainResources: list(name).optional(),
    mixedSizes: flag.optional(),
    volumeLimits: map(count).optional(),
    sources: map(text).optional(),
    howToDeclare: object("spec.template.howToDeclare", {
      label: text.optional(),
      allocatable: text.optional(),
    }).optional(),
  });
  const instance = object("status.instances[]", {
    id: name,
    state: oneOf(...INSTANCE_STATES),
    providerId: text.optional(),
    nodeName: text.optional(),
    zone: text.optional(),
    launchedAt: time.optional(),
    revision: text.optional(),
    notice: object("status.instances[].notice", { kind: oneOf("reclaim", "maintenance"), deadline: time }).optional(),
  });
  const failure = object("status.failures[]", {
    kind: oneOf(...FAILURE_KINDS),
    at: time,
    zone: text.optional(),
    message: text,
  });
  return {
    spec: {
      minSize: count,
      maxSize: count,
      zones: list(text),
      placement: oneOf("by-zone", "balanced").optional(),
      zoneFallback: flag.optional(),
      pricePerHour: amount.optional(),
      capacityType: oneOf("on-demand", "spot").optional(),
      revision: text.optional(),
      template,
    },
    status: {
      readAt: time,
      targetSize: count.optional(),
      instances: list(instance),
      failures: list(failure).optional(),
      cannotGrow: text.optional(),
      cannotShrink: text.optional(),
      malformed: text.optional(),
      warnings: list(text).optional(),
    },
  };
}

export const INSTANCE_STATES = ["starting", "running", "stopping", "parked"] as const;
export const FAILURE_KINDS = ["capacity", "quota", "configuration"] as const;
