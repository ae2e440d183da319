import type { NamedEvent } from "../api/events.ts";
import type { Warning } from "../api/plan.ts";
import type { ClusterState } from "../cluster/state.ts";
import type { PlannerMemory } from "../memory/stored.ts";
import type { Settings } from "../model/settings.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import type { Meter } from "../util/steps.ts";
import type { Group, ManagedNode } from "./group.ts";
import type { Health } from "./health.ts";

/** What both the planner and the executor record their findings in. */
export interface Journal {
  readonly now: number;
  readonly settings: Settings;
  /** A copy that becomes the next memory. */
  readonly memory: PlannerMemory;
  emit(...event: NamedEvent): void;
}

/** What every stage of one plan shares. */
export interface Observation extends Journal {
  readonly seed: number;
  /** Whether the snapshot is too old to act on. */
  readonly stale: boolean;
  readonly state: ClusterState;
  readonly sandbox: Sandbox;
  readonly meter: Meter;
  readonly warnings: Warning[];
}

/** The survey, with the groups accounted for and the sandbox populated. */
export interface ClusterView extends Observation {
  readonly groups: readonly Group[];
  /** The managed nodes, by name. */
  readonly managedNodes: ReadonlyMap<string, ManagedNode>;
  /** Nodes that more than one instance claims, or whose instance claims more than one node. */
  readonly ambiguous: ReadonlySet<string>;
  readonly health: Health;
}
