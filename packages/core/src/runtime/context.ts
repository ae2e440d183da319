import type { Cluster } from "../api/cluster.ts";
import type { CloudProvider } from "../api/provider.ts";
import type { LiveSnapshot } from "../cluster/snapshot.ts";
import type { Journal } from "../groups/view.ts";
import type { Decision } from "../planner/decide.ts";
import type { Call } from "./calls.ts";

/** What the executor's steps share in one pass. Outcomes go into the memory, and so into the next plan. */
export interface ExecutionContext extends Journal {
  readonly decision: Decision;
  readonly snapshot: LiveSnapshot;
  readonly cluster: Cluster;
  readonly provider: CloudProvider;
  readonly call: Call;
  /** Stores the memory. Nothing that cannot be undone happens before its intent is stored. */
  save(): Promise<void>;
  /** Whether scaling was paused after the plan was made. */
  paused(): boolean;
  /** Runs one step. A failure is reported and gives `undefined`, unless the whole pass must stop. */
  attempt<T>(step: () => Promise<T>): Promise<T | undefined>;
}
