import { BellowsError } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { type Call, describeCall } from "./resources.ts";

/** The API's account of a failure. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; retryAfterSeconds?: number; causes?: { reason?: string; message?: string }[] };
}

/** Keeps a wild Retry-After from stopping a watch for hours. */
const LONGEST_RETRY_AFTER_MS = 60_000;

/** The API server said no. It is the `cause` of the error that callers see. */
export class Refusal extends Error {
  readonly code: number;
  readonly status: Status;
  readonly retryAfterMs: number;

  constructor(code: number, status: Status, retryAfter?: string) {
    super(status.message ?? "no message");
    this.code = code;
    this.status = status;
    const seconds = Number(retryAfter ?? status.details?.retryAfterSeconds);
    this.retryAfterMs = seconds > 0 ? Math.min(seconds * 1000, LONGEST_RETRY_AFTER_MS) : 0;
  }

  /** The named object does not exist. A gateway's own 404 page does not say that. */
  get missing(): boolean {
    return this.code === 404 && this.status.reason === "NotFound" && !!this.status.details?.name;
  }

  /** Authorisation refused it, as opposed to admission, which also answers 403. */
  get lacksPermission(): boolean {
    return this.code === 403 && / cannot \w+ resource /.test(this.message);
  }
}

export function statusOf(text: string): Status {
  try {
    const status = JSON.parse(text);
    if (status?.kind === "Status") return status;
  } catch {
    // Load balancers and proxies answer in plain text.
  }
  return { message: text.trim().slice(0, 200) || undefined };
}

/** The error that a caller sees for a failed call. */
export function failure(call: Call, cause: unknown): BellowsError {
  if (cause instanceof BellowsError) return cause;
  let why = messageOf(cause);
  if (cause instanceof Refusal) {
    if (cause.lacksPermission) why = `permission is missing; grant it in the autoscaler's role (${why})`;
    else if (cause.code === 401) why = "the API server does not accept the credentials (401)";
    else why = `the API server answered ${cause.code}: ${why}`;
  }
  return new BellowsError("cluster-failed", `Could not ${describeCall(call)}: ${why}`, { cause });
}

/** The API server's refusal behind an error, if that is what it was. */
export const refusalOf = (error: unknown): Refusal | undefined =>
  error instanceof Error && error.cause instanceof Refusal ? error.cause : undefined;
