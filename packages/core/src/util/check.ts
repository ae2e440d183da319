import type { z } from "zod";
import { BellowsError, type ErrorCode } from "../api/errors.ts";

const fieldPath = (path: readonly PropertyKey[]): string =>
  path.map((part, i) => (typeof part === "number" ? `[${part}]` : `${i ? "." : ""}${String(part)}`)).join("");

/** Parses, or throws an error that names the subject and the field. Compiling a schema pays only if it is used `often`. */
export function check<T>(
  schema: z.ZodType<T>,
  value: unknown,
  subject: () => string,
  code: ErrorCode,
  often = false,
): T {
  const result = schema.safeParse(value, often ? undefined : { jitless: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const unknown = issue?.code === "unrecognized_keys" ? issue.keys[0] : undefined;
  const field = fieldPath([...(issue?.path ?? []), ...(unknown === undefined ? [] : [unknown])]);
  const problem = unknown === undefined ? issue?.message.replace(/^Invalid (input|option): /, "") : "is not known";
  throw new BellowsError(code, [subject(), field, problem].filter(Boolean).join(": "), { cause: result.error });
}

/** The value at a dotted path of an unchecked object. */
export function valueAt(object: unknown, ...path: string[]): unknown {
  let value = object;
  for (const part of path) value = typeof value === "object" && value !== null ? Reflect.get(value, part) : undefined;
  return value;
}
