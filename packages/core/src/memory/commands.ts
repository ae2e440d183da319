// What is stored of a command. disruption/command.ts says what the steps do.
import { z } from "zod";
import { RENEWAL_REASONS } from "../api/disruption-options.ts";

const text = z.string();
const number = z.number();
const texts = z.array(text);
const podId = z.object({ key: text, uid: text });
const ownedPod = podId.extend({ owner: text });

const reason = z.enum(["unneeded", "unready", "consolidation", "relocation", ...RENEWAL_REASONS]);
const action = z.enum(["drain", "replace", "renew", "move", "inquire"]);
const step = z.enum([
  "approve",
  "launch",
  "check",
  "drain",
  "taint",
  "settle",
  "evict",
  "await-placement",
  "finish",
  "terminate",
  "await-deletion",
]);

export const storedMove = z.object({
  /** Names what rests after the move: the family, or the node that was cleared. */
  key: text,
  kind: z.enum(["family", "make-room"]),
  from: text,
  to: text,
  tries: number,
  /** Evicted first; the followers go once these have landed well. */
  leaders: z.array(ownedPod),
  followers: z.array(ownedPod),
  /** The pending pods that it is for. */
  wanted: z.array(podId),
  /** The leaders' owners' pods before the last eviction, so that successors can be told. */
  siblings: texts,
  graceMs: number,
  /** The topology that the family is tied by. Default: the host. */
  topologyKey: text.optional(),
  /** How many pending pods of the same owners it does not expect to serve. Default: 0. */
  spare: number.optional(),
  /** The nodes that are tainted NoSchedule. */
  closed: texts,
});

/** How far a command has come with the hook and the eviction API. */
export const progress = {
  askAgainAt: number.optional(),
  blockedSince: number.optional(),
  evictedAt: number.optional(),
};

const command = z.object({
  id: text,
  reason,
  action,
  /** The nodes that pods leave. */
  nodes: z.array(z.object({ name: text, uid: text, group: text, instance: text })),
  /** What is left to do, the present step first. */
  steps: z.array(step),
  stepAt: number,
  ...progress,
  /** The uids of the nodes and pods that the drain hook has agreed to. */
  approved: texts.optional(),
  /** Other nodes that it counts on, which scale-down leaves alone. */
  reserved: texts.optional(),
  /** The nodes that are tainted PreferNoSchedule, to steer its pods' successors. */
  avoided: texts.optional(),
  /** The pods that an inquiry is about. Default: all on its nodes. */
  pods: z.array(podId).optional(),
  drain: z
    .object({
      empty: z.boolean(),
      unneededSince: number,
      /** The uids of the DaemonSet pods that were evicted last. */
      daemons: texts.optional(),
      /** How often successors have landed on the node again. */
      returns: number.optional(),
      /** Whether it goes on though its pods have no room yet. */
      withoutRoom: z.boolean().optional(),
      /** Whether the cloud is to launch another instance for the one that is terminated. */
      refill: z.boolean().optional(),
      /** The cloud's notice. The pods that are `awaitingRoom`, by uid, are evicted only as its deadline nears. */
      notice: z.object({ kind: z.enum(["reclaim", "maintenance"]), deadline: number }).optional(),
      awaitingRoom: texts.optional(),
    })
    .optional(),
  /** `nodes` are all that it set out to replace, and `launched` is how many were ordered for them. */
  replacement: z.object({ nodes: texts, launched: number, savingPerHour: number }).optional(),
  /** Of a due node, from its `renew` to its drain. */
  renewal: z
    .object({ strategy: z.enum(["free-room", "new-node", "other-group", "in-place"]), message: text })
    .optional(),
  move: storedMove.extend({ turn: z.enum(["leaders", "followers"]), begun: z.boolean() }).optional(),
});

const vocabulary = z.object({ reason, action, steps: z.array(step) });
const isKnown = (each: unknown) => vocabulary.safeParse(each, { jitless: true }).success;

/** A command in a later release's words is forgotten, which lifts its taints. */
export const storedCommands = z
  .array(z.unknown())
  .transform((all) => all.filter(isKnown))
  .pipe(z.array(command));

export type Command = z.infer<typeof command>;
export type CommandReason = Command["reason"];
export type Step = Command["steps"][number];
export type CommandNode = Command["nodes"][number];
export type Move = NonNullable<Command["move"]>;
export type PodId = z.infer<typeof podId>;

/** The steps of each sort of command. A move adds more as it sees where its pods land. */
export const STEPS: Record<Command["action"], readonly Step[]> = {
  drain: ["approve", "taint", "settle", "evict", "finish", "terminate", "await-deletion"],
  replace: ["launch", "check", "drain"],
  renew: ["launch"],
  move: ["approve", "taint", "settle", "evict", "await-placement"],
  inquire: ["approve"],
};
