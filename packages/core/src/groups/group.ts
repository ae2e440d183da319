import type { Instance, NodeGroup } from "../api/provider.ts";
import type { GroupMemory, Order, OrderedNode } from "../memory/group-records.ts";
import type { Node } from "../model/node.ts";
import type { GroupSettings } from "../model/settings.ts";
import type { Immutable } from "../util/immutable.ts";
import type { Template } from "./template/build.ts";

/** A node with its instance. */
export interface ManagedNode {
  readonly node: Node;
  readonly group: Group;
  readonly instance: Instance;
  status: "ready" | "unready" | "booting" | "leaving" | "parked";
  /** Whether it is booting to fill an order of ours. */
  ordered?: boolean;
}

/** A node that is on its way and counts as capacity, whether or not it has registered. */
export interface UpcomingNode {
  readonly zone: string;
  readonly managed?: ManagedNode;
  /** What it was packed for, if we ordered it. */
  readonly ordered?: Immutable<OrderedNode>;
  /** Whether it is nothing more than a difference between target size and instances. */
  readonly anonymous?: boolean;
}

/** A node group while this folder fills it in. */
export interface OpenGroup {
  readonly name: string;
  readonly source: NodeGroup;
  readonly settings: GroupSettings;
  readonly memory: GroupMemory;
  /** Whether this is the first pass that sees it. */
  readonly firstSight: boolean;
  /** Whether the reading of the group or of the cluster is too old to act on. */
  readonly stale: boolean;
  /** One empty name if it has no zones. */
  readonly zones: readonly string[];
  /** Its instances that count toward its size. */
  readonly live: readonly Instance[];
  readonly managedNodes: ManagedNode[];
  orders: Order[];
  templates: readonly Template[];
  readonly upcoming: UpcomingNode[];
  /** Instances that are past their deadline to register. */
  readonly overdue: Instance[];
  /** Its size, with our orders counted and this pass's cancellation taken off. */
  size: number;
  /** How much unfilled capacity to cancel. */
  cancel: number;
  price: number;
  priced: boolean;
  spot: boolean;
}

/** A node group as one pass sees it. */
export interface Group extends Readonly<Omit<OpenGroup, "memory" | "orders">> {
  readonly memory: Immutable<GroupMemory>;
  readonly orders: Immutable<Order[]>;
}

export const isActive = ({ status }: ManagedNode): boolean => status !== "leaving" && status !== "parked";

export const templateIn = ({ templates }: Group, zone: string): Template | undefined =>
  templates.find((template) => template.zone === zone) ?? templates[0];

/** Whether the cloud, and not the order, picks a new node's zone. */
export const canOnlyBalance = ({ source }: Group): boolean =>
  source.placement === "balanced" && source.zones.length > 1;

/** What a failure in the zone closes. A cloud that picks the zone would pick the failing one again. */
export const scopeOf = (group: Group, zone = ""): string => (canOnlyBalance(group) ? "" : zone);

export const hasUncancelledCapacity = ({ memory }: Group): boolean =>
  memory.deadGap > 0 && memory.cancelRefusedAt !== undefined;

/** The target size, with our last write laid over an earlier reading. */
export function targetOf({ source, memory: { written } }: Pick<Group, "source" | "memory">): number | undefined {
  if (source.targetSize === undefined) return undefined;
  return written && source.readAt <= written.at ? written.size : source.targetSize;
}

/** Whether the instance is known to be of another revision than its group. */
export const hasDrifted = ({ source }: Pick<Group, "source">, { revision }: Instance): boolean =>
  revision !== undefined && source.revision !== undefined && revision !== source.revision;

/** Notes that an instance never became a ready node, which may stop a rollout. */
export function noteFailedBoot(group: OpenGroup, instance: Instance | undefined, now: number): void {
  if (group.memory.rollout && !(instance && hasDrifted(group, instance))) group.memory.rollout.failedAt = now;
}
