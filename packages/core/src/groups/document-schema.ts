import { z } from "zod";
import { amountOf } from "../model/quantity.ts";
import { groupOptionFields } from "../model/settings.ts";
import { groupFields } from "./fields.ts";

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
  const list = <Item extends z.ZodType>(item: Item) => z.array(item, expecting("a list"));
  const map = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, expecting("a map"));
  const oneOf = <const Choices extends readonly string[]>(...values: Choices) =>
    z.enum(values, expecting(`one of ${values.join(", ")}`));
  const numeric = (schema: z.ZodNumber) =>
    z.preprocess((value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value), schema);

  // An unquoted 1.10 has lost its zero by now, so fractions are refused rather than guessed at.
  const text = z.preprocess(
    (value) => (typeof value === "boolean" || Number.isSafeInteger(value) ? String(value) : value),
    z.string(expecting("text (put it in quotes)")),
  );
  const name = text.refine((value) => value !== "", "must not be empty");
  const flag = z.boolean(expecting("true or false"));
  const whole = expecting("a whole number, 0 or more");
  const count = numeric(z.number(whole).int(whole).min(0, whole));
  const amount = numeric(z.number(expecting("a number")).min(0, expecting("0 or more")));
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

  const { spec, status } = groupFields({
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
    object: fields,
  });
  // Their ranges are checked with the rest of the group, when it is planned with.
  const options = Object.entries(groupOptionFields).map(([key, field]) => [
    key,
    (field.safeParse(true).success ? flag : amount).optional(),
  ]);

  return fields(undefined, {
    apiVersion: z.literal("bellows/v1", expecting("bellows/v1")),
    kind: z.literal("NodeGroup", expecting("NodeGroup")),
    metadata: fields(undefined, { name }),
    spec: fields("spec", {
      ...spec,
      minSize: count.default(0),
      zones: list(name).optional(),
      nodeSelector: map(text).optional(),
      template: spec.template.optional(),
      options: fields("spec.options", Object.fromEntries(options) as typeof groupOptionFields).optional(),
    }),
    status: fields("status", {
      ...status,
      observedAt: time.optional(),
      readAt: time.optional(),
      instances: status.instances.optional(),
    }).optional(),
  });
}
