import { z } from "zod";
import { amountOf } from "../model/quantity.ts";

const expecting = (what: string) => ({
  error: ({ input }: { input?: unknown }) =>
    input === undefined ? "is missing" : `must be ${what}, not ${JSON.stringify(input)?.slice(0, 60)}`,
});

/** The rules of a NodeGroup document. `unknown` is told the path of each field that they do not know. */
export function groupDocumentSchema(unknown: (field: string) => void) {
  // YAML reads a field with nothing after its colon as null, which Kubernetes takes as absent.
  const fields = <Shape extends z.ZodRawShape>(path: string | undefined, shape: Shape) =>
    z.preprocess(
      (value) => {
        if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
        if (path) for (const key of Object.keys(value)) if (!Object.hasOwn(shape, key)) unknown(`${path}.${key}`);
        return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
      },
      z.object(shape, expecting("a set of fields")),
    );
  const list = <Item extends z.ZodType>(item: Item) => z.array(item, expecting("a list")).optional();
  const map = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, expecting("a map")).optional();
  const oneOf = <const Values extends readonly string[]>(...values: Values) =>
    z.enum(values, expecting(`one of ${values.join(", ")}`));
  const numeric = (schema: z.ZodNumber) =>
    z.preprocess((value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value), schema);

  // An unquoted 1.10 has lost its zero by now, so fractions are refused rather than guessed at.
  const text = z.preprocess(
    (value) => (typeof value === "boolean" || Number.isSafeInteger(value) ? String(value) : value),
    z.string(expecting("text (put it in quotes)")),
  );
  const name = text.refine((value) => value !== "", "must not be empty");
  const flag = z.boolean(expecting("true or false")).optional();
  const whole = expecting("a whole number, 0 or more");
  const count = numeric(z.number(whole).int(whole).min(0, whole));
  const amount = numeric(z.number(expecting("a number")).min(0, expecting("0 or more"))).optional();
  const time = z.preprocess(
    (value) => (value instanceof Date ? value.toJSON() : value),
    z.iso.datetime({ offset: true, ...expecting("a time such as 2026-01-01T00:00:00Z") }).transform(Date.parse),
  );
  const quantity = z.custom<string | number>(
    (value) => (typeof value === "string" || typeof value === "number") && (amountOf("cpu", value) ?? -1) >= 0,
    expecting("a quantity such as 500m, 2 or 16Gi"),
  );
  const taint = fields(undefined, {
    key: name,
    value: text.optional(),
    effect: oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
  });

  return fields(undefined, {
    apiVersion: z.literal("bellows/v1", expecting("bellows/v1")),
    kind: z.literal("NodeGroup", expecting("NodeGroup")),
    metadata: fields(undefined, { name }),
    spec: fields("spec", {
      minSize: count.default(0),
      maxSize: count,
      zones: list(name),
      placement: oneOf("by-zone", "balanced").optional(),
      zoneFallback: flag,
      pricePerHour: amount,
      capacityType: oneOf("on-demand", "spot").optional(),
      revision: text.optional(),
      nodeSelector: map(text),
      template: fields("spec.template", {
        labels: map(text),
        zoneLabels: map(z.record(z.string(), text, expecting("a map"))),
        labelsComplete: flag,
        taints: list(taint),
        taintsComplete: flag,
        allocatable: map(quantity),
        uncertainResources: list(name),
        mixedSizes: flag,
        volumeLimits: map(count),
        sources: map(text),
        howToDeclare: fields("spec.template.howToDeclare", {
          label: text.optional(),
          allocatable: text.optional(),
        }).optional(),
      }).optional(),
      options: fields("spec.options", {
        utilizationThreshold: amount,
        gpuUtilizationThreshold: amount,
        unneededMs: amount,
        unreadyMs: amount,
        ignoreDaemonSetUtilization: flag,
        maxDrainPercent: amount,
        bootTimeoutMs: amount,
      }).optional(),
    }),
    status: fields("status", {
      targetSize: count.optional(),
      observedAt: time.optional(),
      readAt: time.optional(),
      instances: list(
        fields("status.instances[]", {
          id: name,
          state: oneOf("starting", "running", "stopping", "parked"),
          providerId: text.optional(),
          nodeName: text.optional(),
          zone: text.optional(),
          launchedAt: time.optional(),
          revision: text.optional(),
        }),
      ),
      failures: list(
        fields("status.failures[]", {
          kind: oneOf("capacity", "quota", "configuration"),
          at: time,
          zone: text.optional(),
          message: text,
        }),
      ),
      cannotGrow: text.optional(),
      cannotShrink: text.optional(),
      malformed: text.optional(),
      warnings: list(text),
    }).optional(),
  });
}
