import type { Sandbox } from "../cluster/sandbox.ts";
import type { ClusterState } from "../cluster/state.ts";
import type { Group, Member } from "../groups/group.ts";
import type { Health } from "../groups/health.ts";
import type { Settings } from "../options/resolve.ts";
import type { Notice } from "../runtime/events.ts";
import type { Meter } from "../steps.ts";
import type { Remembered } from "./memory.ts";
import type { Warning } from "./types.ts";

/** What both the planner and the executor record their findings in. */
export interface Journal {
  readonly now: number;
  readonly settings: Settings;
  /** A copy that becomes the next memory. */
  readonly memory: Remembered;
  notify(...notice: Notice): void;
}

/** What every stage of one plan shares. */
export interface Survey extends Journal {
  readonly seed: number;
  /** Whether the snapshot is too old to act on. */
  readonly stale: boolean;
  readonly state: ClusterState;
  readonly sandbox: Sandbox;
  readonly meter: Meter;
  readonly warnings: Warning[];
}

/** The survey, with the groups accounted for and the sandbox populated. */
export interface Pass extends Survey {
  readonly groups: readonly Group[];
  /** The managed nodes, by name. */
  readonly members: ReadonlyMap<string, Member>;
  /** Nodes that more than one instance claims, or whose instance claims more than one node. */
  readonly ambiguous: ReadonlySet<string>;
  readonly health: Health;
}
