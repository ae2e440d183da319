import type { Logger } from "@bellows/core";

export type Log = (level: keyof Logger, message: string) => void;

/** Logs with fixed fields from background work, which a throwing logger must not end. */
export const safeLog =
  (logger: Logger | undefined, fields: object): Log =>
  (level, message) => {
    try {
      logger?.[level](fields, message);
    } catch {
      // There is nowhere left to report to.
    }
  };
