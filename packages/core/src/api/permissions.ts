/** What could be learned, without writing, of one permission that Bellows needs. */
export interface Permission {
  /** In its owner's words, such as `ec2:CreateFleet` or `patch machinedeployments.cluster.x-k8s.io`. */
  name: string;
  /** `unknown` if only a write could tell, or the question got no answer. Only a definite refusal is `missing`. */
  state: "granted" | "missing" | "unknown";
  /**
   * `essential`: without it no node at all can be ordered, so `bellows run` takes no Lease while it is missing.
   * `needed`: part of the job is left undone, and `bellows check` fails. `optional`: it is only mentioned.
   */
  importance: "essential" | "needed" | "optional";
  /** What stops working without it, as a phrase that can follow "needed for", such as `removing nodes`. */
  neededFor: string;
  /** What to add, such as an RBAC rule or an IAM action. */
  remedy?: string;
  /** Why it is `unknown`, or the words of the refusal. Never secrets. */
  detail?: string;
}
