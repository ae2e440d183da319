import { z } from "zod";
import { BellowsError, type ErrorCode } from "../api/errors.ts";

/** A longer list of the known fields would hide the message. */
const MOST_LISTED = 12;

const wording: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type" && issue.input === undefined) return issue.path?.length ? "is required" : undefined;
  if (issue.code === "invalid_type" && issue.expected === "int") return "must be a whole number";
  if (issue.code === "too_small" && issue.origin === "number")
    return `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
  if (issue.code === "too_big" && issue.origin === "number")
    return `must be ${issue.inclusive ? "at most" : "below"} ${issue.maximum}`;
  if (issue.code === "too_big" && (issue.origin === "array" || issue.origin === "string"))
    return `may have at most ${issue.maximum} ${issue.origin === "array" ? "items" : "characters"}`;
  if (issue.code !== "unrecognized_keys") return undefined;
  const known = Object.keys(valueAt(issue.inst, "shape") ?? {});
  return known.length > 0 && known.length <= MOST_LISTED
    ? `is not known; there are ${known.join(", ")}`
    : "is not known";
};

/** Parses, or throws an error that names the subject and the field. Compiling a schema pays only if it is used `often`. */
export function check<T>(
  schema: z.ZodType<T>,
  value: unknown,
  subject: string | (() => string),
  code: ErrorCode = "invalid-input",
  often = false,
): T {
  const result = schema.safeParse(value, { error: wording, jitless: !often });
  if (result.success) return result.data;
  // A misspelt field also shows as a missing one; the misspelling is the better clue.
  const { issues } = result.error;
  const issue = issues.find((each) => each.code === "unrecognized_keys") ?? issues[0];
  const field = z.core.toDotPath([
    ...(issue?.path ?? []),
    ...(issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : []),
  ]);
  const parts = [
    typeof subject === "string" ? subject : subject(),
    field,
    issue?.message.replace(/^Invalid (input|option): /, ""),
  ];
  throw new BellowsError(code, parts.filter(Boolean).join(": "), { cause: result.error, path: field });
}

/** The schema of a function. */
export const method = z.custom<unknown>((value) => typeof value === "function", "expected a function");

/** The schema of an object with these methods. */
export const having = (...methods: string[]): z.ZodType<object> =>
  z.object(Object.fromEntries(methods.map((name) => [name, method])));

/** The value at a dotted path of an unchecked object. */
export function valueAt(object: unknown, ...path: string[]): unknown {
  let value = object;
  for (const part of path) value = typeof value === "object" && value !== null ? Reflect.get(value, part) : undefined;
  return value;
}
