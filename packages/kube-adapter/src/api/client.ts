import type { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { BellowsError, type Clock, systemClock } from "@bellows/core";
import type { ConnectionOptions } from "../options.ts";
import { after, childOf, rest, untilAborted } from "../time.ts";
import { failure, Refusal, refusalOf, statusOf } from "./answer.ts";
import { Credentials, type KubeConfigLike } from "./credentials.ts";
import { type ApiObject, type Call, describeCall, pathOf } from "./resources.ts";
import { ServerTime } from "./server-time.ts";

const METHODS = {
  get: "GET",
  list: "GET",
  watch: "GET",
  create: "POST",
  update: "PUT",
  patch: "PATCH",
  delete: "DELETE",
};
const THROTTLED_RETRIES = 3;

/** One page of a listing. */
export interface Page {
  metadata: { resourceVersion: string; continue?: string };
  items: ApiObject[];
}

/** Raw JSON calls with time limits. A failure rejects with a `BellowsError`, an abort with the signal's reason. */
export class ApiClient {
  readonly clock: Clock;
  readonly timeoutMs: number;
  readonly serverTime = new ServerTime();
  readonly #credentials: Credentials;

  constructor(kubeConfig: KubeConfigLike, { clock = systemClock, requestTimeoutMs = 30_000 }: ConnectionOptions) {
    this.clock = clock;
    this.timeoutMs = requestTimeoutMs;
    this.#credentials = new Credentials(kubeConfig, clock);
  }

  /** Makes a call, and repeats it a few times if throttled: a throttled request has had no effect. */
  async send<T = ApiObject>(call: Call, signal?: AbortSignal): Promise<T> {
    for (let retries = 0, waitedMs = 0; ; retries++) {
      try {
        return await this.sendOnce<T>(call, signal);
      } catch (error) {
        const refusal = refusalOf(error);
        const waitMs = refusal?.retryAfterMs || 1000;
        waitedMs += waitMs;
        if (refusal?.code !== 429 || retries === THROTTLED_RETRIES || waitedMs > this.timeoutMs) throw error;
        if (!(await rest(this.clock, waitMs, signal))) throw signal?.reason;
      }
    }
  }

  sendOnce<T = ApiObject>(call: Call, signal?: AbortSignal): Promise<T> {
    return this.#limited(call, this.timeoutMs, signal, async (limit) => {
      const body = JSON.parse(await textOf(await this.#open(call, limit)));
      const whole =
        call.verb === "list" ? Array.isArray(body?.items) && body.metadata?.resourceVersion : body?.metadata;
      if (!whole) throw new Error("the answer is not a Kubernetes object");
      return body;
    });
  }

  /** One object, or `undefined` if there is none. */
  async read<T = ApiObject>(target: Omit<Call, "verb">, signal?: AbortSignal): Promise<T | undefined> {
    try {
      return await this.send<T>({ ...target, verb: "get" }, signal);
    } catch (error) {
      if (refusalOf(error)?.missing) return undefined;
      throw error;
    }
  }

  /** The server's own account of an API group, or of one version of it. `undefined` if it serves no such thing. */
  async discover<T>(group: string, version: string | undefined, signal?: AbortSignal): Promise<T | undefined> {
    const call: Call = { verb: "get", resource: { group, version: version ?? "", plural: "", namespaced: false } };
    try {
      return await this.#limited(call, this.timeoutMs, signal, async (limit) =>
        JSON.parse(await textOf(await this.#open(call, limit))),
      );
    } catch (error) {
      if (refusalOf(error)?.code === 404) return undefined;
      throw error;
    }
  }

  /** A write to an object that may have changed or gone since it was read. */
  async write<T = ApiObject>(call: Call, signal?: AbortSignal): Promise<T | "conflict" | "gone"> {
    try {
      return await this.send<T>(call, signal);
    } catch (error) {
      const refusal = refusalOf(error);
      if (refusal?.code === 409) return "conflict";
      // When creating, what is missing is the namespace, and that is a fault.
      if (refusal?.missing && call.verb !== "create") return "gone";
      throw error;
    }
  }

  /** Hands over each line of a streamed answer, reading no faster than `take` works. Fails after `silenceMs` idle. */
  stream(call: Call, silenceMs: number, signal: AbortSignal, take: (line: string) => unknown): Promise<void> {
    return this.#limited(call, silenceMs, signal, async (limit, heard) => {
      const response = await this.#open(call, limit);
      let partial = "";
      for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
        heard();
        const lines = chunk.split("\n");
        lines[0] = partial + lines[0];
        partial = lines.pop() ?? "";
        for (const line of lines) {
          limit.throwIfAborted();
          if (line) await take(line);
        }
      }
      if (partial.trim()) throw new Error("the stream ended in the middle of an event");
    });
  }

  async #limited<T>(
    call: Call,
    ms: number,
    signal: AbortSignal | undefined,
    work: (limit: AbortSignal, restartTimer: () => void) => Promise<T>,
  ): Promise<T> {
    const limit = childOf(signal);
    const expire = () => {
      this.#credentials.dropIdleConnections();
      limit.abort(new BellowsError("timeout", `Could not ${describeCall(call)}: no answer for ${ms} ms`));
    };
    let cancel = after(this.clock, ms, expire);
    try {
      return await work(limit.signal, () => {
        cancel();
        cancel = after(this.clock, ms, expire);
      });
    } catch (error) {
      throw limit.signal.aborted ? limit.signal.reason : failure(call, error);
    } finally {
      cancel();
      limit.detach();
    }
  }

  async #open(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const credentials = this.#credentials.requestOptions();
    let response = await this.#request(call, signal, credentials);
    if (response.statusCode === 401) {
      response.resume();
      this.#credentials.forget(credentials);
      response = await this.#request(call, signal, this.#credentials.requestOptions());
    }
    const code = response.statusCode ?? 0;
    if (code >= 200 && code < 300) return response;
    throw new Refusal(code, statusOf(await textOf(response)), response.headers["retry-after"]);
  }

  async #request(
    call: Call,
    signal: AbortSignal,
    credentials: Promise<RequestOptions>,
    mayRepeat = true,
  ): Promise<IncomingMessage> {
    const { server, transport } = this.#credentials;
    const options = await untilAborted(credentials, signal);
    signal.throwIfAborted();
    const method = METHODS[call.verb];
    const body = call.body && JSON.stringify(call.body);
    const headers = {
      ...options.headers,
      accept: "application/json",
      "user-agent": "bellows",
      ...(call.verb === "list" && { "accept-encoding": "gzip" }),
      ...(body && {
        "content-type": call.verb === "patch" ? "application/merge-patch+json" : "application/json",
        "content-length": Buffer.byteLength(body),
      }),
    };
    return new Promise((resolve, reject) => {
      const sentAt = performance.now();
      let answered = false;
      const request = transport.request(server + pathOf(call), { ...options, method, headers, signal }, (response) => {
        answered = true;
        this.serverTime.heard(response.headers.date, sentAt);
        resolve(response);
      });
      request.on("error", (error: NodeJS.ErrnoException) => {
        if (answered) return;
        // The server may have closed a kept connection just then. Only a read is safe to send again.
        const closed = request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (closed) this.#credentials.dropIdleConnections();
        if (closed && mayRepeat && method === "GET") resolve(this.#request(call, signal, credentials, false));
        else reject(error);
      });
      request.end(body);
    });
  }
}

async function textOf(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of response) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  return (response.headers["content-encoding"] === "gzip" ? await promisify(gunzip)(bytes) : bytes).toString();
}
