import type { DisruptionReason } from "../api/disruption-options.ts";
import type { Group, ManagedNode } from "../groups/group.ts";
import type { ClusterView } from "../groups/view.ts";
import type { CommandReason } from "../memory/commands.ts";
import { isoTime } from "../model/fields.ts";
import type { Settings } from "../model/settings.ts";
import type { Opening } from "../model/window.ts";
import { openingAt } from "../model/window.ts";
import { first, sum } from "../util/collections.ts";
import type { Blocker } from "./blocker.ts";
import { forNow } from "./blocker.ts";

type Budget = Settings["disruption"]["budgets"][number];

/** Plain scale-down is one reason to a budget, whether the node is ready or not. */
const budgetReason = (reason: CommandReason): DisruptionReason => (reason === "unready" ? "unneeded" : reason);

interface Tally {
  readonly budget: Budget;
  readonly index: number;
  readonly opening: Opening;
  readonly most: number;
  /** The names of the nodes that count against it. */
  readonly taken: Set<string>;
}

/** Without a reason, someone else is draining the node. */
const covers = ({ budget: { groups, reasons } }: Tally, { group }: Readonly<ManagedNode>, reason?: CommandReason) =>
  (groups?.includes(group.name) ?? true) &&
  (!reasons || (reason !== undefined && reasons.includes(budgetReason(reason))));

/** The `disruption.budgets`, and what counts against each. */
export class NodeBudgets {
  private readonly now: number;
  private readonly tallies: Tally[];

  /** `sizes` are what a percentage is taken of. */
  constructor({ settings, now }: ClusterView, sizes: ReadonlyMap<Group, number>) {
    this.now = now;
    this.tallies = settings.disruption.budgets.map((budget, index) => {
      const size = sum(sizes, ([{ name }, count]) => ((budget.groups?.includes(name) ?? true) ? count : 0));
      const amount = Number.parseFloat(String(budget.nodes));
      const most = String(budget.nodes).endsWith("%") ? Math.ceil((size * amount) / 100) : amount;
      return { budget, index, opening: openingAt(budget, now), most, taken: new Set() };
    });
  }

  take(managed: Readonly<ManagedNode>, reason: CommandReason | undefined): void {
    for (const tally of this.tallies) if (covers(tally, managed, reason)) tally.taken.add(managed.node.name);
  }

  /** Whether a budget allows no such node at all now. */
  isClosed(managed: Readonly<ManagedNode>, reason: CommandReason): boolean {
    return this.tallies.some(
      (tally) => tally.most === 0 && tally.opening.from <= this.now && covers(tally, managed, reason),
    );
  }

  /** The budget that holds the node longest, of those that apply at any time from now until `by`. */
  blocker(managed: Readonly<ManagedNode>, reason: CommandReason, by = this.now): Blocker | undefined {
    const others = ({ taken }: Tally) => taken.size - (taken.has(managed.node.name) ? 1 : 0);
    const spent = this.tallies.filter(
      (each) => each.opening.from <= by && covers(each, managed, reason) && others(each) >= each.most,
    );
    const tally = first(spent, (a, b) => a.most - b.most || b.opening.until - a.opening.until);
    if (!tally) return undefined;
    const { most, index, opening } = tally;
    const allows = most === 0 ? "allows no node" : `allows ${most} at once, and ${others(tally)} count against it`;
    const from = opening.from > this.now ? ` from ${isoTime(opening.from)}, before a new node would be ready,` : "";
    // A budget that allows some is free again as soon as one of them has gone.
    const until = most === 0 && Number.isFinite(opening.until) ? opening.until : undefined;
    const message = `disruption.budgets[${index}] ${allows}${from}${until ? ` until ${isoTime(until)}` : ""}`;
    return { ...forNow("node-budget", message.replace(/,$/, "")), ...(until && { until }) };
  }
}
