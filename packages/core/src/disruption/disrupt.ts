import type { UnneededNode } from "../api/plan.ts";
import { dollars } from "../groups/price.ts";
import type { ClusterView } from "../groups/view.ts";
import type { PlannerMemory } from "../memory/memory.ts";
import type { Valuation } from "../scale-up/least-cost.ts";
import { valuationOf } from "../scale-up/least-cost.ts";
import type { Supply } from "../scale-up/provision.ts";
import type { Steps } from "../util/steps.ts";
import type { Running } from "./advance.ts";
import { type Blocker, forNow } from "./blocker.ts";
import { isActiveCommand, namesOf } from "./command.ts";
import type { CommandList } from "./command-list.ts";
import { workloadsOn } from "./eviction-rules.ts";
import { Gate } from "./gate.ts";
import type { Findings, Method, Round } from "./method.ts";
import { NodeTimers } from "./node-timers.ts";
import { confirmReplacements, nominateReplaced } from "./replace.ts";
import { type Drainable, reserveRoom } from "./reserve-room.ts";
import { startDrains } from "./start-drains.ts";

/** What is to be disrupted, and why the other nodes stay. */
export interface Disruptions extends Findings {
  readonly commands: CommandList;
  readonly timers: NodeTimers;
  readonly unneeded: UnneededNode[];
  /** The names of the nodes that pods are steered away from. */
  readonly outgoing: readonly string[];
  readonly resumeAt: PlannerMemory["resumeAt"];
}

/** Drains that are under way go through the gate first. Those whose node a pending pod needs are called off. */
function resumeDrains({ view, supply, commands, gate, timers }: Round): void {
  for (const command of commands.all.filter(({ drain }) => drain)) {
    const [name = ""] = namesOf(command);
    const [managed, simNode] = [view.managedNodes.get(name), view.sandbox.node(name)];
    if (!isActiveCommand(command)) timers.keep(name, { code: "leaving", message: "its instance has been terminated" });
    else if (managed && simNode) {
      const pod = supply.reclaimed.get(name)?.key;
      const needed: Blocker = { code: "no-room", message: `pending pod ${pod} has room nowhere else`, pod };
      const blocker = pod ? needed : gate.resume(command, managed, workloadsOn(simNode));
      if (blocker) commands.callOff(command, blocker);
    }
  }
}

function reportOf({ managed: { node, group, price }, since, waitMs, moves }: Drainable): UnneededNode {
  return {
    node: node.name,
    group: group.name,
    since,
    removableAt: since + waitMs,
    dollarsPerHour: dollars(price),
    moves,
  };
}

const together = (a: Findings, b: Findings): Findings => ({
  ...a,
  ...b,
  due: [...(a.due ?? []), ...(b.due ?? [])],
  warnings: [...(a.warnings ?? []), ...(b.warnings ?? [])],
  remember: { ...a.remember, ...b.remember },
});

/** Lets each method propose, then finds room for the candidates, and starts the drains that are due. */
export function* disrupt(
  methods: readonly Method[],
  view: ClusterView,
  supply: Supply,
  running: Running,
): Steps<Disruptions> {
  const commands = running.commands.copy();
  const timers = new NodeTimers(view);
  const gate = new Gate(view, commands);
  let valuation: Valuation | undefined;
  const round: Round = {
    view,
    supply,
    open: running.open,
    commands,
    gate,
    timers,
    reserved: new Set(),
    outgoing: new Set(),
    *valuation() {
      valuation ??= yield* valuationOf(view, yield* supply.placements.builder.listOfferings());
      return valuation;
    },
    candidates: new Map(),
  };
  resumeDrains(round);
  nominateReplaced(round);
  let findings: Findings = {};
  for (const method of methods) {
    const found = yield* method.propose(round);
    findings = together(findings, found);
    yield;
  }
  supply.placements.room.close();

  const { drainable, resumeAt: reserve } = yield* reserveRoom(round);
  const letOff = confirmReplacements(round);
  for (const name of letOff)
    if (!timers.kept.has(name)) timers.keep(name, forNow("reserved", "its replacement has just been called off"));
  const leaving = drainable.filter(({ managed }) => !letOff.has(managed.node.name));
  const start = yield* startDrains(round, leaving);
  // A node that must wait for a budget is not among those that could all go.
  const unneeded = leaving
    .filter(({ managed }) => timers.kept.get(managed.node.name)?.code !== "disruption-budget")
    .map(reportOf);
  return {
    ...findings,
    commands,
    timers,
    unneeded,
    outgoing: [...round.outgoing].map(({ node }) => node.name),
    resumeAt: { reserve, start },
  };
}
