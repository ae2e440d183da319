import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import type { Manifest } from "../../control-plane/api.ts";
import { describeRequest, type SeenRequest } from "../../proxy/requests.ts";

type Json = Record<string, unknown>;
const isRecord = (value: unknown): value is Json => typeof value === "object" && !!value && !Array.isArray(value);

function merged(base: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const before = isRecord(base) ? base : {};
  return { ...before, ...Object.fromEntries(Object.keys(patch).map((key) => [key, merged(before[key], patch[key])])) };
}

/** One kind's objects as JSON by name, its changes since the server started, and its watchers. */
class Collection {
  readonly objects = new Map<string, string>();
  readonly changes: { version: number; line: string }[] = [];
  readonly watchers = new Set<ServerResponse>();
  listing: { version: number; items: string[] } = { version: 0, items: [] };
}

/**
 * As much of an API server as a benchmark needs, over plain HTTP on loopback: paged listings, watches and writes. It
 * checks nothing, has one namespace's worth of names, and serves one listing of a kind at a time.
 */
export async function startReplayServer(objects: Manifest[], folder: string) {
  const collections = new Map<string, Collection>();
  let version = 1;
  let firstRequestAt = Number.POSITIVE_INFINITY;
  function collectionOf(resource: string): Collection {
    const collection = collections.get(resource) ?? new Collection();
    collections.set(resource, collection);
    return collection;
  }

  function change(resource: string, type: "MODIFIED" | "DELETED" | "initial", object: Pick<Manifest, "metadata">) {
    const { objects, changes, watchers } = collectionOf(resource);
    const { name } = object.metadata;
    const json = JSON.stringify({
      ...object,
      metadata: { uid: name, ...object.metadata, resourceVersion: `${++version}` },
    });
    if (type === "DELETED") objects.delete(name);
    else objects.set(name, json);
    if (type === "initial") return json;
    const line = `{"type":"${type}","object":${json}}\n`;
    changes.push({ version, line });
    for (const watcher of watchers) watcher.write(line);
    return json;
  }
  const resourceOf = ({ kind }: Manifest) => `${kind.toLowerCase()}s`;
  for (const object of objects) change(resourceOf(object), "initial", object);

  function list(collection: Collection, { fieldSelector, limit, continue: token }: SeenRequest["query"]): string {
    // Only single names are asked for by field, and none of them exists.
    if (fieldSelector) return `{"metadata":{"resourceVersion":"${version}"},"items":[]}`;
    if (!token) collection.listing = { version, items: [...collection.objects.values()] };
    const { items, version: listed } = collection.listing;
    const from = Number(token ?? 0);
    const to = from + Number(limit ?? items.length);
    const metadata = { resourceVersion: `${listed}`, continue: to < items.length ? `${to}` : undefined };
    return `{"metadata":${JSON.stringify(metadata)},"items":[${items.slice(from, to)}]}`;
  }

  function watch({ changes, watchers }: Collection, query: SeenRequest["query"], response: ServerResponse) {
    response.flushHeaders();
    if (!query.fieldSelector) {
      for (const missed of changes) if (missed.version > Number(query.resourceVersion)) response.write(missed.line);
      watchers.add(response);
    }
    const end = () => {
      clearTimeout(timer);
      watchers.delete(response);
      response.end();
    };
    const timer = setTimeout(end, Number(query.timeoutSeconds) * 1000);
    response.on("close", end);
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const {
      verb,
      resource,
      name = "",
      query,
      body,
      at,
    } = describeRequest(request.method ?? "", request.url ?? "", await text(request), 0);
    firstRequestAt = Math.min(firstRequestAt, at);
    const collection = collectionOf(resource);
    if (verb === "watch") return watch(collection, query, response);
    if (verb === "list") {
      return response.setHeader("content-encoding", "gzip").end(gzipSync(list(collection, query), { level: 1 }));
    }
    if (resource === "selfsubjectaccessreviews") return response.end('{"status":{"allowed":true}}');
    if (verb === "create") return response.end(change(resource, "MODIFIED", JSON.parse(body)));
    const stored = collection.objects.get(name);
    if (!stored)
      return response.writeHead(404).end(JSON.stringify({ kind: "Status", reason: "NotFound", details: { name } }));
    if (verb === "get") return response.end(stored);
    const after = merged(JSON.parse(stored), JSON.parse(body)) as Manifest;
    return response.end(change(resource, verb === "delete" ? "DELETED" : "MODIFIED", after));
  }

  const server = createServer({ keepAliveTimeout: 90_000 }, (request, response) => {
    answer(request, response).catch((error) => response.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    "insecure-skip-tls-verify": true,
  };
  const kubeconfigPath = join(folder, "kubeconfig");
  const config = {
    "current-context": "replay",
    clusters: [{ name: "replay", cluster }],
    users: [{ name: "replay", user: {} }],
    contexts: [{ name: "replay", context: { cluster: "replay", user: "replay" } }],
  };
  await writeFile(kubeconfigPath, JSON.stringify(config));
  return {
    kubeconfigPath,
    /** In epoch milliseconds. */
    firstRequestAt: () => firstRequestAt,
    put: (object: Manifest) => void change(resourceOf(object), "MODIFIED", object),
    remove: (object: Manifest) => void change(resourceOf(object), "DELETED", object),
    /** Ends a resource's watches with a 410, which forces a new listing. Tells how many there were. */
    expire(resource: string): number {
      const watchers = [...collectionOf(resource).watchers];
      collectionOf(resource).watchers.clear();
      for (const watcher of watchers) watcher.end('{"type":"ERROR","object":{"code":410}}\n');
      return watchers.length;
    },
    isWatched: (resource: string) => collectionOf(resource).watchers.size > 0,
    stop: () => server.close().closeAllConnections(),
  };
}
