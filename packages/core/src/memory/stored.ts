// The stored format. An earlier release refuses a higher version and unknown values, but passes over unknown fields.
// So whatever is new goes into a new, optional field.
import { z } from "zod";
import { BellowsError } from "../api/errors.ts";
import { check, valueAt } from "../util/check.ts";
import type { Immutable } from "../util/immutable.ts";
import { storedCommands } from "./commands.ts";
import { storedGang } from "./gangs.ts";
import { readGroup, storedGroup, storedOrder, writeGroup } from "./group-records.ts";
import type { PlannerMemory } from "./memory.ts";
import { inFlight, migrate } from "./migrate.ts";

const MEMORY_VERSION = 1;

const text = z.string();
const number = z.number();

const schema = inFlight.extend({
  version: z.literal(MEMORY_VERSION),
  plannedAt: number,
  sequence: number,
  groups: z.array(storedGroup),
  orders: z.array(storedOrder),
  timers: z.array(
    z.object({ node: text, uid: text, since: number, claims: z.array(z.tuple([text, text])).optional() }),
  ),
  commands: storedCommands.optional(),
  holds: z.array(z.object({ key: text, until: number, count: number, vetoed: z.boolean(), message: text })),
  approvals: z.array(z.object({ uid: text, at: number })).optional(),
  unreadyRemovedAt: z.array(number),
  resumeAt: z.object({ reserve: text.optional(), start: text.optional() }).optional(),
  swapGuard: z.object({ workload: text, cost: number, misses: number, at: number }).optional(),
  swapSearch: z
    .object({
      at: number,
      round: number,
      seen: text.optional(),
      demand: z.array(z.object({ at: number, least: number })).optional(),
    })
    .optional(),
  moved: z.array(z.object({ id: text, from: number, until: number, workloads: z.array(text) })).optional(),
  steering: z.object({ at: number, nodes: z.array(text), closed: number, sealed: z.array(text) }).optional(),
  gangs: z.array(storedGang).optional(),
  heldRoom: z.array(z.tuple([text, text, number])).optional(),
});

type Stored = Immutable<z.infer<typeof schema>>;

/** Checks stored state, and returns a memory that shares nothing with it. */
export function readMemory(value: unknown): PlannerMemory {
  const found = valueAt(value, "version");
  if (typeof found === "number" && found > MEMORY_VERSION) {
    const message = `the stored state has version ${found}, from a later release; this one reads up to ${MEMORY_VERSION}`;
    throw new BellowsError("unreadable-state", message);
  }
  const stored = check(schema, value, "the stored state", "unreadable-state");
  return {
    plannedAt: stored.plannedAt,
    sequence: stored.sequence,
    groups: stored.groups.map(readGroup),
    orders: stored.orders,
    timers: stored.timers.map(({ claims, ...timer }) => ({ ...timer, reservations: claims })),
    commands: [...migrate(stored, stored.orders), ...(stored.commands ?? [])],
    retryAfter: stored.holds,
    approvals: stored.approvals ?? [],
    unreadyRemovedAt: stored.unreadyRemovedAt,
    resumeAt: stored.resumeAt ?? {},
    moved: stored.moved ?? [],
    steering: stored.steering,
    gangs: stored.gangs,
    heldRoom: stored.heldRoom,
    consolidationGuard: stored.swapGuard,
    consolidationSearch: stored.swapSearch,
  };
}

/** The memory under its stored names. The two share their parts. */
export function writeMemory({ retryAfter, consolidationGuard, consolidationSearch, ...memory }: PlannerMemory): Stored {
  return {
    version: MEMORY_VERSION,
    ...memory,
    groups: memory.groups.map(writeGroup),
    timers: memory.timers.map(({ reservations, ...timer }) => ({ ...timer, claims: reservations })),
    drains: [],
    holds: retryAfter,
    swapGuard: consolidationGuard,
    swapSearch: consolidationSearch,
  };
}
