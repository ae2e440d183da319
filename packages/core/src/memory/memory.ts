import { copyOf, type Immutable } from "../util/immutable.ts";
import type { Command } from "./commands.ts";
import type { GangRecord } from "./gangs.ts";
import type { GroupMemory, Order, OrderedNode } from "./group-records.ts";

/** Since when a node could have gone. */
export interface Timer {
  node: string;
  uid: string;
  since: number;
  /** Each of its pods with the node that has room reserved for it. It is not stored, as a pass rebuilds it. */
  reservations?: readonly (readonly [pod: string, node: string])[];
}

/** A node or a family that is left alone after a failure or a veto. */
export interface RetryAfter {
  readonly key: string;
  readonly until: number;
  /** The failures in a row. */
  readonly count: number;
  readonly vetoed: boolean;
  readonly message: string;
}

/** What one pass hands to the next. */
export interface PlannerMemory {
  plannedAt: number;
  /** Counts orders, for their keys. */
  sequence: number;
  groups: GroupMemory[];
  orders: Order[];
  timers: Timer[];
  commands: Command[];
  retryAfter: readonly RetryAfter[];
  /** The nodes, by uid, whose successors the drain hook has lately agreed to have bought. */
  approvals: { uid: string; at: number }[];
  unreadyRemovedAt: number[];
  /** The first node that a pass had no work left for, in finding room and in starting drains. */
  resumeAt: { reserve?: string; start?: string };
  /** The lowest cost at which a consolidation began under this workload, and how many since have not lowered it. */
  consolidationGuard?: { workload: string; cost: number; misses: number; at: number };
  /** `seen` names the cluster as the last search found it to no avail. `demand` has samples of the least that it could cost. */
  consolidationSearch?: { at: number; round: number; seen?: string; demand?: readonly { at: number; least: number }[] };
  /** Consolidation's latest drains: when each evicted, and digests of the workloads whose pods it moved. */
  moved: { id: string; from: number; until: number; workloads: string[] }[];
  /** The nodes that are left to empty, the first to go first. New pods avoid the first `closed`, and cannot go to the `sealed`. */
  steering?: { at: number; nodes: string[]; closed: number; sealed: string[] };
  gangs?: GangRecord[];
  /** Where the last plan put virtual pods. Packing them afresh could strand some. It is not stored. */
  heldRoom?: readonly (readonly [node: string, shape: string, count: number])[];
}

export const emptyMemory = (): PlannerMemory => ({
  plannedAt: 0,
  sequence: 0,
  groups: [],
  orders: [],
  timers: [],
  commands: [],
  retryAfter: [],
  approvals: [],
  unreadyRemovedAt: [],
  resumeAt: {},
  moved: [],
});

/** A copy that is the caller's to change. What each node was packed for, which may be much and never changes, is shared. */
export const copyOrder = ({ nodes, ...order }: Immutable<Order>): Order => ({
  ...copyOf<Omit<Order, "nodes">>(order),
  nodes: nodes.map((node) => ({ ...node, shapes: node.shapes as OrderedNode["shapes"] })),
});

/** A copy that is the caller's to change. The reservations, which may be many and never change, are shared. */
export const copyMemory = (memory: Immutable<PlannerMemory>): PlannerMemory => ({
  ...copyOf<PlannerMemory>({ ...memory, timers: [], orders: [] }),
  orders: memory.orders.map(copyOrder),
  timers: memory.timers.map((timer) => ({ ...timer })),
});
