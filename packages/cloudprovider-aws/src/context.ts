import type { Clock, Logger } from "@bellows/core";
import type { Failures } from "./failures.ts";
import type { Lookups } from "./lookups.ts";
import type { AwsClients, Selection } from "./options.ts";
import type { RecentWrites } from "./recent-writes.ts";
import type { InstanceTypes } from "./template/instance-types.ts";
import type { ZonalLaunches } from "./zonal-launches.ts";

/** One provider's settings and memory. */
export interface Context {
  clients: Required<Omit<AwsClients, "sqs">>;
  selection: Selection;
  prices: ReadonlyMap<string, number>;
  clock: Clock;
  logger: Logger | undefined;
  lookups: Lookups;
  instanceTypes: InstanceTypes;
  writes: RecentWrites;
  failures: Failures;
  zonal: ZonalLaunches;
}

/** What one call to the provider works with. */
export interface Call extends Context {
  signal: AbortSignal;
}
