import { z } from "zod";
import type { Extensions } from "../api/extensions.ts";
import { check, method } from "../util/check.ts";

/** The planner cannot wait, and would take a promise for an answer. */
const pure = method.refine(
  (value) => Object.prototype.toString.call(value) !== "[object AsyncFunction]",
  "must not be async",
);

const keys = z.array(z.string().min(1)).optional();
const reads = z.strictObject({ podLabels: keys, podAnnotations: keys, podFields: keys, nodeAnnotations: keys });
const named = (call: string) =>
  z.array(z.object({ name: z.string().min(1), reads: reads.optional(), [call]: pure })).optional();

const schema = z.strictObject({
  predicates: named("refuse"),
  evictionRules: named("hold"),
  pendingPodFilters: named("ignore"),
  retirementRules: named("retire"),
  expander: pure.optional(),
  price: pure.optional(),
  beforeDrain: method.optional(),
});

export function checkExtensions(extensions: Extensions): void {
  check(schema, extensions, "extensions", "invalid-option");
}
