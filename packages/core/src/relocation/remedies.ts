// The two ways to make room for a pod that is tied to a full node or domain. Each is tried in the sandbox.
import type { Slot } from "../cluster/slot.ts";
import { compareText, groupBy, least, sum } from "../collections.ts";
import { HOSTNAME } from "../model/labels.ts";
import { isWorkload, type Pod } from "../model/pod.ts";
import { addInto } from "../model/resources.ts";
import { isSafeToEvict, nodeProtection, type Stay } from "../scale-down/eviction-rules.ts";
import { type Evictions, inEvictionOrder } from "../scale-down/evictions.ts";
import { type Allowed, type Board, stillWaiting } from "../scale-up/board.ts";
import { type Bundle, placeTogether } from "../scale-up/families.ts";
import { isTiedToHost, type Kind, kindsOf } from "../scale-up/kinds.ts";
import { considerAll, pack } from "../scale-up/pack.ts";
import { isExpendable } from "../scale-up/triage.ts";
import { finish } from "../steps.ts";
import { follows, Neighbourhood, tieOf } from "./ties.ts";

export interface Remedy {
  readonly kind: "family" | "make-room";
  /** The same for as long as it is the same move. */
  readonly key: string;
  readonly from: Slot;
  /** Where the evicted pods go; the first is the anchor's. */
  readonly to: readonly Slot[];
  /** Evicted first, and evicted once those have landed. */
  readonly leaders: readonly Pod[];
  readonly followers: readonly Pod[];
  readonly wanted: readonly Pod[];
}

/** Carries a remedy out in the sandbox, or says why not. After a refusal the caller rolls back. */
export type Attempt = () => Remedy | Stay | undefined;

/** How many anchors, and how many nodes of a domain, are tried for one kind of pod. */
const MOST_TRIED = 8;

export class Remedies {
  private readonly board: Board;
  private readonly evictions: Evictions;
  private readonly pending: readonly Kind[];

  constructor(board: Board, evictions: Evictions, pending: readonly Kind[]) {
    this.board = board;
    this.evictions = evictions;
    this.pending = pending;
  }

  /** What could be tried for the kind. Empty unless some node lacks nothing for it but room. */
  attemptsFor(kind: Kind): Attempt[] {
    const { sandbox } = this.board.pass;
    const key = tieOf(kind.pod);
    const tally = sandbox.topology.tally(kind.pod.shape.affinity, true);
    const hosts = (
      key === HOSTNAME ? [...tally.bySlot.keys()].sort((a, b) => a.index - b.index) : this.board.room.slots
    ).filter(
      (slot) => this.board.room.has(slot) && !this.board.future.has(slot) && !kind.filter.failingButForRoom(slot),
    );
    const anchorCount = Math.max(
      1,
      sum(tally.bySlot.values(), (count) => count),
    );
    const shares = [...new Set([anchorCount, anchorCount > 1 ? Infinity : 1])];
    return [...groupBy(hosts, ({ node }) => node.labels[key]).values()].slice(0, MOST_TRIED).flatMap((slots) => {
      const around = new Neighbourhood(sandbox, slots[0] as Slot, key);
      const anchors = around.anchorsOf(kind.pod).filter((pod) => pod.nodeName !== undefined);
      return shares.flatMap((share) => {
        const wanted = (family: readonly Pod[]) => this.wantedBeside(family, share);
        const together = key === HOSTNAME ? wanted(anchors.slice(0, 1)) : [];
        const roomFor = (slot: Slot) => () => this.makeRoom(slot, around, together.length > 0 ? together : [[kind, 1]]);
        const moveOf = (anchor: Pod) => () => this.moveFamily(around, around.familyOf(anchor, key), key, wanted);
        return [...slots.slice(0, MOST_TRIED).map(roomFor), ...anchors.slice(0, MOST_TRIED).map(moveOf)];
      });
    });
  }

