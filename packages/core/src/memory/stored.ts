// The stored format. A change to it needs a new version and a migration, unless it only adds an optional field.
import { z } from "zod";
import { BellowsError } from "../api/errors.ts";
import { taint } from "../model/taints.ts";
import { check, valueAt } from "../util/check.ts";

export const MEMORY_VERSION = 1;

const text = z.string();
const number = z.number();
const labels = z.record(text, text);
const amounts = z.record(text, number);
const podMark = z.object({ key: text, uid: text });

const learned = z.object({
  /** When a node last confirmed it. */
  seenAt: number,
  labels,
  /** Keys whose value is the node's zone, and keys whose value is its name. */
  zoneKeys: z.array(text),
  nameKeys: z.array(text),
  zoneLabels: z.record(text, labels),
  taints: z.array(taint),
  /** The birth of the node that taught the taints. Any healthy node from then on can refute them. */
  taintsSince: number,
  allocatable: amounts,
  capacity: amounts,
  volumeLimits: amounts,
  /** Declared taints that nodes lose as they start. `watched`: a node was seen to lose it. */
  shed: z.array(z.object({ taint, watched: z.boolean() })).optional(),
  /** What the kubelets declare. */
  features: z.array(text).optional(),
  /** The largest volume that a new node's own disks give, by storage class, in thousandths of a byte. */
  storage: amounts.optional(),
  /** The pods that every node runs. For a DaemonSet's, only what admission adds to its template. */
  nodePods: z
    .array(
      z.object({
        key: text,
        daemonSet: z.boolean(),
        requests: amounts,
        ports: z.array(z.object({ hostPort: number, protocol: text, hostIP: text })),
      }),
    )
    .optional(),
});

const group = z.object({
  name: text,
  listedAt: number,
  revision: text.optional(),
  /** Nodes born before this are of an older revision. */
  revisedAt: number,
  learned: learned.optional(),
  /** How often a learned fact has expired. */
  lapses: number,
  probed: z.boolean(),
  /** Young nodes: the taints that they were born with, if seen, and whether their boot is over. */
  newborns: z.array(z.object({ uid: text, born: z.array(taint).optional(), settled: z.boolean() })),
  /** Shapes that a node bought for them did not take. */
  misfits: z.array(z.object({ shape: text, zone: text, since: number, until: number, count: number, message: text })),
  backoffs: z.array(
    z.object({
      zone: text,
      count: number,
      failedAt: number,
      until: number,
      kind: z.enum(["capacity", "quota", "configuration", "timeout"]),
      message: text,
    }),
  ),
  /** While an order is open: the instances seen so far, so that new ones can be told. */
  known: z.array(text),
  /** Instances without a node, and since when. An `inherited` one had none when its group was first seen. */
  nodeless: z.array(z.object({ id: text, since: number, overdue: z.boolean(), inherited: z.boolean().optional() })),
  /** Instances that we terminated, for as long as they are listed. */
  terminated: z.array(z.object({ id: text, at: number })),
  /** Since when the target size has exceeded the instances by more than our orders explain. */
  gapSince: number.optional(),
  /** How much of that excess is known not to come. */
  deadGap: number,
  /** The zones in which that was ordered, with a count for each. */
  deadZones: z.array(z.object({ zone: text, count: number })).optional(),
  /** The target size after our last write, which stands in for any earlier reading. */
  written: z.object({ size: number, at: number }).optional(),
  /** When the provider last failed to cancel that excess. Absent once there is none. */
  cancelRefusedAt: number.optional(),
  /** How many orders in a row were refused as conflicts. */
  conflicts: number.optional(),
  /** How long its last node took from order to ready. */
  bootMs: number.optional(),
  cleanedAt: number.optional(),
  grewAt: number.optional(),
  shrankAt: number.optional(),
});

const order = z.object({
  key: text,
  group: text,
  /** Absent if the cloud chooses. */
  zone: text.optional(),
  count: number,
  expectedSize: number.optional(),
  purpose: z.enum(["pending-pods", "min-size", "probe", "relocation", "replacement"]),
  /** `unknown`: it may or may not have arrived. `unverified`: a repeat found the group changed, perhaps by it. */
  status: z.enum(["unknown", "unverified", "accepted"]),
  attempts: number,
  createdAt: number,
  answeredAt: number,
  /** The nodes still expected or watched, with the shapes and counts that each was packed for. */
  nodes: z.array(
    z.object({
      zone: text,
      pinned: z.boolean(),
      shapes: z.array(z.tuple([text, number])),
      instance: text.optional(),
      listed: z.boolean().optional(),
      settledAt: number.optional(),
    }),
  ),
});

const timer = z.object({
  node: text,
  uid: text,
  since: number,
  /** The destination of each of its pods, in the order of placement. It is not stored, as a pass rebuilds it. */
  claims: z.array(z.tuple([text, text])).optional(),
});

/** How far a drain or a move has come with the hook and the eviction API. */
const progress = {
  /** When its present phase began. */
  phaseAt: number,
  askAgainAt: number.optional(),
  blockedSince: number.optional(),
  evictedAt: number.optional(),
};

const drain = z.object({
  node: text,
  uid: text,
  group: text,
  instance: text,
  purpose: z.enum(["unneeded", "unready", "replacement"]),
  empty: z.boolean(),
  unneededSince: number,
  phase: z.enum(["tainting", "settling", "evicting", "finishing", "terminating", "terminated"]),
  ...progress,
  /** The DaemonSet pods that were evicted last. */
  daemons: z.array(text).optional(),
});

