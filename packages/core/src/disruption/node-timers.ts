import type { NamedEvent } from "../api/events.ts";
import type { ManagedNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Timer } from "../memory/memory.ts";
import type { Immutable } from "../util/immutable.ts";
import { type Blocker, reasonOf } from "./blocker.ts";

/** Since when each node could have gone, and why the others stay. A timer ends only when its node is needed or gone. */
export class NodeTimers {
  /** Why each node stays, by name. */
  readonly kept = new Map<string, Blocker>();
  readonly events: NamedEvent[] = [];
  private readonly view: ClusterView;
  private readonly byNode: Map<string, Immutable<Timer>>;

  constructor(view: ClusterView) {
    const { memory, state, settings } = view;
    this.view = view;
    // After a long gap, nobody knows whether the nodes were needed meanwhile.
    const graceMs = Math.max(settings.scaleDown.timerGraceMs, 2 * settings.scanIntervalMs);
    const watched = memory.timers.length > 0 && view.now - memory.plannedAt <= graceMs;
    const running = memory.timers.filter(({ node, uid }) => watched && state.nodes.get(node)?.uid === uid);
    this.byNode = new Map(running.map((timer) => [timer.node, timer]));
  }

  get(node: string): Immutable<Timer> | undefined {
    return this.byNode.get(node);
  }

  /** Longest waiting first; among equals, in the order in which they started. */
  all(): Immutable<Timer>[] {
    return [...this.byNode.values()].sort((a, b) => a.since - b.since);
  }

  /** The node stays. Unless the blocker is temporary, it is needed, and its timer ends. */
  keep(name: string, blocker: Blocker): void {
    this.kept.set(name, blocker);
    const managed = !blocker.temporary && this.byNode.delete(name) && this.view.managedNodes.get(name);
    if (!managed || blocker.code === "leaving") return;
    this.events.push([
      "nodeNeeded",
      { node: name, uid: managed.node.uid, group: managed.group.name, reason: reasonOf(blocker) },
    ]);
  }

  /** The node's pods have room. Returns since when they have. */
  run({ node: { name: node, uid }, group }: Readonly<ManagedNode>, reservations: Timer["reservations"]): number {
    const since = this.byNode.get(node)?.since ?? this.view.now;
    if (!this.byNode.has(node)) this.events.push(["nodeUnneeded", { node, uid, group: group.name }]);
    this.byNode.set(node, { node, uid, since, reservations });
    return since;
  }
}