  /** The pending pods tied to the family, directly or through one another; one `share`-th of each kind. */
  private wantedBeside(family: readonly Pod[], share: number): Bundle {
    const { sandbox } = this.board.pass;
    const anchors = [...family];
    const wanted = new Map<Kind, number>();
    for (const anchor of anchors) {
      for (const kind of stillWaiting(this.pending).filter(
        (each) => !wanted.has(each) && follows(sandbox, each.pod, anchor),
      )) {
        wanted.set(kind, Math.max(1, Math.ceil(kind.waiting.length / share)));
        anchors.push(kind.pod);
      }
    }
    return [...wanted];
  }

  /** Why the pods may not be evicted for a move. */
  private hold(pods: readonly Pod[]): Stay | undefined {
    const { state, members } = this.board.pass;
    for (const [name = "", onNode] of groupBy(pods, (pod) => pod.nodeName)) {
      const node = state.nodes.get(name);
      if (!node || !members.has(name))
        return { code: "unmanaged", message: `node ${name} belongs to no managed group` };
      const hold = nodeProtection(node) ?? this.evictions.hold(name, onNode);
      if (hold) return hold;
    }
    const fixed = pods.find(
      (pod) => !isWorkload(pod) || !pod.conduct.owner || (pod.conduct.owner.kind === "Job" && !isSafeToEvict(pod)),
    );
    if (fixed) {
      const why =
        fixed.conduct.owner?.kind === "Job"
          ? "is a Job's, and is not marked safe to evict"
          : "would not be recreated elsewhere";
      return { code: "pod-protected", message: `pod ${fixed.key} ${why}`, pod: fixed.key };
    }
    const refusal = this.evictions.budgets.refusal(pods);
    return refusal && { code: refusal.code, message: refusal.message, pod: refusal.pod, budgets: refusal.budgets };
  }

  private kinds(pods: readonly Pod[], also: Bundle = []): Kind[] {
    const kinds = finish(kindsOf(this.board.pass, pods));
    finish(considerAll(this.board, [...kinds, ...also.map(([kind]) => kind)]));
    return kinds;
  }

  private placeAll(kinds: readonly Kind[], allowed: Allowed): boolean {
    finish(this.board.fill(kinds, allowed));
    finish(pack(this.board, kinds, "relocation", allowed));
    return stillWaiting(kinds).length === 0;
  }

  private destinations(pods: readonly Pod[]): Slot[] {
    return [...new Set(pods.flatMap((pod) => this.board.placements.get(pod) ?? []))];
  }

  /** Moves the fewest unrelated pods off the node that give the wanted pods room there. */
  private makeRoom(from: Slot, around: Neighbourhood, bundle: Bundle): ReturnType<Attempt> {
    const { board } = this;
    const { sandbox } = board.pass;
    const need = bundle.reduce<number[]>((all, [{ filter }, count]) => addInto(all, filter.need, count), []);
    const isAnchor = (pod: Pod) => this.pending.some((kind) => follows(sandbox, kind.pod, pod));
    const unrelated = from.load.pods
      .filter((pod) => isWorkload(pod) && !from.removed?.has(pod) && !around.isTied(pod) && !isAnchor(pod))
      .sort((a, b) => compareText(a.key, b.key));
    const leaders: Pod[] = [];
    let blocked: Stay | undefined;
    for (;;) {
      const short = need.map((amount, column) => Math.max(0, amount - (from.free[column] ?? 0)) * Math.sign(amount));
      if (!short.some(Boolean)) break;
      const relief = ({ shape }: Pod) =>
        sum(short.entries(), ([c, gap]) => (gap ? Math.min(gap, shape.need[c] ?? 0) / gap : 0));
      // Of pods that help equally, the smallest is the easiest to place.
      const pod = least(unrelated.filter(relief), (each) => -relief(each) + 1e-9 * (each.shape.requests.cpu ?? 0));
      if (!pod) return blocked;
      unrelated.splice(unrelated.indexOf(pod), 1);
      const hold = this.hold([...leaders, pod]);
      const hasPlace = () =>
        sandbox.trial(() => {
          sandbox.remove(pod, from);
          return isExpendable(pod, board.pass) || this.placeAll(this.kinds([pod]), (slot) => slot !== from);
        });
      blocked ??= hold;
      if (hold || !hasPlace()) continue;
      leaders.push(pod);
      sandbox.remove(pod, from);
    }
    const wanted = bundle.flatMap(([{ waiting }, count]) => waiting.slice(-count));
    if (leaders.length === 0 || bundle.some(([kind, count]) => board.placeOn(kind, from, count) < count))
      return undefined;
    const moved = leaders.filter((pod) => !isExpendable(pod, board.pass));
    if (!this.placeAll(this.kinds(moved), (slot) => slot !== from)) return undefined;
    return {
      kind: "make-room",
      key: `room ${from.node.uid}`,
      from,
      to: this.destinations(moved),
      leaders,
      followers: [],
      wanted,
    };
  }

