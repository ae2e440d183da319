import { type Group, isActive, type ManagedNode } from "../groups/group.ts";
import { machineOf, presentTotals, type Totals } from "../groups/limits.ts";
import type { Template } from "../groups/template/build.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import { bump } from "../util/collections.ts";
import type { Blocker } from "./blocker.ts";

/** The groups' and the cluster's minimums, counted over every node that is to go. */
export class MinimumLimits {
  private readonly totals: Totals;
  private readonly sizes = new Map<Group, number>();
  private readonly ready = new Map<Group, number>();

  constructor(view: ClusterView) {
    this.totals = presentTotals(view);
    // Only nodes that are there hold a minimum up: what is on its way may never come.
    for (const group of view.groups) {
      const present = group.managedNodes.filter((managed) => isActive(managed) && managed.status !== "booting").length;
      this.sizes.set(group, Math.min(present, group.size));
      this.ready.set(group, group.managedNodes.filter(({ status }) => status === "ready").length);
    }
  }

  blocker(managed: ManagedNode): Blocker | undefined {
    const { group, status } = managed;
    const { minSize } = group.source;
    // If good nodes could go first, the minimum would end up keeping the broken ones.
    const good = status === "ready" ? (this.ready.get(group) ?? 0) : Infinity;
    if (Math.min(this.sizes.get(group) ?? 0, good) <= minSize)
      return { code: "min-size", message: `group ${group.name} has a minimum of ${minSize}` };
    const broken = this.totals.broken(machineOf(managed), group, -1);
    return broken === undefined ? undefined : { code: "cluster-minimum", message: broken };
  }

  /** Counts on a node that is on its way, until the sandbox is rolled back. */
  expect(group: Group, template: Template, sandbox: Sandbox): void {
    const count = (by: number) => {
      bump(this.ready, group, by);
      bump(this.sizes, group, by);
      this.totals.add(template, group, by);
    };
    count(1);
    sandbox.onRollback(() => count(-1));
  }

  /** Whether the nodes could all go. */
  allow(nodes: readonly ManagedNode[]): boolean {
    const taken: ManagedNode[] = [];
    for (const managed of nodes) {
      if (this.blocker(managed)) break;
      this.take(managed);
      taken.push(managed);
    }
    for (const managed of taken) this.take(managed, -1);
    return taken.length === nodes.length;
  }

  take(managed: ManagedNode, times = 1): void {
    const { group, status } = managed;
    if (status === "ready") bump(this.ready, group, -times);
    bump(this.sizes, group, -times);
    this.totals.add(machineOf(managed), group, -times);
  }
}
