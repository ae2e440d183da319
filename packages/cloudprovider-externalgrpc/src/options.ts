import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { BellowsError, type Clock } from "@bellows/core";

/** What `externalGrpcProvider` takes. */
export interface ExternalGrpcOptions {
  /** The server, as `host:port` or `[IPv6]:port`. */
  address: string;
  /** PEM text: the server's authority and, for mutual TLS, the client's certificate and key. Default: no TLS. */
  tls?: { ca: string; cert?: string; key?: string };
  /** The time limit of one gRPC call, in milliseconds. Default: 5,000. */
  timeoutMs?: number;
  /** How long a write that has not shown may still take effect, and so bars others, in milliseconds. Default: 120,000. */
  inDoubtMs?: number;
  /** Default: the system clock. */
  clock?: Clock;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function refuse(message: string, cause?: unknown): never {
  throw new BellowsError("invalid-option", message, { cause });
}

export function refuseUnknown(where: string, value: unknown, known: string[]): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    refuse(`${where} must be a map of ${known.join(", ")}`);
  }
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) refuse(`${where} has no setting ${unknown}; it has ${known.join(", ")}`);
}

function checkTls(where: string, tls: NonNullable<ExternalGrpcOptions["tls"]>): void {
  refuseUnknown(`${where}: tls`, tls, ["ca", "cert", "key"]);
  if (!tls.cert !== !tls.key) refuse(`${where}: tls.cert and tls.key go together`);
  const attempt = (problem: string, parse: () => unknown) => {
    try {
      parse();
    } catch (cause) {
      refuse(`${where}: ${problem}: ${messageOf(cause)}`, cause);
    }
  };
  attempt("the authority is not a PEM certificate", () => new X509Certificate(tls.ca));
  attempt("cert and key are not a PEM certificate and its key", () => createSecureContext(tls));
}

export function checkOptions(where: string, options: ExternalGrpcOptions): void {
  refuseUnknown(where, options, ["address", "tls", "timeoutMs", "inDoubtMs", "clock"]);
  const port = Number(/^(?:\[[^\]\s]+\]|[^:/\s[\]]+):(\d+)$/.exec(options.address)?.[1]);
  if (!(port >= 1 && port <= 65_535)) {
    refuse(`${where}: address must be host:port or [IPv6]:port, not ${JSON.stringify(options.address)}`);
  }
  for (const name of ["timeoutMs", "inDoubtMs"] as const) {
    const ms = options[name] ?? 1;
    if (!(Number.isFinite(ms) && ms > 0)) refuse(`${where}: ${name} must be a number of milliseconds above 0`);
  }
  if (options.tls !== undefined) checkTls(where, options.tls);
}
