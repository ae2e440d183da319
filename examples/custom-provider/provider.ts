import type { CloudProvider, Instance, NodeGroup } from "@bellows/core";
import type { Machine, Pool } from "./machine-api.ts";

const STATES: Record<string, Instance["state"]> = { booting: "starting", up: "running", deleting: "stopping" };

function toInstance(machine: Machine): Instance {
  // Bellows neither counts nor touches a parked instance, so that is the safe reading of any other status.
  return { id: machine.id, nodeName: machine.hostname, zone: machine.rack, state: STATES[machine.status] ?? "parked" };
}

function toGroup(pool: Pool, readAt: number): NodeGroup {
  return {
    name: pool.name,
    readAt,
    minSize: pool.min,
    maxSize: pool.max,
    targetSize: pool.wanted,
    zones: pool.racks,
    // A first guess is enough: Bellows corrects sizes, and learns labels and taints, from real nodes.
    template: { labels: pool.labels, allocatable: { cpu: pool.cores, memory: `${pool.memoryGiB}Gi` } },
    revision: pool.image,
    instances: pool.machines.map(toInstance),
  };
}

/** A provider for the machine API at `baseUrl`. It keeps no state: caching, retries and backoff are Bellows's job. */
export function machineApiProvider(baseUrl: string, token: string): CloudProvider {
  /** Throws unless the status is 200 or one of `expected`. Bellows takes a write that throws as `unknown`. */
  async function send<Body = { message: string }>(
    request: { method: string; path: string[]; body?: object; expected?: number[] },
    signal: AbortSignal,
  ): Promise<{ status: number; body: Body }> {
    const { method, path, body, expected = [] } = request;
    const url = `${baseUrl}/${path.map(encodeURIComponent).join("/")}`;
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal });
    const { status } = response;
    if (status !== 200 && !expected.includes(status)) {
      throw new Error(`${method} ${url} answered ${status}: ${await response.text()}`);
    }
    return { status, body: (await response.json()) as Body };
  }

  return {
    async listGroups(signal) {
      // Taken before the request: the answer may miss anything that happens after this moment.
      const readAt = Date.now();
      const { body } = await send<Pool[]>({ method: "GET", path: ["pools"] }, signal);
      return body.map((pool) => toGroup(pool, readAt));
    },

    async addNodes({ key, group, zone, count, expectedSize }, signal) {
      // The API does nothing on a second PUT of the same order, so a repeat is safe, even from a new process.
      const path = ["pools", group, "orders", key];
      const order = { rack: zone, count, ifWanted: expectedSize };
      const { status, body } = await send({ method: "PUT", path, body: order, expected: [404, 409, 507] }, signal);
      if (status === 200) return { outcome: "accepted" };
      const kind = status === 409 ? "conflict" : status === 507 ? "capacity" : "configuration";
      return { outcome: "refused", kind, message: body.message };
    },

    removeInstances: ({ group, instances, mode }, signal) =>
      Promise.all(
        instances.map(async ({ id }) => {
          const path = ["pools", group, "machines", id];
          try {
            // 404 means that it is gone already, which counts as removed.
            await send({ method: "DELETE", path, body: { replace: mode === "replace" }, expected: [404] }, signal);
            return { id, outcome: "removed" };
          } catch (error) {
            return { id, outcome: "unknown", message: String(error) };
          }
        }),
      ),

    async cancelCapacity({ group, count, expectedSize }, signal) {
      // The API drops only launches that are still queued. Never do this by setting a size, which may kill a machine.
      const path = ["pools", group, "cancellations"];
      const request = { method: "POST", path, body: { count, ifWanted: expectedSize }, expected: [404, 409] };
      const { status, body } = await send<{ dropped: number; message: string }>(request, signal);
      if (status === 200) return { outcome: "cancelled", count: body.dropped };
      return { outcome: "refused", message: body.message };
    },
  };
}
