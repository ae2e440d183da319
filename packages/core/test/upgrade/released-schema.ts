// What the first release demands of stored state. A rollback must be able to read all that is stored, so never change it.
import { z } from "zod";

const text = z.string();
const number = z.number();
const labels = z.record(text, text);
const amounts = z.record(text, number);
const taint = z.object({
  key: text,
  value: text.nullish(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
});
const podMark = z.object({ key: text, uid: text });

const learned = z.object({
  seenAt: number,
  labels,
  zoneKeys: z.array(text),
  nameKeys: z.array(text),
  zoneLabels: z.record(text, labels),
  taints: z.array(taint),
  taintsSince: number,
  allocatable: amounts,
  capacity: amounts,
  volumeLimits: amounts,
});

const group = z.object({
  name: text,
  listedAt: number,
  revision: text.optional(),
  revisedAt: number,
  learned: learned.optional(),
  lapses: number,
  probed: z.boolean(),
  newborns: z.array(z.object({ uid: text, born: z.array(taint).optional(), settled: z.boolean() })),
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
  known: z.array(text),
  nodeless: z.array(z.object({ id: text, since: number, overdue: z.boolean(), inherited: z.boolean().optional() })),
  terminated: z.array(z.object({ id: text, at: number })),
  gapSince: number.optional(),
  deadGap: number,
  deadZones: z.array(z.object({ zone: text, count: number })).optional(),
  written: z.object({ size: number, at: number }).optional(),
  cancelRefusedAt: number.optional(),
  cleanedAt: number.optional(),
  grewAt: number.optional(),
  shrankAt: number.optional(),
});

const order = z.object({
  key: text,
  group: text,
  zone: text.optional(),
  count: number,
  expectedSize: number.optional(),
  purpose: z.enum(["pending-pods", "min-size", "probe", "relocation", "replacement"]),
  status: z.enum(["unknown", "unverified", "accepted"]),
  attempts: number,
  createdAt: number,
  answeredAt: number,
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
  claims: z.array(z.tuple([text, text])).optional(),
});

const progress = {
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
  leaders: z.array(podMark.extend({ owner: text })),
  followers: z.array(podMark.extend({ owner: text })),
  wanted: z.array(podMark),
  siblings: z.array(text),
  graceMs: number,
  topologyKey: text.optional(),
  spare: number.optional(),
  closed: z.array(text),
  avoided: z.array(text),
  held: z.array(text),
});

const swap = z.object({
  nodes: z.array(text),
  all: z.array(text),
  orderedAt: number,
  ordered: number,
  held: z.array(text),
  savingPerHour: number,
  phase: z.enum(["buying", "checking", "draining"]),
  phaseAt: number,
});

export const releasedSchema = z.object({
  version: z.literal(1),
  plannedAt: number,
  sequence: number,
  groups: z.array(group),
  orders: z.array(order),
  timers: z.array(timer),
  drains: z.array(drain),
  holds: z.array(z.object({ key: text, until: number, count: number, vetoed: z.boolean(), message: text })),
  unreadyRemovedAt: z.array(number),
  move: move.optional(),
  swap: swap.optional(),
  swapGuard: z.object({ workload: text, cost: number, misses: number, at: number }).optional(),
  swapSearch: z.object({ at: number, round: number }).optional(),
});
