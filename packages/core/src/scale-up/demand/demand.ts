import type { PendingOutcome, PendingPod } from "../../api/plan.ts";
import type { PendingCode } from "../../api/reasons.ts";
import type { Pod } from "../../model/pod.ts";

export type Verdict = Omit<PendingPod, "pod" | "uid" | "owner" | "fitsOn">;

export const verdict = (outcome: PendingOutcome, code: PendingCode, message: string): Verdict => ({
  outcome,
  reason: { code, message },
});

/** Whatever needs room. Each source of demand gives one. */
export interface Demand {
  /** The pods that nodes may be bought for. */
  readonly pods: readonly Pod[];
  /** Pods that buy nothing, but take room if there is some. */
  readonly bystanders?: readonly Pod[];
  /** What to say of the pods that nothing is bought for. */
  readonly verdicts?: ReadonlyMap<Pod, Verdict>;
}
