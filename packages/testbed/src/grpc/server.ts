import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FakeCloud } from "@bellows/cloudprovider-fake";
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from "@grpc/grpc-js";
import { type CallName, methods, type Request } from "./protocol.ts";

/** Answers a call in the cloud's place. `usual` carries it out, and gives the true reply. */
export type Interception = (usual: () => Promise<object>, request: Request) => object | Promise<object>;

/** A fake cloud behind the externalgrpc protocol, on loopback. */
export interface GrpcCloud {
  /** The flags that point `bellows` at it. */
  flags: string[];
  /** Every call so far, with its arrival in epoch milliseconds. */
  calls: { name: CallName; request: Request; at: number }[];
  /** Takes over the next `times` calls of a name, after those already taken. Resolves when the last has arrived. */
  intercept(name: CallName, interception: Interception, times?: number): Promise<void>;
  stop(): void;
}

const GROUP_LABEL = "bellows/node-group";
const STATES = { running: 1, starting: 2, stopping: 3, parked: 9 };

/**
 * As in real servers, the cloud is read at a `Refresh` and after a write, and every write is relative and has no key:
 * one that is sent twice happens twice.
 */
function handlersFor(cloud: FakeCloud): Record<CallName, (request: Request) => object | Promise<object>> {
  let groups = cloud.groups();
  const refresh = () => {
    groups = cloud.groups();
    return {};
  };
  const named = (id: string | undefined) => {
    const group = groups.find(({ name }) => name === id);
    if (!group) throw new Error(`there is no group ${id}`);
    return group;
  };
  const resize = ({ id, delta }: Request) => {
    cloud.resize(id, (named(id).targetSize ?? 0) + delta);
    return refresh();
  };
  return {
    Refresh: refresh,
    NodeGroups: () => ({ groups: groups.map((it) => ({ id: it.name, min: it.minSize, max: it.maxSize })) }),
    NodeGroupTargetSize: ({ id }) => ({ size: named(id).targetSize }),
    NodeGroupNodes: ({ id }) => ({
      instances: named(id).instances.map((it) => ({ id: it.providerId, status: { state: STATES[it.state] } })),
    }),
    NodeGroupIncreaseSize: resize,
    NodeGroupDecreaseTargetSize: resize,
    async NodeGroupDeleteNodes({ id, nodes }) {
      const instances = named(id).instances.filter((it) => nodes.some((node) => node.providerId === it.providerId));
      await cloud.removeInstances({ group: id, instances, mode: "shrink" }, new AbortController().signal);
      return refresh();
    },
    NodeGroupTemplateNodeInfo({ id }) {
      const { template, zones } = named(id);
      const zone = zones.length === 1 && { "topology.kubernetes.io/zone": zones[0] };
      const amounts = Object.entries(template.allocatable ?? {}).map(([name, text]) => [name, { text: String(text) }]);
      const metadata = { labels: { ...template.labels, ...zone, [GROUP_LABEL]: id } };
      return {
        node: { metadata, spec: { taints: template.taints }, status: { allocatable: Object.fromEntries(amounts) } },
      };
    },
    PricingNodePrice: ({ node }) => ({ price: named(node.labels[GROUP_LABEL]).pricePerHour }),
  };
}

/** Serves `cloud`, and writes its cloud-config file into `folder`. `timeout` is the client's limit on one call. */
export async function serveCloud(cloud: FakeCloud, folder: string, { timeout = "" } = {}): Promise<GrpcCloud> {
  const handlers = handlersFor(cloud);
  const calls: GrpcCloud["calls"] = [];
  const waiting: { name: CallName; interception: Interception; left: number; done(): void }[] = [];
  const server = new Server();

  async function answer(name: CallName, request: Request): Promise<object> {
    calls.push({ name, request, at: Date.now() });
    const usual = async () => handlers[name](request);
    const taken = waiting.find((each) => each.name === name && each.left > 0);
    if (taken && --taken.left === 0) taken.done();
    return taken ? taken.interception(usual, request) : usual();
  }
  for (const { name, path, encode, decode } of methods()) {
    const handle = ({ request }: ServerUnaryCall<Request, object>, reply: sendUnaryData<object>) =>
      void answer(name, request).then((value) => reply(null, value), reply);
    server.register(path, handle, encode, decode, "unary");
  }
  const port = await new Promise<number>((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    ),
  );
  const config = join(folder, `cloud-${port}.json`);
  await writeFile(config, JSON.stringify({ address: `127.0.0.1:${port}`, grpc_timeout: timeout }));
  return {
    flags: ["--cloud-provider=externalgrpc", `--cloud-config=${config}`],
    calls,
    intercept: (name, interception, left = 1) =>
      new Promise((done) => waiting.push({ name, interception, left, done })),
    stop: () => server.forceShutdown(),
  };
}
