import type { OrderPurpose } from "../../../api/plan.ts";
import type { Group } from "../../../groups/group.ts";
import type { Offering } from "../../../groups/offering.ts";
import type { Pod } from "../../../model/pod.ts";
import { isVirtual } from "../../../model/pod.ts";
import type { Purchase } from "../../../scale-up/builder.ts";
import { rankOfferings } from "../../../scale-up/expanders.ts";
import { pack } from "../../../scale-up/packing/pack.ts";
import { stillWaiting } from "../../../scale-up/placements.ts";
import { considerOfferings, groupPods } from "../../../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import type { Steps } from "../../../util/steps.ts";
import type { Round } from "../../method.ts";
import { MinimumLimits } from "../../minimum-limits.ts";
import { simulateDrain } from "../../simulate-drain.ts";
import type { Due } from "./due.ts";

// Finds room for due nodes' pods by playing their drains as the scheduler would. What is found stays in the sandbox.

/** How often nodes are added for pods that the scheduler's spreading would still strand. */
const MOST_ROUNDS = 4;

export type Search =
  | { readonly ok: true; readonly purchases: readonly Purchase[] }
  | {
      readonly ok: false;
      readonly pod: Pod /** Whether the node's own group ran out on the way. */;
      readonly isFull: boolean;
    };

export class RenewalRoom {
  /** What the minimums will say once the nodes on their way have come and those before it have gone. */
  readonly minimums: MinimumLimits;
  private readonly round: Round;
  private readonly fresh: readonly SimulatedNode[];
  private readonly unneeded: ReadonlySet<SimulatedNode>;
  private isRanked = false;

  constructor(round: Round) {
    const { view, open, outgoing, timers, supply } = round;
    this.round = round;
    this.fresh = open.filter((simNode) => !outgoing.has(simNode));
    this.unneeded = new Set(timers.all().flatMap(({ node }) => view.sandbox.node(node) ?? []));
    this.minimums = new MinimumLimits(view);
    for (const { group, template } of supply.placements.future.values())
      this.minimums.expect(group, template, view.sandbox);
  }

  /** Gives the drains that are under way first call on room. */
  *reserveForDrains(): Steps {
    const { view, commands } = this.round;
    for (const { nodes, drain, renewal } of commands.drains()) {
      const [managed, simNode] = [view.managedNodes.get(nodes[0]?.name ?? ""), view.sandbox.node(nodes[0]?.name)];
      if (managed && !drain?.refill) this.minimums.take(managed);
      if (simNode) this.fits(simNode, renewal !== undefined);
      if (view.meter.due(20)) yield;
    }
  }

  /** Places the node's pods on ready nodes that are not due, all or none. With `reserve`, scale-down leaves those alone. */
  fits(simNode: SimulatedNode, reserve = true): boolean {
    const { sandbox } = this.round.view;
    const checkpoint = sandbox.checkpoint();
    const fits = this.play(simNode, this.fresh).length === 0;
    if (!fits) sandbox.rollback(checkpoint);
    else if (reserve) this.reserveFor(simNode);
    return fits;
  }

  /** Places what it can on any ready node, and returns the real pods that are left. */
  squeeze(simNode: SimulatedNode): Pod[] {
    const { view, open, outgoing, gate } = this.round;
    return simulateDrain(view.sandbox, simNode, open, outgoing, gate).filter((pod) => !isVirtual(pod));
  }

  /** Places the node's pods on fresh and coming nodes, and buys what is missing, in its own group or in any. */
  *find({ managed, reason }: Due, simNode: SimulatedNode, anywhere: boolean): Steps<Search> {
    const {
      view,
      supply: { placements },
    } = this.round;
    const { sandbox } = view;
    const { purchases } = placements.builder;
    const [start, already] = [sandbox.checkpoint(), purchases.length];
    for (let rounds = 0; ; rounds++) {
      const [checkpoint, before] = [sandbox.checkpoint(), purchases.length];
      const stranded = this.play(simNode, [...this.fresh, ...placements.future.keys()]);
      if (!stranded[0]) return { ok: true, purchases: purchases.slice(already) };
      const pod =
        rounds < MOST_ROUNDS ? yield* this.buyFor(stranded, reason, anywhere ? undefined : managed.group) : stranded[0];
      if (pod) {
        const isFull = this.isFull(managed.group);
        sandbox.rollback(start);
        return { ok: false, pod, isFull };
      }
      const bought = purchases.slice(before);
      sandbox.rollback(checkpoint);
      for (const { offering, pinned } of bought) placements.buy(offering, reason, pinned);
    }
  }

  /** A pod that could run on no node of the group, even if it could grow. */
  *unsuited(pods: readonly Pod[], group: Group, offerings = this.offeringsOf(group)): Steps<Pod | undefined> {
    const { view } = this.round;
    const podGroups = yield* groupPods(view, pods);
    for (const podGroup of podGroups) considerOfferings(view, podGroup, offerings);
    return podGroups.find(({ offerings }) => offerings.length === 0)?.pod;
  }

  /** Has scale-down leave alone the nodes that the node's pods were placed on. */
  reserveFor({ node: { name } }: SimulatedNode): void {
    for (const { node, added } of this.fresh)
      if (added.some(({ nodeName }) => nodeName === name)) this.round.reserved.add(node.name);
  }

  offeringsOf(group: Group): readonly Offering[] {
    return this.round.supply.placements.builder.offeringsIn(group);
  }

  /** Whether its own maximum or the cluster's keeps the group from growing. */
  isFull(group: Group): boolean {
    const { builder } = this.round.supply.placements;
    return this.offeringsOf(group).every((offering) =>
      ["max-size", "cluster-limit"].includes(builder.limit(offering)?.code ?? ""),
    );
  }

  private play(simNode: SimulatedNode, destinations: readonly SimulatedNode[]): Pod[] {
    return simulateDrain(this.round.view.sandbox, simNode, destinations, this.unneeded, this.round.gate);
  }

  /** Returns a pod that nothing can be bought for. */
  private *buyFor(pods: readonly Pod[], purpose: OrderPurpose, only: Group | undefined): Steps<Pod | undefined> {
    const {
      view,
      supply: { placements },
    } = this.round;
    const podGroups = yield* groupPods(view, pods);
    const offerings = only ? this.offeringsOf(only) : placements.builder.offerings;
    for (const podGroup of podGroups) considerOfferings(view, podGroup, offerings);
    if (!only && !this.isRanked) yield* rankOfferings(view, placements.builder, podGroups);
    this.isRanked ||= !only;
    const samples = new Set(offerings.map(({ sample }) => sample));
    const known = view.sandbox.nodes.length;
    yield* pack(placements, podGroups, purpose, (simNode) => samples.has(simNode) || simNode.index >= known);
    return stillWaiting(podGroups)[0]?.pod;
  }
}
