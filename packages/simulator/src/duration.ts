import { parseDuration } from "@bellows/core";
import { z } from "zod";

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
