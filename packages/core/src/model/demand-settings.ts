import { z } from "zod";
import { MOST_PODS, MOST_SETS } from "./demand-objects.ts";
import { namedList, quantity } from "./fields.ts";
import { podTemplate } from "./pod-schema.ts";
import { wholeWindow, windowFields } from "./window.ts";

const name = z.string().min(1).max(253);
const count = z.int().min(0).max(MOST_PODS);
const enabled = z.boolean().default(false);

const toleration = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: z.string().optional(),
  effect: z.enum(["", "NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
});

const headroom = z
  .strictObject({
    name,
    pods: count,
    requests: z.record(z.string(), quantity).refine((all) => Object.keys(all).length > 0, "must name a resource"),
    nodeSelector: z.record(z.string(), z.string()).optional(),
    tolerations: z.array(toleration).optional(),
    ...windowFields,
  })
  .superRefine(wholeWindow);

/** Checked but left as it was written, so that resolved options are still options. */
const template = z.custom<object>().superRefine((value, context) => {
  for (const { path, message } of podTemplate.safeParse(value).error?.issues ?? [])
    context.addIssue({ code: "custom", path, message });
});

const gang = z.strictObject({
  name,
  namespace: name.default("default"),
  podSets: z
    .array(z.strictObject({ count: count.min(1), template }))
    .min(1)
    .max(MOST_SETS),
  checkOnly: z.boolean().default(false),
});

export const demandSettings = {
  devices: z.strictObject({ enabled }).prefault({}),
  headroom: namedList(headroom),
  capacityBuffers: z.strictObject({ enabled }).prefault({}),
  gangs: namedList(gang),
  provisioningRequests: z
    .strictObject({
      enabled,
      bookingMs: z
        .number()
        .positive()
        .default(10 * 60_000),
    })
    .prefault({}),
};
