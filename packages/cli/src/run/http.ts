import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Logger } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { badFlag } from "../errors.ts";

export interface Answer {
  status?: number;
  type?: string;
  body: string | Iterable<string>;
}

/** What to answer to a GET, by path. */
export type Routes = Record<string, () => Answer | Promise<Answer>>;

/** Reads Go's `[HOST]:PORT`. Without a host, it stands for every interface. */
export function readAddress(text: string): { host: string | undefined; port: number } {
  const [, v6, name, port] = /^(?:\[([^\]]+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (!(Number(port) <= 65_535))
    throw badFlag(`${JSON.stringify(text)} is not an address such as :8085 or 127.0.0.1:8085`);
  return { host: v6 ?? (name || undefined), port: Number(port) };
}

async function answer(routes: Routes, method = "", url = ""): Promise<Answer> {
  const path = url.replace(/\?.*/s, "");
  const route = Object.hasOwn(routes, path) ? routes[path] : undefined;
  if (!route) return { status: 404, body: `Served here: ${Object.keys(routes).join(", ")}\n` };
  return method === "GET" || method === "HEAD" ? route() : { status: 405, body: "Only GET is served\n" };
}

/** Serves the routes until `signal` aborts. Resolves once it listens. */
export async function serve(
  address: ReturnType<typeof readAddress>,
  routes: Routes,
  logger: Logger,
  signal: AbortSignal,
) {
  const server = createServer(async (request, response) => {
    const reply = await answer(routes, request.method, request.url).catch((error: unknown): Answer => {
      logger.error({ error }, "Could not answer a request");
      return { status: 500, body: "Failed; see the log\n" };
    });
    response.writeHead(reply.status ?? 200, { "Content-Type": reply.type ?? "text/plain; charset=utf-8" });
    await pipeline(Readable.from(reply.body), response).catch((error: unknown) =>
      logger.debug({ error }, "An answer was cut off"),
    );
  });
  const paths = Object.keys(routes);
  await once(server.listen(address), "listening").catch((cause: unknown) => {
    throw new Error(`Could not serve ${paths.join(" and ")}: ${messageOf(cause)}`, { cause });
  });
  server.on("error", (error) => logger.error({ error }, "Could not accept a connection"));
  const close = () => server.close().closeAllConnections();
  if (signal.aborted) return close();
  signal.addEventListener("abort", close, { once: true });
  const { address: host, port } = server.address() as AddressInfo;
  logger.info({ host, port, paths }, "Listening");
}
