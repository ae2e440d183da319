// What the search for remedies shares. Remedies are tried in the sandbox, and the caller rolls back those that fail.
import type { Slot } from "../cluster/slot.ts";
import { HOSTNAME } from "../model/labels.ts";
import { ownerOf, type Pod } from "../model/pod.ts";
import { addInto, type Vector } from "../model/resources.ts";
import type { Shape } from "../model/shape.ts";
import type { Evictions } from "../scale-down/evictions.ts";
import { type Allowed, type Board, stillWaiting } from "../scale-up/board.ts";
import type { Bundle } from "../scale-up/families.ts";
import { type Kind, kindsOf } from "../scale-up/kinds.ts";
import { considerAll, pack } from "../scale-up/pack.ts";
import { finish } from "../steps.ts";
import type { Obstacle } from "./movable.ts";
import { domainOf, follows, seeks, tieOf } from "./ties.ts";

/** One move. A remedy may take several. */
export interface Step {
  readonly kind: "family" | "make-room";
  /** What rests after the move: the family, or the node that was cleared. */
  readonly key: string;
  readonly topologyKey: string;
  readonly from: Slot;
  /** Where the pods go; the first is the anchor's. */
  readonly to: readonly Slot[];
  /** Evicted first, and evicted once those have landed. */
  readonly leaders: readonly Pod[];
  readonly followers: readonly Pod[];
  /** The pending pods that get a node by the end of this move. */
  readonly wanted: readonly Pod[];
}

/** A remedy's moves, what forbids it, or `undefined` if it would not help. */
export type Outcome = Step[] | Obstacle | undefined;

/** How many anchors, nodes and domains are tried for one kind of pod. */
export const MOST_TRIED = 8;

export const evictedBy = ({ leaders, followers }: Step): Pod[] => [...leaders, ...followers];
export const ownerKey = (pod: Pod): string => `${pod.namespace}/${ownerOf(pod) ?? pod.name}`;
export const podsIn = (bundle: Bundle): Pod[] => bundle.flatMap(([{ waiting }, count]) => waiting.slice(-count));
export const needOf = (pods: readonly Pod[]): Vector =>
  pods.reduce<Vector>((all, { shape }) => addInto(all, shape.need), []);

export class Search {
  readonly board: Board;
  readonly evictions: Evictions;
  /** The pending kinds that have a required affinity. */
  readonly pending: readonly Kind[];
  private widelyTied: Pod[] | undefined;

  constructor(board: Board, evictions: Evictions, pending: readonly Kind[]) {
    this.board = board;
    this.evictions = evictions;
    this.pending = pending;
  }

  /**
   * The pending pods, tied to the anchors directly or through one another, that lack only room on `hosts`; one
   * `share`-th of each kind. A pod that something else keeps away does not count, and so holds no family back.
   */
  wantedBeside(anchors: readonly Pod[], hosts: readonly Slot[], topologyKey: string, share: number): Bundle {
    const { sandbox } = this.board.pass;
    const kinds = stillWaiting(this.pending).filter(({ pod }) => [HOSTNAME, topologyKey].includes(tieOf(pod)));
    const members = [...anchors];
    const wanted = new Map<Kind, number>();
    sandbox.trial(() => {
      for (const member of members) {
        sandbox.meter.spent += kinds.length;
        for (const kind of kinds.filter((each) => !wanted.has(each) && follows(sandbox, each.pod, member))) {
          const most = Math.max(1, Math.ceil(kind.waiting.length / share));
          let count = 0;
          for (const pod of kind.waiting.slice(-most)) {
            const host = hosts.find((slot) => !kind.filter.failingButForRoom(slot));
            if (!host) break;
            sandbox.add(pod, host);
            count++;
          }
          if (count === 0) continue;
          // A wider domain can grow, so its present nodes set no bound.
          wanted.set(kind, tieOf(kind.pod) === HOSTNAME ? count : most);
          members.push(kind.pod);
        }
      }
    });
    return [...wanted];
  }

  /** The topologies, wider than a host, by which other pods are tied to these. */
  widerTiesTo(pods: readonly Pod[]): string[] {
    const { sandbox, state, meter } = this.board.pass;
    if (!this.widelyTied) {
      const byShape = new Map<Shape, Pod>();
      for (const pod of state.pods.values()) if (tieOf(pod) !== HOSTNAME) byShape.set(pod.shape, pod);
      meter.spent += state.pods.size / 4;
      this.widelyTied = [...byShape.values()];
    }
    meter.spent += this.widelyTied.length * pods.length;
    return [
      ...new Set(this.widelyTied.filter((other) => pods.some((pod) => seeks(sandbox, other.shape, pod))).map(tieOf)),
    ];
  }

  /** Where the pods may go from their node without leaving the zone, or other domain, of pods tied to them. */
  awayFrom(from: Slot, pods: readonly Pod[]): Allowed {
    const keys = this.widerTiesTo(pods);
    return (slot) => slot !== from && keys.every((key) => domainOf(slot, key) === domainOf(from, key));
  }

  /** The kinds of pods that were taken off their nodes, ready to be placed along with `also`. */
  kindsOf(pods: readonly Pod[], also: Bundle = []): Kind[] {
    const kinds = finish(kindsOf(this.board.pass, pods));
    finish(considerAll(this.board, [...kinds, ...also.map(([kind]) => kind)]));
    return kinds;
  }

  placeAll(kinds: readonly Kind[], allowed: Allowed): boolean {
    finish(this.board.fill(kinds, allowed));
    finish(pack(this.board, kinds, "relocation", allowed));
    return stillWaiting(kinds).length === 0;
  }

  destinations(pods: readonly Pod[]): Slot[] {
    return [...new Set(pods.flatMap((pod) => this.board.placements.get(pod) ?? []))];
  }

  /** Whether this plan moves the pod already. No pod is moved twice. */
  isMoved(pod: Pod): boolean {
    return pod.nodeName !== undefined && this.board.placements.has(pod);
  }
}
