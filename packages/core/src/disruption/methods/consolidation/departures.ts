import type { Command } from "../../../memory/commands.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import type { Steps } from "../../../util/steps.ts";
import { isAt, namesOf } from "../../command.ts";
import type { Round } from "../../method.ts";
import { MinimumLimits } from "../../minimum-limits.ts";
import { simulateDrain } from "../../simulate-drain.ts";
import type { Consolidation } from "./trial.ts";

/**
 * The nodes that are going, which have first call on room. Their drains are played together: the scheduler spreads the
 * pods of one consolidation over the new nodes of another, so two that are sound apart may strand a pod.
 */
export class Departures {
  /** The ready nodes that are not going. */
  readonly staying: Set<SimulatedNode>;
  readonly minimums: MinimumLimits;
  private readonly round: Round;
  private readonly checkpoint: number;
  private readonly going: Set<SimulatedNode>;
  /** The names of those that wait for new nodes. */
  private readonly launching: Set<string>;
  private readonly chosen: Consolidation[] = [];
  private stranded = 0;

  constructor(round: Round, underWay: readonly Command[]) {
    const { view, commands, timers, open } = round;
    const names = [...[...commands.drains(), ...underWay].flatMap(namesOf), ...timers.all().map(({ node }) => node)];
    this.round = round;
    this.checkpoint = view.sandbox.checkpoint();
    this.going = new Set(names.flatMap((name) => view.sandbox.node(name) ?? []));
    this.launching = new Set(underWay.filter((command) => isAt(command, "launch")).flatMap(namesOf));
    this.staying = new Set(open.filter((simNode) => !this.going.has(simNode)));
    this.minimums = new MinimumLimits(view);
    for (const name of new Set(names)) {
      const managed = view.managedNodes.get(name);
      if (managed) this.minimums.take(managed);
    }
  }

  add(consolidation: Consolidation): void {
    this.chosen.push(consolidation);
    for (const { managed, simNode } of consolidation.old) {
      this.minimums.take(managed);
      this.staying.delete(simNode);
    }
  }

  /** Leaves the sandbox as it will be once all have gone. */
  *play(): Steps {
    this.stranded = yield* this.strandedBy(this.chosen);
  }

  /** Whether one more strands no pod. Call `play` afterwards. */
  *allows(consolidation: Consolidation): Steps<boolean> {
    return (yield* this.strandedBy([...this.chosen, consolidation])) <= this.stranded;
  }

  private *strandedBy(chosen: readonly Consolidation[]): Steps<number> {
    const { view, gate, outgoing, supply } = this.round;
    const { sandbox } = view;
    sandbox.rollback(this.checkpoint);
    const old = new Set(chosen.flatMap((each) => each.old.map(({ simNode }) => simNode)));
    const ready = [...this.staying].filter((simNode) => !old.has(simNode));
    const withNew = [...ready, ...supply.placements.future.keys()];
    for (const { offering, pinned } of chosen.flatMap(({ purchases }) => purchases))
      withNew.push(supply.placements.buy(offering, "replacement", pinned));
    let stranded = 0;
    for (const simNode of [...this.going, ...old]) {
      const destinations = old.has(simNode) || this.launching.has(simNode.node.name) ? withNew : ready;
      stranded += simulateDrain(sandbox, simNode, destinations, outgoing, gate).length;
      if (view.meter.due(20)) yield;
    }
    return stranded;
  }
}
