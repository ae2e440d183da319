// The first remedy: an anchor and all that is tied to it go to a node, or a domain, that holds its pending pods too.

import type { Slot } from "../cluster/slot.ts";
import { least, sum } from "../collections.ts";
import { HOSTNAME } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import { addInto, shortColumn } from "../model/resources.ts";
import { inEvictionOrder } from "../scale-down/evictions.ts";
import type { Allowed, Board } from "../scale-up/board.ts";
import { PASSING } from "../scale-up/explain.ts";
import { type Bundle, placeTogether } from "../scale-up/families.ts";
import { isTiedToHost } from "../scale-up/kinds.ts";
import { type Obstacle, obstacleTo } from "./movable.ts";
import { MOST_TRIED, needOf, type Outcome, ownerKey, podsIn, type Search } from "./search.ts";
import { lureOutside } from "./steering.ts";
import { domainOf, type Neighbourhood, waitsForOneOf } from "./ties.ts";

/** The most running pods that one move evicts. It is above what one node holds, so only a wider domain reaches it. */
const MOST_MOVED = 256;

/** Names a group whose node would hold the family, but which may not grow. */
function blockedGroup({ shop }: Board, whole: Bundle, pods: readonly Pod[], allowed: Allowed): Obstacle | undefined {
  const need = needOf(pods);
  const blocks = (whole[0]?.[0].offers ?? []).flatMap((offer) => {
    const holds = shortColumn(need, offer.sample.free) < 0 && whole.every(([{ offers }]) => offers.includes(offer));
    const block = holds && allowed(offer.sample) && shop.refusal(offer);
    if (!block) return [];
    const message = `group ${offer.group.name}, whose node would hold the family, cannot grow: ${block.message}`;
    return [{ message, passing: PASSING.has(block.code) }];
  });
  return least(blocks, ({ passing }) => +!passing);
}

function placeInOtherDomain(search: Search, whole: Bundle, key: string, from: Slot): boolean {
  const { board } = search;
  const slots = [...board.shop.offers.map(({ sample }) => sample), ...board.room.slots];
  const domains = [...new Set(slots.map((slot) => domainOf(slot, key)))].filter(
    (domain) => domain !== undefined && domain !== domainOf(from, key),
  );
  const kinds = whole.map(([kind]) => kind);
  const hosted = whole.filter(([{ pod }], at) => at === 0 || isTiedToHost(pod.shape));
  const place = (domain: string | undefined) => {
    const allowed: Allowed = (slot) => domainOf(slot, key) === domain;
    const mark = board.pass.sandbox.mark();
    // Pods that are tied to a host may belong to another anchor of the family than the first.
    if (hosted.length > 1 && placeTogether(board, hosted, "relocation", allowed) && search.placeAll(kinds, allowed))
      return true;
    board.pass.sandbox.rollback(mark);
    return search.placeAll(kinds, allowed);
  };
  const cost = () => sum(board.shop.purchases, ({ offer }) => offer.group.price + 1e-6);
  const costs = domains
    .slice(0, MOST_TRIED)
    .map((domain) => ({ domain, cost: board.pass.sandbox.trial(() => (place(domain) ? cost() : Infinity)) }));
  const best = least(costs, (each) => each.cost);
  return best !== undefined && best.cost < Infinity && place(best.domain);
}

/** Each replica of an anchor has a family of its own. */
function keyOf({ pass: { state } }: Board, leaders: readonly Pod[], leader: Pod): string {
  const owner = ownerKey(leader);
  const replicas = [...(state.byLabel().pods.get(leader.labelSet) ?? [])].filter(
    (pod) => pod.deletionAt === undefined && ownerKey(pod) === owner,
  );
  return replicas.length > leaders.length ? `family ${owner} on ${leader.nodeName}` : `family ${owner}`;
}

/** How a family is moved. Without `mayBuy` it goes to a node that exists or is on its way. */
export interface Terms {
  readonly mayBuy: boolean;
  /** Whether to pass over the rules for evictions, so as to learn if they are all that is in the way. */
  readonly lenient?: boolean;
}

/** `family` may have pending pods that this plan has placed. `bundle` are those that it has not. */
export function moveFamily(
  search: Search,
  around: Neighbourhood,
  family: readonly Pod[],
  bundle: Bundle,
  { mayBuy, lenient }: Terms,
): Outcome {
  const { board, evictions } = search;
  const { pass } = board;
  const { sandbox } = pass;
  const { topologyKey } = around;
  const size = sum(family, ({ nodeName }) => +(nodeName !== undefined));
  if (size > MOST_MOVED) return { message: `its family has ${size} running pods, and at most ${MOST_MOVED} are moved` };
  const isFollower = waitsForOneOf(sandbox, family);
  const running = inEvictionOrder(family.filter(({ nodeName }) => nodeName !== undefined));
  const unbound = family.filter(({ nodeName }) => nodeName === undefined);
  const leaders = running.filter((pod) => !isFollower(pod));
  const leader = leaders[0] ?? unbound.find((pod) => !isFollower(pod));
  const from = leader && around.slots.get(leader);
  if (!leader || !from) return undefined;
  if (running.some((pod) => search.isMoved(pod)))
    return { message: `pod ${leader.key} is being moved already`, passing: true, pod: leader.key };
  if (leaders.length === 0 && (running.length > 0 || !leader.unschedulable || leader.nominatedNode !== undefined))
    return { message: `the scheduler has yet to place pod ${leader.key}`, passing: true, pod: leader.key };

  const wanted = [...unbound, ...podsIn(bundle)];
  for (const pod of family) {
    const placed = board.placements.get(pod);
    if (placed) sandbox.onRollback(() => board.placements.set(pod, placed));
    sandbox.remove(pod, around.slots.get(pod) ?? from);
  }
  const kinds = search
    .kindsOf(family, bundle)
    .sort((a, b) => +isFollower(a.pod) - +isFollower(b.pod) || +!a.pod.nodeName - +!b.pod.nodeName);
  const whole: Bundle = [...kinds.map((kind) => [kind, kind.waiting.length] as const), ...bundle];
  const pods = [...running, ...wanted];
  if (topologyKey === HOSTNAME) {
    const away = search.awayFrom(from, family);
    const allowed: Allowed = (slot) => away(slot) && (mayBuy || board.room.has(slot));
    if (!placeTogether(board, whole, running.length > 0 ? "relocation" : "pending-pods", allowed))
      return blockedGroup(board, whole, pods, allowed);
  } else if (!placeInOtherDomain(search, whole, topologyKey, from)) return undefined;

  const key = keyOf(board, leaders, leader);
  const to = search.destinations([leader, ...pods]);
  const step = {
    kind: "family",
    key,
    topologyKey,
    from,
    to,
    leaders,
    followers: running.filter(isFollower),
    wanted,
  } as const;
  if (lenient || running.length === 0) return [step];
  // The rules are asked last, so that they are named only if the move would otherwise work.
  const [target = from] = to;
  const free = addInto([...target.free], needOf(pods.filter((pod) => board.placements.get(pod) === target)));
  return obstacleTo(pass, evictions, key, running) ?? lureOutside(board, step, { ...target, free }) ?? [step];
}
