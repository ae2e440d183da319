import { BellowsError } from "../api/errors.ts";
import type { Resources } from "../api/extensions.ts";
import type { Refusal } from "../api/reasons.ts";
import type { Snapshot } from "../api/snapshot.ts";
import { type LiveSnapshot, liveSnapshot } from "../cluster/snapshot.ts";
import type { Pod } from "../model/pod.ts";
import { groupBy } from "../util/collections.ts";
import { finish, Meter } from "../util/steps.ts";
import { Sandbox } from "./sandbox.ts";
import type { SimulatedNode } from "./simulated-node.ts";

/** kube-scheduler's filters over a snapshot. Pods are named `namespace/name`; an unknown name throws. */
export interface FitChecker {
  /** Why the node would refuse the pending pod, or `undefined` if it would take it. */
  check(pod: string, node: string): Refusal | undefined;
  /** The nodes that would take the pending pod, without preemption. */
  fitsOn(pod: string): string[];
  /** Assumes for later checks that the pending pod runs on the node. */
  place(pod: string, node: string): void;
  /** What the scheduler reserves for the pod. */
  requests(pod: string): Resources;
  /** What is reserved on the node, placed pods included. */
  requested(node: string): Resources;
}

/** Prepares the filters for the snapshot as it is now. Make another after the snapshot changes. */
export function createFitChecker(snapshot: Snapshot): FitChecker {
  const live = liveSnapshot(snapshot);
  finish(live.catchUp(new Meter()));
  return fitCheckerOf(live);
}

export function fitCheckerOf(snapshot: LiveSnapshot): FitChecker {
  const sandbox = new Sandbox(snapshot, new Meter());
  finish(sandbox.populate());
  const { state } = sandbox;
  const placed = new Set<Pod>();
  const nominees = groupBy(
    [...state.pending].filter((pod) => pod.nominatedNode),
    (pod) => pod.nominatedNode,
  );
  const missing = (what: string): never => {
    throw new BellowsError("invalid-input", `the snapshot has no ${what}`);
  };
  const podOf = (key: string) => state.pods.get(key) ?? missing(`unfinished pod ${key}`);
  const slotOf = (name: string) => sandbox.node(name) ?? missing(`node ${name}`);

  /** The scheduler must pass a node both with and without the pods nominated for it that rank no lower. */
  function twice<T>(pod: Pod, simNode: SimulatedNode, refuse: () => T | undefined): T | undefined {
    const ahead = nominees
      .get(simNode.node.name)
      ?.filter((other) => other !== pod && !placed.has(other) && other.shape.priority >= pod.shape.priority);
    if (!ahead?.length) return refuse();
    const withThem = sandbox.trial(() => {
      for (const other of ahead) sandbox.add(other, simNode);
      return refuse();
    });
    return withThem ?? refuse();
  }

  return {
    check(key, node) {
      const [pod, simNode] = [podOf(key), slotOf(node)];
      return twice(pod, simNode, () => sandbox.filter(pod).refusal(simNode));
    },
    fitsOn(key) {
      const pod = podOf(key);
      const filter = sandbox.filter(pod);
      return sandbox.nodes
        .filter((simNode) => !twice(pod, simNode, () => filter.failing(simNode)))
        .map(({ node }) => node.name);
    },
    place(key, node) {
      const pod = podOf(key);
      if (!state.pending.has(pod) || placed.has(pod)) missing(`pending pod ${key}`);
      sandbox.add(pod, slotOf(node));
      placed.add(pod);
    },
    requests: (key) => podOf(key).shape.requests,
    requested(name) {
      const { node, free } = slotOf(name);
      return Object.fromEntries(
        sandbox.columns.names.map((resource, i) => [resource, (node.room[i] ?? 0) - (free[i] ?? 0)]),
      );
    },
  };
}
