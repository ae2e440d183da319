import type { Slot } from "../cluster/slot.ts";
import { bump, entry, sum } from "../collections.ts";
import { type Group, isActive } from "../groups/group.ts";
import { type Totals, totalsOf } from "../groups/totals.ts";
import type { Pass } from "../plan/pass.ts";
import type { OrderPurpose } from "../plan/types.ts";
import { addNodeOf, areSimilar, type Block, type Offer, offersOf } from "./offer.ts";

export interface Purchase {
  readonly offer: Offer;
  readonly slot: Slot;
  readonly purpose: OrderPurpose;
  /** Whether it must land in the offer's zone though the cloud chooses the zone. */
  readonly pinned: boolean;
}

interface Basket {
  /** The group's size, and its nodes by zone, before this plan. */
  size: number;
  readonly present: Map<string, number>;
  readonly bought: Map<string, number>;
  readonly pinned: Map<string, number>;
  count: number;
  /** `count` with the surplus that it takes to reach the pinned zones. */
  total: number;
}

/** Keeps one plan's purchases within every bound. They are undone when the sandbox is rolled back. */
export class Shop {
  readonly offers: readonly Offer[];
  readonly purchases: Purchase[] = [];
  private readonly pass: Pass;
  private readonly baskets = new Map<Group, Basket>();
  private readonly twins = new Map<Offer, Offer[]>();
  private lazyTotals: Totals | undefined;
  private ordered = 0;

  constructor(pass: Pass) {
    this.pass = pass;
    this.offers = offersOf(pass);
  }

  basket(group: Group): Basket {
    return entry(this.baskets, group, () => {
      const present = new Map<string, number>();
      const settled = group.members.filter((member) => isActive(member) && member.status !== "booting");
      for (const { zone = "" } of [...settled.map(({ node }) => node), ...group.expected, ...group.overdue])
        bump(present, zone);
      return { size: group.size, present, bought: new Map(), pinned: new Map(), count: 0, total: 0 };
    });
  }

  /** How many more nodes must be ordered to get one more of the offer. */
  extra({ group, zone }: Offer, pinned: boolean): number {
    const basket = this.basket(group);
    let total = Math.max(basket.total, basket.count + 1);
    if (pinned) {
      // The cloud fills the emptiest zone first, and may break every tie against us.
      const wanted = (basket.pinned.get(zone) ?? 0) + 1;
      const level = (basket.present.get(zone) ?? 0) + wanted;
      total = Math.max(
        total,
        sum(group.zones, (each) => Math.max(0, level - (basket.present.get(each) ?? 0))),
      );
    }
    return total - basket.total;
  }

  /** Why one more such node cannot be ordered. */
  refusal(offer: Offer, pinned = false): Block | undefined {
    return offer.block ?? this.limit(offer, pinned);
  }

  /** The bound that one more such node would break. */
  limit(offer: Offer, pinned = false): Block | undefined {
    const { group } = offer;
    const { maxSurplusNodes, maxNodesPerPass = Infinity } = this.pass.settings.scaleUp;
    const { size, count, total } = this.basket(group);
    const { maxSize } = group.source;
    const extra = this.extra(offer, pinned);
    if (size + count >= maxSize) return { code: "max-size", message: `the group is at its maximum of ${maxSize}` };
    const surplus = total + extra - count - 1;
    if (size + total + extra > maxSize || (extra > 0 && surplus > maxSurplusNodes)) {
      const bound = surplus > maxSurplusNodes ? `the cap is ${maxSurplusNodes}` : `its maximum size is ${maxSize}`;
      const message = `the group can only balance its zones: reaching this one takes ${surplus} surplus nodes, and ${bound}`;
      return { code: "zone-unreachable", message };
    }
    const broken = extra > 0 && this.totals().broken(offer.template, group, extra);
    if (broken) return { code: "cluster-limit", message: broken };
    if (this.ordered === 0 || this.ordered + extra <= maxNodesPerPass) return undefined;
    return { code: "pass-limit", message: `scaleUp.maxNodesPerPass is ${maxNodesPerPass}` };
  }

  buy(offer: Offer, purpose: OrderPurpose, pinned = false): Slot {
    const basket = this.basket(offer.group);
    const extra = this.extra(offer, pinned);
    const slot = addNodeOf(offer, this.pass.sandbox);
    const count = (by: number) => {
      bump(basket.bought, offer.zone, by);
      if (pinned) bump(basket.pinned, offer.zone, by);
      basket.count += by;
      basket.total += by * extra;
      this.ordered += by * extra;
      this.totals().add(offer.template, offer.group, by * extra);
    };
    count(1);
    this.purchases.push({ offer, slot, purpose, pinned });
    this.pass.sandbox.onRollback(() => {
      count(-1);
      this.purchases.pop();
    });
    return slot;
  }

  /** Acts as if a node that is on its way had not been ordered, until the sandbox is rolled back. */
  forget({ group, zone, template }: Offer): void {
    const basket = this.basket(group);
    const count = (by: number) => {
      basket.size += by;
      bump(basket.present, zone, by);
      this.totals().add(template, group, by);
    };
    count(-1);
    this.pass.sandbox.onRollback(() => count(1));
  }

  /** The offers, itself included, over which nodes like this one are balanced. Ranks must be final by now. */
  similarTo(offer: Offer): readonly Offer[] {
    return entry(this.twins, offer, () => this.offers.filter((other) => areSimilar(offer, other, this.pass)));
  }

  /** Lowest for the offer whose turn it is: by its nodes in that zone, then by its group's, then by price. */
  crowding({ group, zone }: Offer): number {
    const { present, bought, size, count } = this.basket(group);
    const inZone = zone ? (present.get(zone) ?? 0) + (bought.get(zone) ?? 0) : size + count;
    return inZone * 1e6 + size + count + group.price / (1 + group.price);
  }

  private totals(): Totals {
    this.lazyTotals ??= totalsOf(this.pass, true);
    return this.lazyTotals;
  }
}
