import type { DueNode, Relocation, Warning } from "../api/plan.ts";
import type { ManagedNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Command, CommandReason } from "../memory/commands.ts";
import type { PlannerMemory } from "../memory/memory.ts";
import type { Pod } from "../model/pod.ts";
import type { Settings } from "../model/settings.ts";
import type { Verdict } from "../scale-up/demand/demand.ts";
import type { Valuation } from "../scale-up/least-cost.ts";
import type { PodEquivalenceGroup } from "../scale-up/pod-groups.ts";
import type { Supply } from "../scale-up/provision.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import type { Steps } from "../util/steps.ts";
import type { Blocker } from "./blocker.ts";
import type { CommandList } from "./command-list.ts";
import type { Gate } from "./gate.ts";
import type { NodeTimers } from "./node-timers.ts";

/** A node to drain, if its pods have room elsewhere. */
export interface Candidate {
  readonly reason: CommandReason;
  readonly managed: Readonly<ManagedNode>;
  readonly simNode: SimulatedNode;
  /** The pods to evict, by name. */
  readonly pods: readonly Pod[];
  /** How long its pods must have had room before it goes. */
  readonly waitMs: number;
  /** Why its method will not have it drained yet, even so. */
  readonly notYet?: Blocker;
}

/** What the methods work with in one pass, each after the one before. */
export interface Round {
  readonly view: ClusterView;
  readonly supply: Supply;
  /** The nodes that can take pods now. */
  readonly open: readonly SimulatedNode[];
  readonly commands: CommandList;
  readonly gate: Gate;
  readonly timers: NodeTimers;
  /** The nodes that a command counts on, by name. */
  readonly reserved: Set<string>;
  /** What the running pods are worth. It is worked out once, for the first method that asks. */
  valuation(): Steps<Valuation>;
  /** The nodes that are due or are left to empty. Pods are steered away from them. */
  readonly outgoing: Set<SimulatedNode>;
  /** The nodes to drain, by name, in order of preference. */
  readonly candidates: Map<string, Candidate>;
}

/** What a method has to tell beyond its commands and candidates. */
export interface Findings {
  readonly relocations?: Relocation[];
  readonly due?: readonly DueNode[];
  readonly warnings?: readonly Warning[];
  /** What to say of pending pods that it has given a place. */
  readonly verdicts?: ReadonlyMap<Pod, Verdict>;
  /** What to say of those that still wait, in place of the groups' bare refusals. */
  readonly notes?: ReadonlyMap<PodEquivalenceGroup, Verdict>;
  /** What it wants back in the next pass. */
  readonly remember?: Partial<Pick<PlannerMemory, "consolidationGuard" | "consolidationSearch" | "moved" | "steering">>;
}

/** One reason to take pods off nodes. */
export interface Method {
  readonly reasons: readonly CommandReason[];
  isEnabled(settings: Settings): boolean;
  /** Looks at one of its commands before anything is placed. It may change the command, or end it. */
  advance?(command: Command, view: ClusterView, commands: CommandList, open: readonly SimulatedNode[]): void;
  /** Takes proposals to the gate, or adds candidates, whose drains are proposed once they have room. */
  propose(round: Round): Steps<Findings>;
}

/** The wait between searches of the whole cluster for savings: a minute, at the usual interval between passes. */
export const searchIntervalOf = ({ scanIntervalMs }: Settings): number => Math.min(60_000, 6 * scanIntervalMs);
