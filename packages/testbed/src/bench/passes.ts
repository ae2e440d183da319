// Runs a loop over one cluster in this process, and prints what its passes cost as JSON. main.ts starts it.
import {
  type ClusterFeed,
  createAutoscaler,
  createSnapshot,
  groupFromDocument,
  type NodeGroup,
  type ObjectKind,
} from "@bellows/core";
import { dimensions } from "./dimensions.ts";
import { workloads } from "./workloads.ts";

interface Item {
  kind: ObjectKind | "NodeGroup";
  metadata: { name: string };
  spec?: { nodeName?: string };
}

export interface PassCosts {
  /** The median pass that plans afresh, and the longest that any pass held the event loop. */
  passMs: number;
  holdMs: number;
  /** For a workload, once its orders are placed: the median pass with 1% of the running pods replaced, and with no change. */
  quietMs?: number;
  stillMs?: number;
  peakMiB: number;
}

const [name = "", size = "1", seed = "1"] = process.argv.slice(2);
const made = dimensions[name]?.make(Number(size)) ?? { objects: workloads[name]?.(Number(seed), Number(size)) ?? [] };
const items = made.objects.flat(Infinity) as Item[];
let now = Date.UTC(2030, 0, 1);
const snapshot = createSnapshot();
for (const item of items) if (item.kind === "Node") snapshot.add(item);
const groups = items
  .filter(({ kind }) => kind === "NodeGroup")
  .map((item) => groupFromDocument(item, { snapshot, now }));

/** The lesser of CPU and wall time, so that neither a busy machine nor the collector's threads count. */
function stopwatch(): () => number {
  const [cpu, wall] = [process.cpuUsage(), performance.now()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    return Math.min((user + system) / 1000, performance.now() - wall);
  };
}

let [feed, change, takesOrders]: [ClusterFeed | undefined, () => void, boolean] = [undefined, () => {}, false];
let [sincePass, sincePause, holdMs, listing] = [stopwatch(), stopwatch(), 0, [] as NodeGroup[]];
async function pause(): Promise<undefined> {
  holdMs = Math.max(holdMs, sincePause());
  await new Promise(setImmediate);
  sincePause = stopwatch();
}
// A real call lets the event loop turn.
const refuse = () => pause().then(() => Promise.reject(new Error("the benchmark's cluster cannot be changed")));
const loop = createAutoscaler({
  options: { ...made.options, scaleDown: { ...made.options?.scaleDown, softTaintsPerPass: 0 } },
  clock: {
    now: () => now,
    async sleep(ms, signal) {
      if (ms > 0) return new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
      await pause();
    },
  },
  cluster: {
    async watch(given) {
      if (!feed) for (const item of items) if (item.kind !== "NodeGroup") given.upsert(item.kind, item);
      feed = given;
      change();
      listing = groups.map((group) => ({
        ...group,
        readAt: now,
        instances: group.instances.map((each) => ({ ...each })),
      }));
      sincePass = sincePause = stopwatch();
      return { stalenessMs: () => 0 };
    },
    // No node can be tainted, so drains stay in flight.
    ...{ readNode: pause, listPodsOn: async () => [], patchNode: refuse, evictPod: refuse, deleteNode: refuse },
  },
  provider: {
    listGroups: async () => listing,
    async addNodes({ group: name, key, count, zone }) {
      const group = groups.find((each) => each.name === name);
      if (!takesOrders || !group) return { outcome: "refused", kind: "conflict", message: "not yet" };
      group.instances.push(
        ...Array.from({ length: count }, (_, i) => ({ id: `${key}-${i}`, state: "starting" as const, zone })),
      );
      group.targetSize &&= group.instances.length;
      return { outcome: "accepted" };
    },
    ...{ removeInstances: refuse, cancelCapacity: refuse },
  },
});

async function medianOf(passes: number): Promise<number> {
  const times: number[] = [];
  while (times.length < passes) {
    await loop.runOnce();
    holdMs = Math.max(holdMs, sincePause());
    times.push(sincePass());
    now += 1000;
  }
  return Math.round(times.sort((a, b) => a - b)[passes >> 1] ?? Number.NaN);
}

let serial = 0;
change = () => feed?.upsert("Namespace", { metadata: { name: "bench", labels: { serial: String(serial++) } } });
await medianOf(1);
const costs: PassCosts = { passMs: await medianOf(3), holdMs: 0, peakMiB: 0 };

if (!dimensions[name]) {
  takesOrders = true;
  change = () => {};
  await medianOf(4);
  costs.stillMs = await medianOf(21);
  const running = items.filter(({ kind, spec }) => kind === "Pod" && spec?.nodeName);
  // Its pending pods are given up, so that the cluster comes to rest.
  change = () => {
    for (const item of items) if (item.kind === "Pod" && !item.spec?.nodeName) feed?.remove("Pod", item);
    for (const group of groups) {
      group.instances = group.instances.filter(({ state }) => state === "running");
      group.targetSize &&= group.instances.length;
    }
  };
  await medianOf(3);
  change = () => {
    for (let at = serial++ % 100; at < running.length; at += 100) {
      const old = running[at] as Item;
      feed?.remove("Pod", old);
      running[at] = { ...old, metadata: { ...old.metadata, name: `${old.metadata.name}-again` } };
      feed?.upsert("Pod", running[at] as Item);
    }
  };
  if (running.length >= 100) costs.quietMs = await medianOf(21);
}
const peakMiB = Math.round(process.resourceUsage().maxRSS / 1024);
console.log(JSON.stringify({ ...costs, holdMs: Math.round(holdMs), peakMiB }));
