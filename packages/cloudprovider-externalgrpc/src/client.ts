import { BellowsError } from "@bellows/core";
import { Client, credentials, type ServiceError, status } from "@grpc/grpc-js";
import type { ExternalGrpcOptions } from "./options.ts";
import { type Calls, codecs, SERVICE } from "./wire.ts";

export type Call = <Name extends keyof Calls>(
  name: Name,
  request: Calls[Name][0],
  signal: AbortSignal,
) => Promise<Calls[Name][1]>;

const codeOf = (error: unknown) => ((error as Error | undefined)?.cause as Partial<ServiceError> | undefined)?.code;

export const isUnimplemented = (error: unknown): boolean => codeOf(error) === status.UNIMPLEMENTED;

export const isExhausted = (error: unknown): boolean => codeOf(error) === status.RESOURCE_EXHAUSTED;

/** Whether the server's handler is known to have ended. The other codes can come from the connection or a proxy. */
export function isServersAnswer(error: unknown): boolean {
  const code = codeOf(error);
  const unsure = [status.CANCELLED, status.DEADLINE_EXCEEDED, status.UNAVAILABLE, status.INTERNAL];
  return code !== undefined && !unsure.includes(code);
}

const WRITES: (keyof Calls)[] = ["NodeGroupIncreaseSize", "NodeGroupDecreaseTargetSize", "NodeGroupDeleteNodes"];

/** Unary calls to the server. It connects at the first call. `close` resolves once every write has ended. */
export function grpcClient({ address, tls, timeoutMs = 5000 }: ExternalGrpcOptions) {
  const pem = (text: string | undefined) => (text ? Buffer.from(text) : null);
  const security = tls ? credentials.createSsl(pem(tls.ca), pem(tls.key), pem(tls.cert)) : credentials.createInsecure();
  const codecOf = codecs();
  let client: Client | undefined;
  const writes = new Set<Promise<unknown>>();
  const connect = () =>
    new Client(`dns:${address}`, security, {
      // A retried write could be carried out twice.
      "grpc.enable_retries": 0,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_http_proxy": /^(localhost|127\.[\d.]+|\[::1\]):/.test(address) ? 0 : 1,
      "grpc.max_reconnect_backoff_ms": 10_000,
      "grpc.max_receive_message_length": 64 * 2 ** 20,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_channelz": 0,
    });

  function disconnect(): void {
    client?.close();
    client = undefined;
  }

  const send = <Name extends keyof Calls>(name: Name, request: Calls[Name][0], signal?: AbortSignal) =>
    new Promise<Calls[Name][1]>((resolve, reject) => {
      client ??= connect();
      const used = client;
      const { encode, decode } = codecOf(name);
      const options = { deadline: Date.now() + timeoutMs };
      const cancel = () => pending.cancel();
      const pending = used.makeUnaryRequest(`${SERVICE}/${name}`, encode, decode, request, options, (cause, reply) => {
        signal?.removeEventListener("abort", cancel);
        if (!cause) return resolve(reply ?? {});
        if (signal?.aborted) return reject(signal.reason);
        const late = cause.code === status.DEADLINE_EXCEEDED;
        // The connection may have died in silence. Calls that are under way on it still finish.
        if (late && client === used) disconnect();
        const subject = "id" in request ? `${name} of ${request.id}` : name;
        const message = `${subject} at ${address}: ${status[cause.code]}: ${cause.details}`;
        reject(new BellowsError(late ? "timeout" : "provider-failed", message, { cause }));
      });
      signal?.addEventListener("abort", cancel, { once: true });
    });

  const call: Call = (name, request, signal) => {
    if (signal.aborted) return Promise.reject(signal.reason);
    if (!WRITES.includes(name)) return send(name, request, signal);
    // Cancelling a write would not stop the server, only hide when it is done. So an abort merely stops the waiting.
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort, { once: true });
      const write = send(name, request)
        .then(resolve, reject)
        .finally(() => {
          signal.removeEventListener("abort", abort);
          writes.delete(write);
        });
      writes.add(write);
    });
  };

  async function close(): Promise<void> {
    while (writes.size > 0) await Promise.all(writes);
    disconnect();
  }

  return { call, close };
}