  /** Moves an anchor and all that is tied to it to a node, or a domain, that holds the wanted pods as well. */
  private moveFamily(
    around: Neighbourhood,
    family: Pod[],
    key: string,
    wantedBy: (family: readonly Pod[]) => Bundle,
  ): ReturnType<Attempt> {
    const { board } = this;
    const { sandbox } = board.pass;
    const running = inEvictionOrder(family.filter(({ nodeName }) => nodeName !== undefined));
    const isFollower = (pod: Pod) =>
      running.some((other) => follows(sandbox, pod, other) && !follows(sandbox, other, pod));
    const leaders = running.filter((pod) => !isFollower(pod));
    const [leader] = leaders;
    const from = leader && around.slots.get(leader);
    const bundle = wantedBy(family);
    if (!leader || !from || bundle.length === 0) return undefined;
    const wanted = bundle.flatMap(([{ waiting }, count]) => waiting.slice(-count));
    for (const pod of family) sandbox.remove(pod, around.slots.get(pod) ?? from);
    const kinds = this.kinds(family, bundle).sort(
      (a, b) => +isFollower(a.pod) - +isFollower(b.pod) || +!a.pod.nodeName - +!b.pod.nodeName,
    );
    const whole: Bundle = [...kinds.map((kind) => [kind, kind.waiting.length] as const), ...bundle];
    const domain = from.node.labels[key];
    const placed =
      key === HOSTNAME
        ? placeTogether(board, whole, "relocation", (slot) => slot !== from)
        : this.placeInOtherDomain(whole, key, domain);
    if (!placed) return undefined;
    const { namespace, conduct } = leader;
    const remedy = {
      kind: "family",
      key: `family ${namespace}/${conduct.owner?.name}`,
      from,
      to: this.destinations(running),
      leaders,
      wanted,
    } as const;
    // The rules are asked last, so that they are named only if the move would otherwise work.
    return this.hold(running) ?? { ...remedy, followers: running.filter(isFollower) };
  }

  private placeInOtherDomain(bundle: Bundle, key: string, own: string | undefined): boolean {
    const { board } = this;
    const { sandbox } = board.pass;
    const slots = [...board.room.slots, ...board.shop.offers.map(({ sample }) => sample)];
    const domains = [...new Set(slots.map(({ node }) => node.labels[key]))].filter(
      (value) => value !== undefined && value !== own,
    );
    const kinds = bundle.map(([kind]) => kind);
    const place = (domain: string | undefined) => {
      const allowed: Allowed = ({ node }) => node.labels[key] === domain;
      const hosted = bundle.filter(([{ pod }], at) => at === 0 || isTiedToHost(pod.shape));
      return Boolean(placeTogether(board, hosted, "relocation", allowed)) && this.placeAll(kinds, allowed);
    };
    const costs = domains.slice(0, MOST_TRIED).map((domain) => ({
      domain,
      cost: sandbox.trial(() =>
        place(domain) ? sum(board.shop.purchases, ({ offer }) => offer.group.price + 1e-6) : Infinity,
      ),
    }));
    const best = least(costs, ({ cost }) => cost);
    return best !== undefined && best.cost < Infinity && place(best.domain);
  }
}
