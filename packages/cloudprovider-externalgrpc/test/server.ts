import { fakeCloud } from "@bellows/cloudprovider-fake";
import { manualClock } from "@bellows/core/testing";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { externalGrpcProvider } from "../src/index.ts";
import { decode, encode } from "./bytes.ts";

export const signal = new AbortController().signal;
export const failure = (code, details) => Object.assign(new Error(details), { code: status[code], details });
export const throws = (code, details) => () => Promise.reject(failure(code, details));
const entries = (record, wrap = (value) => value) =>
  Object.entries(record ?? {}).map(([k, v]) => ({ 1: k, 2: wrap(v) }));

/**
 * A server on loopback over the fake cloud, in the wire form of "1.31" or "1.35". Like real ones it has no keys, and
 * checks nothing before it lowers a size. Put a function in `override` to stand in for a call; it gets the request and
 * the usual handler.
 */
export async function startServer({ form = "1.35", group = {}, placeholders = false, credentials = undefined } = {}) {
  const clock = manualClock();
  const template = {
    labels: { "topology.kubernetes.io/zone": "a", disk: "ssd" },
    taints: [{ key: "dedicated", value: "batch", effect: "NoSchedule" }],
    allocatable: { cpu: "3920m", memory: "14Gi" },
  };
  const groups = [
    { name: "workers", zones: ["a"], running: 1, pricePerHour: 0.25, template, ...group },
    { name: "other" },
  ];
  const cloud = fakeCloud({ clock, groups, stopMs: 1000 });
  const named = (id) => cloud.groups().find(({ name }) => name === String(id));
  const resize = ({ 1: [delta], 2: [id] }) => cloud.resize(String(id), named(id).targetSize + delta);
  const old = form === "1.31";
  let templates = 0;

  const handlers = {
    Refresh: () => ({}),
    NodeGroups: () => ({ 1: cloud.groups().map((it) => ({ 1: it.name, 2: it.minSize, 3: it.maxSize, 4: "debug" })) }),
    NodeGroupTargetSize: ({ 1: [id] }) => ({ 1: named(id).targetSize }),
    NodeGroupNodes({ 1: [id] }) {
      const { instances, targetSize, failures } = named(id);
      const states = { running: 1, starting: 2, stopping: 3, parked: 9 };
      const listed = instances.map((it) => ({ 1: it.providerId, 2: { 1: states[it.state] } }));
      const missing = placeholders ? targetSize - instances.filter((it) => states[it.state] < 3).length : 0;
      const error = failures.length > 0 && { 1: "cannot-be-fulfilled", 2: "no capacity", 3: 1 };
      for (let n = 0; n < missing; n++) listed.push({ 1: `aws:///a/i-placeholder-${id}-${n}`, 2: { 1: 2, 2: error } });
      return { 1: listed };
    },
    NodeGroupIncreaseSize: resize,
    NodeGroupDecreaseTargetSize: resize,
    async NodeGroupDeleteNodes({ 1: nodes, 2: [id] }) {
      if (named(id).targetSize - nodes.length < named(id).minSize) throw failure("UNKNOWN", "min size reached");
      for (const node of nodes) {
        const providerId = String(decode(node)[1]);
        const instance = named(id).instances.find((it) => it.providerId === providerId && it.state !== "stopping");
        if (instance) await cloud.removeInstances({ group: String(id), instances: [instance], mode: "shrink" }, signal);
        else resize({ 1: [-1], 2: [id] });
      }
    },
    NodeGroupTemplateNodeInfo({ 1: [id] }) {
      const { labels, taints = [], allocatable } = named(id).template;
      const name = `template-${++templates}`;
      const shuffled = entries({ ...labels, "kubernetes.io/hostname": name });
      const node = {
        1: { 1: name, 11: templates % 2 ? shuffled : shuffled.reverse() },
        2: { 5: taints.map((taint) => ({ 1: taint.key, 2: taint.value, 3: taint.effect })) },
        3: {
          1: entries({ cpu: "64" }, (text) => ({ 1: text })),
          2: entries(allocatable, (text) => ({ 1: String(text) })),
        },
      };
      return old ? { 1: node } : { 2: encode(node) };
    },
    NodeGroupGetOptions({ 2: [defaults] }) {
      const known = old ? [1, 2, 3, 4, 5] : [1, 2, 6, 7, 8, 9, 10];
      return { 1: Object.fromEntries(known.map((field) => [field, decode(defaults)[field]])) };
    },
    PricingNodePrice(request) {
      const [start, end] = (old ? [2, 3] : [4, 5]).map((field) => decode(request[field][0])[1][0]);
      const labels = decode(request[1][0])[3].map((entry) => decode(entry));
      const [id] = labels.find((label) => String(label[1]) === "bellows/node-group")[2];
      return { 1: { double: ((named(id).pricePerHour ?? 0) * (end - start)) / 3600 } };
    },
  };

  const override = {};
  const calls = [];
  const server = new Server();
  for (const [name, usual] of Object.entries(handlers)) {
    const handle = async (call, reply) => {
      calls.push({ name, request: call.request });
      try {
        reply(null, (await (override[name] ?? usual)(call.request, () => usual(call.request))) ?? {});
      } catch (error) {
        reply(error);
      }
    };
    const serialize = (reply) => (Buffer.isBuffer(reply) ? reply : encode(reply));
    server.register(
      `/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/${name}`,
      handle,
      serialize,
      decode,
      "unary",
    );
  }
  const port = await new Promise((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", credentials ?? ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    ),
  );

  const providers = [];
  return {
    ...{ cloud, clock, override, port },
    sent: (name) => calls.filter((call) => call.name === name).map((call) => call.request),
    targetSize: () => named("workers").targetSize,
    connect(options = {}) {
      providers.push(externalGrpcProvider({ address: `127.0.0.1:${port}`, timeoutMs: 60_000, clock, ...options }));
      return providers.at(-1);
    },
    close() {
      for (const provider of providers) provider.close();
      server.forceShutdown();
    },
  };
}
