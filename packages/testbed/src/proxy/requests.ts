/** A request to the API server, in RBAC's words. */
export interface SeenRequest {
  verb: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete";
  /** Such as `nodes` or `pods/eviction`. Empty outside the resource API. */
  resource: string;
  namespace?: string;
  name?: string;
  query: Record<string, string>;
  body: string;
  /** When it arrived, in epoch milliseconds. */
  at: number;
  /** Which of the client's connections carried it. */
  connection: number;
  /** The API server's answer, once there is one. */
  status?: number;
}

/** Chooses requests, by fields that must be equal or by a function. `{}` chooses all. */
export type Match =
  Partial<Pick<SeenRequest, "verb" | "resource" | "namespace" | "name">> | ((request: SeenRequest) => unknown);

export const matches = (match: Match, request: SeenRequest): boolean =>
  typeof match === "function"
    ? Boolean(match(request))
    : Object.entries(match).every(([key, value]) => request[key as keyof SeenRequest] === value);

const WRITES: Record<string, SeenRequest["verb"]> = { POST: "create", PUT: "update", PATCH: "patch", DELETE: "delete" };

export function describeRequest(method: string, url: string, body: string, connection: number): SeenRequest {
  const { pathname, searchParams } = new URL(url, "https://127.0.0.1");
  const parts = pathname.split("/").slice(pathname.startsWith("/apis/") ? 4 : 3);
  const namespace = parts[0] === "namespaces" && parts.length > 2 ? parts.splice(0, 2)[1] : undefined;
  const [plural = "", name, subresource] = parts;
  const query = Object.fromEntries(searchParams);
  const verb = WRITES[method] ?? (query.watch ? "watch" : name ? "get" : "list");
  const resource = subresource ? `${plural}/${subresource}` : plural;
  return { verb, resource, namespace, name, query, body, at: Date.now(), connection };
}
