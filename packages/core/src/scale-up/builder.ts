import type { OrderPurpose } from "../api/plan.ts";
import { canOnlyBalance, type Group, isActive } from "../groups/group.ts";
import { committedTotals, type Totals } from "../groups/limits.ts";
import { addNodeOf, areSimilar, type Block, type Offering, offeringsOf } from "../groups/offering.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Filter } from "../scheduler/filter.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { bump, entry, first, groupBy, sum } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";
import { finish } from "../util/steps.ts";

export interface Purchase {
  readonly offering: Offering;
  readonly simNode: SimulatedNode;
  readonly purpose: OrderPurpose;
  /** Whether it must land in the offering's zone though the cloud chooses the zone. */
  readonly pinned: boolean;
  /** The id of the command that it is for. */
  command?: string;
  /** The id of the gang that it is for. */
  gang?: string;
}

interface GroupDelta {
  /** The group's size, and its nodes by zone, before this plan. */
  size: number;
  readonly present: Map<string, number>;
  readonly bought: Map<string, number>;
  readonly pinned: Map<string, number>;
  count: number;
  /** `count` with the surplus that it takes to reach the pinned zones, or the maximum. */
  total: number;
}

/** Keeps one plan's purchases within every bound. They are undone when the sandbox is rolled back. */
export class ScaleUpBuilder {
  readonly purchases: Purchase[] = [];
  /** Whether the limit on one pass applies. A gang cannot be bought a part at a time. */
  isPaced = true;
  private readonly view: ClusterView;
  private readonly deltas = new Map<Group, GroupDelta>();
  private readonly twins = new Map<Offering, Offering[]>();
  private readonly suitable = new Map<string, Offering[]>();
  private lazyOfferings: readonly Offering[] | undefined;
  private byType: Map<string | undefined, Offering[]> | undefined;
  private byGroup: Map<Group, Offering[]> | undefined;
  private lazyTotals: Totals | undefined;
  private ordered = 0;

  constructor(view: ClusterView) {
    this.view = view;
  }

  get offerings(): readonly Offering[] {
    return this.lazyOfferings ?? finish(this.listOfferings());
  }

  /** `offerings`, worked out in steps. */
  *listOfferings(): Steps<readonly Offering[]> {
    this.lazyOfferings ??= yield* offeringsOf(this.view);
    return this.lazyOfferings;
  }

  /** The offerings whose nodes suit such pods, whatever their size. */
  suiting(filter: Filter): readonly Offering[] {
    return entry(this.suitable, filter.suitsKey, () => this.offerings.filter(({ sample }) => filter.suits(sample)));
  }

  offeringsIn(group: Group): readonly Offering[] {
    this.byGroup ??= groupBy(this.offerings, (offering) => offering.group);
    return this.byGroup.get(group) ?? [];
  }

  /** How many more nodes the group's maximum and the limits on the number of nodes allow. */
  nodesLeft(group: Group): number {
    const { size, total } = this.delta(group);
    return Math.min(group.source.maxSize - size - total, this.totals().nodesLeft(group));
  }

  delta(group: Group): GroupDelta {
    return entry(this.deltas, group, () => {
      const present = new Map<string, number>();
      const settled = group.managedNodes.filter((managed) => isActive(managed) && managed.status !== "booting");
      for (const { zone = "" } of [...settled.map(({ node }) => node), ...group.upcoming, ...group.overdue])
        bump(present, zone);
      return { size: group.size, present, bought: new Map(), pinned: new Map(), count: 0, total: 0 };
    });
  }

  /** How many more nodes must be ordered to get one more of the offering. */
  extra({ group, zone }: Offering, pinned: boolean): number {
    const delta = this.delta(group);
    if (group.source.zeroOrMax) return Math.max(0, group.source.maxSize - delta.size - delta.total);
    let total = Math.max(delta.total, delta.count + 1);
    if (pinned) {
      // The cloud fills the emptiest zone first, and may break every tie against us.
      const wanted = (delta.pinned.get(zone) ?? 0) + 1;
      const level = (delta.present.get(zone) ?? 0) + wanted;
      total = Math.max(
        total,
        sum(group.zones, (each) => Math.max(0, level - (delta.present.get(each) ?? 0))),
      );
    }
    return total - delta.total;
  }

