import { BellowsError } from "@bellows/core";

/** A mistake in a file. The command ends with status 2. */
export const badInput = (message: string, cause?: unknown) => new BellowsError("invalid-input", message, { cause });

/** A mistake on the command line. The command ends with status 2. */
export const badFlag = (message: string, cause?: unknown) => new BellowsError("invalid-option", message, { cause });

export const isMistake = (error: unknown): error is BellowsError =>
  error instanceof BellowsError && (error.code === "invalid-input" || error.code === "invalid-option");

/** Does `work`, and puts `place` in front of any mistake that it finds. */
export function at<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isMistake(error) ? new BellowsError(error.code, `${place}: ${error.message}`, { cause: error }) : error;
  }
}
