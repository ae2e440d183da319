// Schemas for the fields that objects share. They accept what people write: null for absent, numbers for strings.
import { z } from "zod";
import { check, valueAt } from "../util/check.ts";
import { scaleQuantity } from "./quantity.ts";

const isScalar = (value: unknown): value is string | number | boolean =>
  typeof value === "string" || typeof value === "number" || typeof value === "boolean";

function converted<T>(expected: string, convert: (value: unknown) => T | undefined) {
  return z.transform((value: unknown, context): T => {
    const result = convert(value);
    if (result !== undefined) return result;
    const found = isScalar(value) ? JSON.stringify(value).slice(0, 60) : value == null ? "nothing" : "a list or map";
    context.issues.push({ code: "custom", message: `expected ${expected}, found ${found}`, input: value });
    return z.NEVER;
  });
}

export const text = converted("text", (value) => (isScalar(value) ? String(value) : undefined));
export const name = converted("a name", (value) => (isScalar(value) && value !== "" ? String(value) : undefined));
export const integer = converted("a whole number", (value) =>
  (typeof value === "number" || typeof value === "string") && /^-?\d+$/.test(String(value)) ? Number(value) : undefined,
);
export const flag = converted("true or false", (value) =>
  value === true || value === "true" ? true : value === false || value === "false" ? false : undefined,
);
/** Thousandths of the base unit, which is as fine as the API server keeps them. */
export const milli = converted("a quantity such as 500m, 2 or 16Gi", (value) => {
  const amount = typeof value === "string" || typeof value === "number" ? scaleQuantity(value, 3) : undefined;
  return amount !== undefined && amount >= 0 ? amount : undefined;
});
/** A quantity, checked but left as it was written, so that resolved options are still options. */
export const quantity = z
  .union([z.string(), z.number()])
  .refine((value) => milli.safeParse(value).success, "expected a quantity such as 500m, 2 or 16Gi");
/** Epoch milliseconds. */
export const time = converted("a time such as 2030-01-31T12:00:00Z", (value) => {
  const at = value instanceof Date ? value.getTime() : typeof value === "string" ? Date.parse(value) : Number.NaN;
  return Number.isNaN(at) ? undefined : at;
});

export const countOrShare = z.union([z.number(), z.string()]).nullish().catch(undefined);

export const list = <T extends z.ZodType>(item: T) => z.array(item).nullish();
/** An option that lists things with names of their own. */
export const namedList = <Item extends z.ZodType<{ name: string }>>(item: Item) =>
  z
    .array(item)
    .max(1000)
    .refine((all) => new Set(all.map((each) => each.name)).size === all.length, "a name is used twice")
    .default(() => []);
export const optional = <T extends z.ZodRawShape>(shape: T) => z.object(shape).nullish();
export const textMap = z
  .record(
    z.string(),
    converted("text", (value) => (value === null ? "" : isScalar(value) ? String(value) : undefined)),
  )
  .nullish();
export const milliMap = z.record(z.string(), milli).nullish();

/** Annotations can be large and odd, so only the wanted ones are looked at. */
export const annotations = z.custom<Record<string, unknown>>((value) => typeof value === "object").nullish();

export function pickAnnotations(all: Record<string, unknown> | null | undefined, wanted: (key: string) => boolean) {
  const kept: Record<string, string> = {};
  for (const key in all) if (wanted(key)) kept[key] = String(all[key] ?? "");
  return kept;
}

export const identity = { name, namespace: text.nullish(), uid: text.nullish() };

export function textAt(object: unknown, ...path: string[]): string | undefined {
  const value = valueAt(object, ...path);
  return isScalar(value) && value !== "" ? String(value) : undefined;
}

/** Parses a Kubernetes object of the given kind. */
export function read<T>(schema: z.ZodType<T>, object: unknown, kind: string): T {
  const subject = () => {
    const parts = [textAt(object, "metadata", "namespace"), textAt(object, "metadata", "name") ?? "(no name)"];
    return `${kind} ${parts.filter(Boolean).join("/")}`;
  };
  return check(schema, object, subject, "invalid-input", true);
}

export const isoTime = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : new Date(at).toISOString();
