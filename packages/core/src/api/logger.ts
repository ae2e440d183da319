/** A structured logger; pino's fits as it is. */
export interface Logger {
  /** Detail for tracing one pass. */
  debug(fields: object, message: string): void;
  /** Something was done. */
  info(fields: object, message: string): void;
  /** Something needs a person's attention. */
  warn(fields: object, message: string): void;
  /** Something failed. */
  error(fields: object, message: string): void;
}