const move = z.object({
  key: text,
  kind: z.enum(["family", "make-room"]),
  from: text,
  to: text,
  phase: z.enum(["tainting", "settling", "leading", "following"]),
  ...progress,
  tries: number,
  /** Evicted first; the followers go once these have landed well. */
  leaders: z.array(podMark.extend({ owner: text })),
  followers: z.array(podMark.extend({ owner: text })),
  /** The pending pods that it is for. */
  wanted: z.array(podMark),
  /** The leaders' owners' pods before the last eviction, so that replacements can be told. */
  siblings: z.array(text),
  graceMs: number,
  /** The topology that the family is tied by. Default: the host. */
  topologyKey: text.optional(),
  /** How many pending pods of the same owners it does not expect to serve. Default: 0. */
  spare: number.optional(),
  /** Nodes that are tainted NoSchedule, tainted PreferNoSchedule, and kept from scale-down. */
  closed: z.array(text),
  avoided: z.array(text),
  held: z.array(text),
});

const swap = z.object({
  /** The old nodes that have yet to go. */
  nodes: z.array(text),
  all: z.array(text),
  orderedAt: number,
  ordered: number,
  /** The new nodes. */
  held: z.array(text),
  savingPerHour: number,
  phase: z.enum(["buying", "checking", "draining"]),
  phaseAt: number,
});

const schema = z.object({
  version: z.literal(MEMORY_VERSION),
  plannedAt: number,
  /** Counts orders, for their keys. */
  sequence: number,
  groups: z.array(group),
  orders: z.array(order),
  timers: z.array(timer),
  drains: z.array(drain),
  /** Nodes and families that are left alone after a failure. */
  holds: z.array(z.object({ key: text, until: number, count: number, vetoed: z.boolean(), message: text })),
  unreadyRemovedAt: z.array(number),
  move: move.optional(),
  swap: swap.optional(),
  /** The lowest cost at which a swap began under this workload, and how many since have not lowered it. */
  swapGuard: z.object({ workload: text, cost: number, misses: number, at: number }).optional(),
  swapSearch: z.object({ at: number, round: number }).optional(),
});

type Stored = z.infer<typeof schema>;
type StoredGroup = z.infer<typeof group>;
export type PlannerMemory = Omit<Stored, "groups"> & { groups: GroupMemory[] };
export type GroupMemory = Omit<StoredGroup, "newborns" | "misfits"> & {
  startingNodes: StoredGroup["newborns"];
  rejectedShapes: StoredGroup["misfits"];
};
export type Learned = z.infer<typeof learned>;
export type Order = z.infer<typeof order>;
export type OrderedNode = Order["nodes"][number];
export type Timer = z.infer<typeof timer>;
export type Drain = z.infer<typeof drain>;
export type Move = z.infer<typeof move>;
export type Backoff = GroupMemory["backoffs"][number];

export const emptyMemory = (): PlannerMemory => ({
  version: MEMORY_VERSION,
  plannedAt: 0,
  sequence: 0,
  groups: [],
  orders: [],
  timers: [],
  drains: [],
  holds: [],
  unreadyRemovedAt: [],
});

export const emptyGroupMemory = (name: string, now: number): GroupMemory => ({
  name,
  listedAt: now,
  revisedAt: 0,
  lapses: 0,
  probed: false,
  startingNodes: [],
  rejectedShapes: [],
  backoffs: [],
  known: [],
  nodeless: [],
  terminated: [],
  deadGap: 0,
});

/** Checks a memory and returns a deep copy of it. */
export function readMemory(value: unknown, often = false): PlannerMemory {
  const version = valueAt(value, "version");
  if (typeof version === "number" && version > MEMORY_VERSION) {
    const message = `the stored state has version ${version}, from a later release; this one reads up to ${MEMORY_VERSION}`;
    throw new BellowsError("unreadable-state", message);
  }
  const stored = check(schema, value, () => "the stored state", "unreadable-state", often);
  return {
    ...stored,
    groups: stored.groups.map(({ newborns, misfits, ...rest }) => ({
      ...rest,
      startingNodes: newborns,
      rejectedShapes: misfits,
    })),
  };
}

export const writeMemory = (memory: PlannerMemory): Stored => ({
  ...memory,
  groups: memory.groups.map(({ startingNodes, rejectedShapes, ...rest }) => ({
    ...rest,
    newborns: startingNodes,
    misfits: rejectedShapes,
  })),
});

const DAY = 24 * 3600_000;

/** Leaves something alone for `initialMs`, and twice as long after each further failure. */
export function hold(
  memory: PlannerMemory,
  key: string,
  now: number,
  initialMs: number,
  message: string,
  vetoed = false,
) {
  const count = memory.holds.find((each) => each.key === key)?.count ?? 0;
  // A veto costs no eviction, so asking again soon does no harm.
  const until = now + Math.min(DAY, vetoed ? initialMs : initialMs * 2 ** count);
  memory.holds = memory.holds.filter((each) => each.key !== key);
  memory.holds.push({ key, until, count: vetoed ? count : Math.min(count + 1, 20), vetoed, message });
}

export const heldBy = (memory: PlannerMemory, key: string, now: number) =>
  memory.holds.find((each) => each.key === key && each.until > now);

export function forgetOldHolds(memory: PlannerMemory, now: number): void {
  memory.holds = memory.holds.filter(({ until }) => now < until + DAY).slice(-1000);
}
