import { bump } from "../collections.ts";
import { type Group, isActive, type Member } from "../groups/group.ts";
import { type Totals, totalsOf } from "../groups/totals.ts";
import type { Pass } from "../plan/pass.ts";
import type { Stay } from "./eviction-rules.ts";

/** The groups' and the cluster's minimums, counted over every node that is to go. */
export class Floors {
  private readonly totals: Totals;
  private readonly sizes = new Map<Group, number>();
  private readonly ready = new Map<Group, number>();

  constructor(pass: Pass) {
    this.totals = totalsOf(pass, false);
    // Only nodes that are there hold a minimum up: what is on its way may never come.
    for (const group of pass.groups) {
      const present = group.members.filter((member) => isActive(member) && member.status !== "booting").length;
      this.sizes.set(group, Math.min(present, group.size));
      this.ready.set(group, group.members.filter(({ status }) => status === "ready").length);
    }
  }

  refusal({ node, group, status }: Member): Stay | undefined {
    const { minSize } = group.source;
    // If good nodes could go first, the minimum would end up keeping the broken ones.
    const good = status === "ready" ? (this.ready.get(group) ?? 0) : Infinity;
    if (Math.min(this.sizes.get(group) ?? 0, good) <= minSize)
      return { code: "min-size", message: `group ${group.name} has a minimum of ${minSize}` };
    const broken = this.totals.broken(node, group, -1);
    return broken === undefined ? undefined : { code: "cluster-minimum", message: broken };
  }

  take({ node, group, status }: Member): void {
    if (status === "ready") bump(this.ready, group, -1);
    bump(this.sizes, group, -1);
    this.totals.add(node, group, -1);
  }
}
