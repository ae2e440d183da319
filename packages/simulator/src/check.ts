import { BellowsError, type ErrorCode, parseDuration } from "@bellows/core";
import { z } from "zod";

/** Parses `value`, or throws an error that names `subject` and the first field at fault. */
export function check<T>(schema: z.ZodType<T>, value: unknown, subject: string, code: ErrorCode = "invalid-input"): T {
  const result = schema.safeParse(value, {
    error: (issue) => (issue.code === "invalid_type" && issue.input === undefined ? "is required" : undefined),
  });
  if (result.success) return result.data;
  // A misspelt field also shows as a missing one; the misspelling is the better clue.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const field = z.core.toDotPath([...(issue?.path ?? []), ...unknown]);
  const problem = unknown.length > 0 ? "is not a known field" : issue?.message;
  throw new BellowsError(code, [subject, field, problem].filter(Boolean).join(": "), { cause: result.error });
}

const NOT_A_DURATION = "expected a duration such as 30s, 10m or 1h30m";

/** A Go duration that is not negative, read as milliseconds. */
export const duration = z.union([z.string(), z.literal(0)], NOT_A_DURATION).transform((text, context) => {
  try {
    const ms = parseDuration(String(text));
    if (ms >= 0) return ms;
  } catch {
    // Reported below, with the field's name.
  }
  context.addIssue({ code: "custom", message: `${NOT_A_DURATION}, not ${JSON.stringify(text)}` });
  return z.NEVER;
});
