import type { ClusterState } from "../cluster/state.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Pod } from "../model/pod.ts";
import { worthOf } from "../scale-up/pod-groups.ts";
import { compareText } from "../util/collections.ts";
import { type Blocker, firstHold, type Rules } from "./eviction-rules.ts";
import { PdbTracker } from "./pdb-tracker.ts";

/** Anchors before their followers, and large pods while there is most room. */
export const inEvictionOrder = (pods: readonly Pod[]): Pod[] =>
  pods.toSorted(
    (a, b) =>
      Math.sign(a.shape.affinity.length) - Math.sign(b.shape.affinity.length) ||
      (a.shape === b.shape ? 0 : worthOf(b.shape) - worthOf(a.shape)) ||
      compareText(a.key, b.key),
  );

/** The names of the nodes that hold a pod which could not be read. */
export const blindSpots = ({ unreadable }: ClusterState): Set<string | undefined> =>
  new Set([...unreadable.values()].filter(({ kind }) => kind === "Pod").map(({ nodeName }) => nodeName));

/** Decides which pods may be evicted in one pass, for scale-down, relocation and replacement alike. */
export class Evictions {
  readonly budgets: PdbTracker;
  private readonly rules: Rules;
  private readonly state: ClusterState;

  constructor({ state, sandbox, now, settings }: Pick<ClusterView, "state" | "sandbox" | "now" | "settings">) {
    this.state = state;
    this.budgets = new PdbTracker(state);
    this.rules = {
      now,
      settings,
      extensions: sandbox.extensions,
      isBudgeted: (pod) => this.budgets.of(pod).length > 0,
      guarded: (extension, call, fallback) => sandbox.guarded(extension, call, fallback),
    };
  }

  /** Why the pods may not be evicted from the node, budgets aside. */
  hold(nodeName: string, pods: readonly Pod[]): Blocker | undefined {
    const [blind] = [...this.state.unreadable.values()]
      .filter(({ kind, nodeName: on, namespace }) =>
        kind === "Pod"
          ? on === nodeName
          : kind === "PodDisruptionBudget" && pods.some((pod) => pod.namespace === namespace),
      )
      .map(({ message }) => message)
      .sort();
    return blind
      ? { code: "unreadable-object", message: `an object that bears on it cannot be read: ${blind}` }
      : firstHold(pods, this.rules);
  }
}
