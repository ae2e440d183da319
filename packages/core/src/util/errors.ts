import { BellowsError, type ErrorCode } from "../api/errors.ts";

/** The text of anything that was thrown. */
export function messageOf(error: unknown): string {
  try {
    return error instanceof Error ? error.message || String(Reflect.get(error, "code") ?? error.name) : String(error);
  } catch {
    return "an error without a text";
  }
}

/** Gives a foreign error a code and says what was being done; one of ours passes through. */
export function asBellowsError(error: unknown, code: ErrorCode, doing: string): BellowsError {
  if (error instanceof BellowsError) return error;
  return new BellowsError(code, `${doing}: ${messageOf(error)}`, { cause: error });
}