  /** Why one more such node cannot be ordered. */
  refusal(offering: Offering, pinned = false): Block | undefined {
    return offering.block ?? this.limit(offering, pinned);
  }

  /** The bound that one more such node would break. */
  limit(offering: Offering, pinned = false): Block | undefined {
    const { group } = offering;
    const { maxSurplusNodes, maxNodesPerPass = Infinity } = this.view.settings.scaleUp;
    const { size, count, total, bought } = this.delta(group);
    const { maxSize, zeroOrMax } = group.source;
    const extra = this.extra(offering, pinned);
    if (size + count >= maxSize) return { code: "max-size", message: `the group is at its maximum of ${maxSize}` };
    if (zeroOrMax && !canOnlyBalance(group) && count > 0 && !bought.has(offering.zone))
      return { code: "max-size", message: "the group is being filled in another zone" };
    const surplus = zeroOrMax ? 0 : total + extra - count - 1;
    if (size + total + extra > maxSize || (extra > 0 && surplus > maxSurplusNodes)) {
      const bound = surplus > maxSurplusNodes ? `the cap is ${maxSurplusNodes}` : `its maximum size is ${maxSize}`;
      const message = `the group can only balance its zones: reaching this one takes ${surplus} surplus nodes, and ${bound}`;
      return { code: "zone-unreachable", message };
    }
    const broken = extra > 0 && this.totals().broken(offering.template, group, extra);
    if (broken) return { code: "cluster-limit", message: broken };
    if (!this.isPaced || this.ordered === 0 || this.ordered + extra <= maxNodesPerPass) return undefined;
    return { code: "pass-limit", message: `scaleUp.maxNodesPerPass is ${maxNodesPerPass}` };
  }

  buy(offering: Offering, purpose: OrderPurpose, pinned = false): SimulatedNode {
    const delta = this.delta(offering.group);
    const extra = this.extra(offering, pinned);
    const simNode = addNodeOf(offering, this.view.sandbox);
    const count = (by: number) => {
      bump(delta.bought, offering.zone, by);
      if (pinned) bump(delta.pinned, offering.zone, by);
      delta.count += by;
      delta.total += by * extra;
      this.ordered += by * extra;
      this.totals().add(offering.template, offering.group, by * extra);
    };
    count(1);
    this.purchases.push({ offering, simNode, purpose, pinned });
    this.view.sandbox.onRollback(() => {
      count(-1);
      this.purchases.pop();
    });
    return simNode;
  }

  /** Acts as if a node that is on its way had not been ordered, until the sandbox is rolled back. */
  forget({ group, zone, template }: Offering): void {
    const delta = this.delta(group);
    const count = (by: number) => {
      delta.size += by;
      bump(delta.present, zone, by);
      this.totals().add(template, group, by);
    };
    count(-1);
    this.view.sandbox.onRollback(() => count(1));
  }

  /** The offerings, itself included, over which nodes like this one are balanced. Ranks must be final by now. */
  similarTo(offering: Offering): readonly Offering[] {
    return entry(this.twins, offering, () => {
      this.byType ??= groupBy(this.offerings, ({ instanceType }) => instanceType);
      const ofItsType = this.byType.get(offering.instanceType) ?? [];
      this.view.meter.spent += ofItsType.length / 4;
      return ofItsType.filter((other) => areSimilar(offering, other, this.view));
    });
  }

  /** The offering whose turn it is: the one with the fewest nodes in its zone, then in its group, then the cheapest. */
  nextInTurn(offerings: readonly Offering[]): Offering | undefined {
    const inGroup = ({ group }: Offering) => this.delta(group).size + this.delta(group).count;
    const inZone = (offering: Offering) => {
      const { present, bought } = this.delta(offering.group);
      const { zone } = offering;
      return zone ? (present.get(zone) ?? 0) + (bought.get(zone) ?? 0) : inGroup(offering);
    };
    return first(offerings, (a, b) => inZone(a) - inZone(b) || inGroup(a) - inGroup(b) || a.price - b.price);
  }

  /** What the limits count, this plan's purchases included. */
  totals(): Totals {
    this.lazyTotals ??= committedTotals(this.view);
    return this.lazyTotals;
  }
}
