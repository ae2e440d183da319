import { RoomIndex, Seeker } from "../cluster/room-index.ts";
import type { Slot } from "../cluster/slot.ts";
import type { Pod } from "../model/pod.ts";
import type { Pass } from "../plan/pass.ts";
import type { OrderPurpose } from "../plan/types.ts";
import type { Steps } from "../steps.ts";
import { type Kind, misfitOn } from "./kinds.ts";
import type { Offer } from "./offer.ts";
import { Shop } from "./shop.ts";

export type Allowed = (slot: Slot) => boolean;
export const ANYWHERE: Allowed = () => true;

export const stillWaiting = (kinds: readonly Kind[]): Kind[] => kinds.filter(({ waiting }) => waiting.length > 0);

/** Where one plan puts the pods that need a node. All of it is undone when the sandbox is rolled back. */
export class Board {
  readonly pass: Pass;
  readonly shop: Shop;
  /** Every node that pods may go to: the ready ones, then those on their way, then those bought in this plan. */
  readonly room: RoomIndex;
  readonly placements = new Map<Pod, Slot>();
  /** The nodes that are on their way or bought, with what they are. */
  readonly future = new Map<Slot, Offer>();
  /** Bought nodes that may land in any zone. */
  private readonly unpinned = new Set<Slot>();

  constructor(pass: Pass, ready: readonly Slot[]) {
    this.pass = pass;
    this.shop = new Shop(pass);
    this.room = new RoomIndex(pass.sandbox, ready);
  }

  /** Lets pods go to a node that is not ready yet. */
  expect(slot: Slot, offer: Offer): void {
    this.room.push(slot);
    this.future.set(slot, offer);
    this.pass.sandbox.onRollback(() => {
      this.future.delete(slot);
      this.unpinned.delete(slot);
    });
  }

  buy(offer: Offer, purpose: OrderPurpose, pinned = false): Slot {
    const slot = this.shop.buy(offer, purpose, pinned);
    this.expect(slot, offer);
    if (!pinned) this.unpinned.add(slot);
    return slot;
  }

  /** Places the kind's next pod, without asking the filters. */
  place(kind: Kind, slot: Slot): void {
    const pod = kind.waiting.pop();
    if (!pod) return;
    this.pass.sandbox.add(pod, slot);
    this.placements.set(pod, slot);
    this.pass.sandbox.onRollback(() => {
      this.placements.delete(pod);
      kind.waiting.push(pod);
    });
  }

  /** Places up to `most` of the kind on the node, for as long as the filters accept. Returns how many. */
  placeOn(kind: Kind, slot: Slot, most = Infinity): number {
    let count = 0;
    for (; count < most && kind.waiting.length > 0 && kind.filter.accepts(slot); count++) this.place(kind, slot);
    return count;
  }

  /** Whether the kind may count on the node, whatever the filters say. */
  mayUse(kind: Kind, slot: Slot): boolean {
    const group = this.future.get(slot)?.group ?? this.pass.members.get(slot.node.name)?.group;
    if (!group) return true;
    return (
      !(kind.pinnedIn.has(group) && this.unpinned.has(slot)) &&
      !misfitOn(this.pass, group, slot.node.zone, kind.pod.shape)
    );
  }

  seeker(kind: Kind, allowed: Allowed): Seeker {
    return new Seeker(this.room, kind.filter, (slot) => allowed(slot) && this.mayUse(kind, slot));
  }

  /** Places what fits without buying. It goes round again while pods that depend on others may have been freed. */
  *fill(kinds: readonly Kind[], allowed: Allowed = ANYWHERE): Steps {
    for (let left = stillWaiting(kinds); left.length > 0; ) {
      const before = this.placements.size;
      for (const kind of left) {
        const seeker = this.seeker(kind, allowed);
        for (let slot = seeker.find(); slot; slot = kind.waiting.length > 0 ? seeker.find() : undefined) {
          this.place(kind, slot);
          if (this.pass.meter.due()) yield;
        }
        if (this.pass.meter.due(2)) yield;
      }
      left = this.placements.size > before ? stillWaiting(left).filter(dependsOnOthers) : [];
    }
  }
}

export const dependsOnOthers = ({ pod: { shape } }: Kind): boolean => shape.affinity.length + shape.spreads.length > 0;
