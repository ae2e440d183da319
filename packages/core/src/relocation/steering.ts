// The scheduler places the anchor, and knows nothing of its family. These are the nodes that could lure it.
import type { Slot } from "../cluster/slot.ts";
import { least } from "../collections.ts";
import { HOSTNAME } from "../model/labels.ts";
import { addInto, shortColumn } from "../model/resources.ts";
import { tolerates } from "../model/taints.ts";
import type { Pass } from "../plan/pass.ts";
import { schedulerScore } from "../scale-down/rehearsal.ts";
import type { Board } from "../scale-up/board.ts";
import type { Obstacle } from "./movable.ts";
import { evictedBy, needOf, type Step } from "./search.ts";
import { domainOf } from "./ties.ts";

/** The scheduler rounds its scores, so nodes this close are as likely to lose as to win. */
const TIE = 0.02;

interface Lure {
  readonly slot: Slot;
  readonly score: number;
  /** Whether the family could not join the anchor there. */
  readonly isTrap: boolean;
}

/** The other nodes that have room for the anchor before any move is made. */
function luresFor({ sandbox }: Pass, step: Step, nodes: readonly Slot[]): Lure[] {
  const { leaders, from, to, topologyKey } = step;
  const [leader] = leaders;
  if (!leader) return [];
  const need = needOf([...evictedBy(step), ...step.wanted]);
  const filter = sandbox.filter(leader);
  const domain = domainOf(to[0] ?? from, topologyKey);
  return nodes.flatMap((slot) => {
    if (slot === from || to[0] === slot || !filter.suits(slot)) return [];
    const free = addInto([...slot.node.room], slot.load.used, -1);
    if (shortColumn(filter.need, free) >= 0) return [];
    const isTrap = topologyKey === HOSTNAME ? shortColumn(need, free) >= 0 : domainOf(slot, topologyKey) !== domain;
    // Followers draw their anchor to the domain where they still run.
    const pull = domainOf(slot, topologyKey) === domainOf(from, topologyKey) ? 2 : 0;
    return [{ slot, isTrap, score: schedulerScore(leader, { ...slot, free }) + pull }];
  });
}

/** The managed nodes to steer the anchor away from: traps first, and those that the scheduler likes best. */
export function bystandersOf(pass: Pass, step: Step, ready: readonly Slot[], closed: readonly string[]): string[] {
  return luresFor(pass, step, ready)
    .filter(({ slot: { node }, isTrap }) => {
      const matters = isTrap || step.topologyKey === HOSTNAME;
      return matters && pass.members.has(node.name) && !closed.includes(node.name);
    })
    .sort((a, b) => +b.isTrap - +a.isTrap || b.score - a.score)
    .slice(0, pass.settings.relocation.maxBystanders)
    .map(({ slot }) => slot.node.name);
}

/** A node outside the managed groups is never tainted, so if the anchor would land there the move is not begun. */
export function lureOutside({ pass, room, future }: Board, step: Step, target: Slot): Obstacle | undefined {
  const [leader] = step.leaders;
  if (!leader) return undefined;
  const isAvoided = ({ node }: Slot) =>
    node.taints.some((taint) => taint.effect === "PreferNoSchedule" && !tolerates(leader.shape.tolerations, taint));
  const outside = room.slots.filter(
    (slot) => !future.has(slot) && !pass.members.has(slot.node.name) && !isAvoided(slot),
  );
  const traps = luresFor(pass, step, outside).filter(({ isTrap }) => isTrap);
  const best = least(traps, ({ score }) => -score);
  if (!best || best.score <= schedulerScore(leader, target) + TIE) return undefined;
  const message = `the scheduler would put pod ${leader.key} on ${best.slot.node.name}, where its family does not fit, and that node belongs to no managed group`;
  return { message, pod: leader.key };
}
