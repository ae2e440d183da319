import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Machine {
  id: string;
  hostname: string;
  rack: string;
  status: string;
}

export interface Pool {
  name: string;
  min: number;
  max: number;
  /** Machines that are booting or up, and launches that are queued. */
  wanted: number;
  racks: string[];
  image: string;
  cores: number;
  memoryGiB: number;
  labels: Record<string, string>;
  machines: Machine[];
}

type Request = { rack: string; count: number; ifWanted: number; replace: boolean };

/** A stand-in, on loopback, for an in-house machine API with one pool. Machines change only at `tick`. */
export async function startMachineApi(token: string) {
  const pool: Pool = {
    ...{ name: "workers", min: 0, max: 10, wanted: 0, racks: ["rack-1", "rack-2"], machines: [] },
    ...{ image: "worker-1", cores: 8, memoryGiB: 30, labels: { pool: "workers" } },
  };
  const faults = { soldOut: false, stalled: false, down: false, dropNextReply: false };
  const orders = new Set<string>();
  const queuedRacks: string[] = [];
  let serial = 0;

  function answer(method: string | undefined, url: string, request: Request): [status: number, body: object] {
    const [, , name, resource, id = ""] = url.split("/").map(decodeURIComponent);
    if (faults.down) return [503, { message: "try later" }];
    if (method === "GET" && url === "/pools") return [200, [pool]];
    if (name !== pool.name) return [404, { message: `no pool ${name}` }];

    if (method === "DELETE" && resource === "machines") {
      const machine = pool.machines.find((it) => it.id === id && it.status !== "deleting");
      if (!machine) return [404, { message: `no machine ${id}` }];
      machine.status = "deleting";
      if (request.replace) queuedRacks.push(machine.rack);
      else pool.wanted--;
      return [200, {}];
    }
    if (resource === "orders" && orders.has(id)) return [200, {}];
    if (request.ifWanted !== pool.wanted) return [409, { message: `the pool wants ${pool.wanted} machines by now` }];
    if (method === "PUT" && resource === "orders") {
      if (faults.soldOut) return [507, { message: `${request.rack} is full` }];
      orders.add(id);
      queuedRacks.push(...Array<string>(request.count).fill(request.rack));
      pool.wanted += request.count;
      return [200, {}];
    }
    if (method === "POST" && resource === "cancellations") {
      const dropped = queuedRacks.splice(0, Math.min(request.count, pool.wanted - pool.min)).length;
      pool.wanted -= dropped;
      return [200, { dropped }];
    }
    return [405, { message: `cannot ${method} ${url}` }];
  }

  const server = createServer(async (request, response) => {
    try {
      const body = JSON.parse((await text(request)) || "{}");
      const allowed = request.headers.authorization === `Bearer ${token}`;
      const [status, reply] = allowed
        ? answer(request.method, request.url ?? "", body)
        : [401, { message: "bad token" }];
      if (faults.dropNextReply) response.destroy();
      else response.writeHead(status).end(JSON.stringify(reply));
      faults.dropNextReply = false;
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ message: String(error) }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    pool,
    faults,
    /** Finishes deletions and boots, and starts the queued launches. */
    tick(): void {
      pool.machines = pool.machines.filter(({ status }) => status !== "deleting");
      for (const machine of pool.machines) if (machine.status === "booting") machine.status = "up";
      for (const rack of faults.stalled ? [] : queuedRacks.splice(0)) {
        serial++;
        pool.machines.push({ id: `m-${serial}`, hostname: `worker-${serial}`, rack, status: "booting" });
      }
    },
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}
