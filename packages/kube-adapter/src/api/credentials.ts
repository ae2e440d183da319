import http from "node:http";
import https from "node:https";
import { BellowsError, type Clock } from "@bellows/core";

/** The part of @kubernetes/client-node's `KubeConfig` that is used. Those of 1.4 and 2.x fit as they are. */
export interface KubeConfigLike {
  /** The cluster of the current context. */
  getCurrentCluster(): { server: string; proxyUrl?: string } | null;
  /** Adds certificates and authorisation headers to a request's options. */
  applyToHTTPSOptions(options: https.RequestOptions): Promise<void>;
}

/** Asking costs file reads or a credential plug-in's run, so an answer is shared for this long. */
const REUSE_MS = 10_000;
/** Below the idle limits of common load balancers, which drop connections without a word. */
const IDLE_SOCKET_MS = 30_000;

/** Where the API server is and how to be let in, over connections that are kept alive. */
export class Credentials {
  readonly server: string;
  readonly transport: typeof http | typeof https;
  readonly #config: KubeConfigLike;
  readonly #clock: Clock;
  /** Absent behind a proxy, where the KubeConfig's own agent is needed. */
  readonly #agent: http.Agent | undefined;
  #latest: { at: number; options: Promise<https.RequestOptions> } | undefined;

  constructor(config: KubeConfigLike, clock: Clock) {
    if (typeof config?.getCurrentCluster !== "function" || typeof config.applyToHTTPSOptions !== "function") {
      throw new BellowsError("invalid-option", "kubeConfig must be a KubeConfig of @kubernetes/client-node");
    }
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new BellowsError("invalid-option", "kubeConfig has no current cluster; load one first");
    if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
      throw new BellowsError("invalid-option", `kubeConfig's server must be an http(s) URL, not "${cluster.server}"`);
    }
    this.server = cluster.server.replace(/\/+$/, "");
    this.transport = this.server.startsWith("https:") ? https : http;
    this.#config = config;
    this.#clock = clock;
    if (!cluster.proxyUrl) this.#agent = new this.transport.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  }

  requestOptions(): Promise<https.RequestOptions> {
    const now = this.#clock.now();
    if (!this.#latest || Math.abs(now - this.#latest.at) > REUSE_MS) this.#latest = { at: now, options: this.#ask() };
    return this.#latest.options;
  }

  /** Makes the next request ask the KubeConfig again. */
  forget(): void {
    this.#latest = undefined;
  }

  /** When one connection has died silently, the idle ones probably have too. */
  dropIdleConnections(): void {
    for (const socket of Object.values(this.#agent?.freeSockets ?? {}).flat()) socket?.destroy();
  }

  async #ask(): Promise<https.RequestOptions> {
    const options: https.RequestOptions = { headers: {} };
    await this.#config.applyToHTTPSOptions(options);
    return this.#agent ? { ...options, agent: this.#agent } : options;
  }
}
