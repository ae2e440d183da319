/** What went wrong, by the caller's next move. New codes may be added. */
export type ErrorCode =
  /** Correct the named option. */
  | "invalid-option"
  /** Correct the named object or file. */
  | "invalid-input"
  /** The stored state is damaged or from a later release. It is left as it is. */
  | "unreadable-state"
  /** Another process wrote the stored state. Run one acting autoscaler at a time. */
  | "state-conflict"
  /** The cloud provider threw or gave an answer that breaks its contract. Retry. */
  | "provider-failed"
  /** The Kubernetes API or the state store failed. Retry. */
  | "cluster-failed"
  /** A call outlasted its time limit; whether it took effect is unknown. */
  | "timeout"
  /** A listener, hook or other extension threw. */
  | "extension-failed"
  /** `run`, `runOnce` or `release` was called while one of them was under way. */
  | "already-running"
  /** The leader's Lease could not be renewed. */
  | "leadership-lost"
  /** A provider failed a check of the provider contract. */
  | "contract-broken"
  /** A fault in Bellows itself. */
  | "internal";

/** Every error that Bellows raises. Tell errors apart by `code`, which survives duplicate installs. */
export class BellowsError extends Error {
  /** The same for every code. */
  override readonly name = "BellowsError";
  /** The kind of failure. */
  readonly code: ErrorCode;
  /** The option or field that is wrong, such as `headroom[0].pods`, if one is. */
  declare readonly path?: string;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown; path?: string }) {
    super(message, options);
    this.code = code;
    if (options?.path) this.path = options.path;
  }
}
