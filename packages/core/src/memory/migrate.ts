// Reads the drains, moves and swaps that state without `commands` has in flight.
import { z } from "zod";
import { type Command, type CommandNode, progress, STEPS, storedMove } from "./commands.ts";
import type { Order } from "./group-records.ts";

const text = z.string();
const number = z.number();
const texts = z.array(text);

const drain = z.object({
  node: text,
  uid: text,
  group: text,
  instance: text,
  purpose: z.enum(["unneeded", "unready", "replacement"]),
  empty: z.boolean(),
  unneededSince: number,
  phase: z.enum(["tainting", "settling", "evicting", "finishing", "terminating", "terminated"]),
  phaseAt: number,
  ...progress,
  daemons: texts.optional(),
});

const move = storedMove.extend({
  phase: z.enum(["tainting", "settling", "leading", "following"]),
  phaseAt: number,
  ...progress,
  avoided: texts,
  held: texts,
});

const swap = z.object({
  nodes: texts,
  all: texts,
  orderedAt: number,
  ordered: number,
  held: texts,
  savingPerHour: number,
  phase: z.enum(["buying", "checking", "draining"]),
  phaseAt: number,
});

export const inFlight = z.object({ drains: z.array(drain), move: move.optional(), swap: swap.optional() });

const STEP_OF = {
  tainting: "taint",
  settling: "settle",
  evicting: "evict",
  leading: "evict",
  following: "evict",
  finishing: "finish",
  terminating: "terminate",
  terminated: "await-deletion",
  buying: "launch",
  checking: "check",
  draining: "drain",
} as const;

const at = (action: Command["action"], phase: keyof typeof STEP_OF, stepAt: number) => ({
  action,
  steps: STEPS[action].slice(STEPS[action].indexOf(STEP_OF[phase])),
  stepAt,
});

/** A move and a swap knew their nodes by name alone. An empty uid stands for whichever node has the name. */
const byName = (name: string): CommandNode => ({ name, uid: "", group: "", instance: "" });

function fromDrain(stored: z.infer<typeof drain>): Command {
  const { node, uid, group, instance, purpose, empty, unneededSince, daemons, phase, phaseAt, ...rest } = stored;
  return {
    id: `drain-${uid}`,
    reason: purpose === "replacement" ? "consolidation" : purpose,
    nodes: [{ name: node, uid, group, instance }],
    ...at("drain", phase, phaseAt),
    ...rest,
    drain: { empty, unneededSince, daemons },
  };
}

function fromMove(stored: z.infer<typeof move>): Command {
  const { phase, phaseAt, askAgainAt, blockedSince, evictedAt, avoided, held, ...rest } = stored;
  const begun = phase === "leading" || phase === "following";
  return {
    id: "move",
    reason: "relocation",
    nodes: [...new Set([rest.from, ...rest.closed.filter((name) => name !== rest.to)])].map(byName),
    ...at("move", phase, phaseAt),
    askAgainAt,
    blockedSince,
    evictedAt,
    avoided,
    reserved: held,
    move: { ...rest, begun, turn: phase === "following" ? "followers" : "leaders" },
  };
}

/** The commands that carry on what is in flight. A swap's orders are given its id. */
export function migrate({ drains, move, swap }: z.infer<typeof inFlight>, orders: Order[]): Command[] {
  const commands = drains.map(fromDrain);
  if (move) commands.push(fromMove(move));
  if (!swap) return commands;
  for (const order of orders) if (order.createdAt === swap.orderedAt) order.command = "swap";
  return commands.concat({
    id: "swap",
    reason: "consolidation",
    nodes: swap.nodes.map(byName),
    ...at("replace", swap.phase, swap.phaseAt),
    reserved: swap.held,
    replacement: { nodes: swap.all, launched: swap.ordered, savingPerHour: swap.savingPerHour },
  });
}
