import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { BellowsError, type Clock } from "@bellows/core";
import { check, having, messageOf } from "@bellows/core/internal";
import { z } from "zod";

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

export function refuse(message: string, cause?: unknown): never {
  throw new BellowsError("invalid-option", message, { cause });
}

function checkTls(where: string, tls: NonNullable<ExternalGrpcOptions["tls"]>): void {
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

function isAddress(address: string): boolean {
  const port = Number(/^(?:\[[^\]\s]+\]|[^:/\s[\]]+):(\d+)$/.exec(address)?.[1]);
  return port >= 1 && port <= 65_535;
}

const pem = z.union([z.string(), z.instanceof(Uint8Array)]).optional();
const schema = z.strictObject({
  address: z
    .string()
    .refine(isAddress, { error: ({ input }) => `must be host:port or [IPv6]:port, not ${JSON.stringify(input)}` }),
  tls: z.strictObject({ ca: pem, cert: pem, key: pem }).optional(),
  timeoutMs: z.number().positive().optional(),
  inDoubtMs: z.number().positive().optional(),
  clock: having("now", "sleep").optional(),
});

export function checkOptions(where: string, options: ExternalGrpcOptions): void {
  check(schema, options, where, "invalid-option");
  if (options.tls !== undefined) checkTls(where, options.tls);
}
