import type { ClusterView } from "../../groups/view.ts";
import type { Steps } from "../../util/steps.ts";
import type { Demand } from "./demand.ts";
import { displacedDemand } from "./displaced.ts";
import { pendingDemand } from "./pending.ts";

/** All that needs room in this pass. */
export function* demandOf(view: ClusterView): Steps<Demand[]> {
  return [yield* pendingDemand(view), displacedDemand(view)];
}
