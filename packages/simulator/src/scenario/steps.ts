import { BellowsError } from "@bellows/core";
import { admit } from "../api/admission.ts";
import { type Node, withCondition } from "../api/objects.ts";
import type { ControlPlane } from "../control-plane.ts";
import type { Simulation } from "../types.ts";
import { ACTIONS, type Actions, asFakeMachine, type Scenario, type Step } from "./document.ts";
import { plural, some, span } from "./words.ts";

interface Stage {
  simulation: Simulation;
  plane: ControlPlane;
}

const lasting = (ms: number | undefined) => (ms === undefined ? "" : ` for ${span(ms)}`);
const place = (group: string, zone: string | undefined) => (zone ? `${group} in ${zone}` : group);

/** The group's oldest nodes: `count` of them, or all. */
function nodesOf({ plane }: Stage, group: string, count: number | undefined): Node[] {
  const names = (plane.machines.byGroup().get(group) ?? []).slice(0, count);
  return names.flatMap((name) => plane.world.store.get("Node", name) ?? []);
}

const machinesOf = ({ simulation }: Stage, group: string, count: number | undefined) =>
  simulation.cloud
    .machines()
    .filter((machine) => machine.group === group)
    .slice(0, count);

/** Each carries out its action and says what it did. */
const PLAYERS: { [Name in keyof Actions]: (action: Actions[Name], stage: Stage) => string } = {
  apply(objects, { plane }) {
    const admitted = admit(objects);
    plane.apply(admitted);
    return `Applied ${some(admitted.map(({ kind, metadata }) => `${kind}/${metadata.name}`)) || "nothing that is simulated"}`;
  },
  delete({ kind, ...metadata }, { simulation }) {
    simulation.delete({ kind, metadata });
    return `Deleted ${kind}/${metadata.name}`;
  },
  scale({ workload, replicas, namespace }, { simulation }) {
    simulation.scale(workload, replicas, namespace);
    return `Scaled ${workload} to ${replicas}`;
  },
  taint({ group, count, ...taint }, stage) {
    const { store } = stage.plane.world;
    const nodes = nodesOf(stage, group, count);
    for (const node of nodes) {
      const others = node.spec.taints?.filter(({ key, effect }) => key !== taint.key || effect !== taint.effect) ?? [];
      store.put({ ...node, spec: { ...node.spec, taints: [...others, taint] } });
    }
    return `Tainted ${plural(nodes.length, "node")} of ${group} with ${taint.key}:${taint.effect}`;
  },
  stockout({ for: forMs, ...shortage }, { simulation }) {
    simulation.cloud.stockout({ ...shortage, forMs });
    return `The cloud runs out of ${place([shortage.capacityType, shortage.instanceType, shortage.group].filter(Boolean).join(" "), shortage.zone)}${lasting(forMs)}`;
  },
  quota({ for: forMs, ...shortage }, { simulation }) {
    simulation.cloud.quota({ ...shortage, forMs });
    return `A quota holds ${place([shortage.capacityType, shortage.instanceType, shortage.group].filter(Boolean).join(" "), shortage.zone)} to ${shortage.limit}${lasting(forMs)}`;
  },
  zoneOutage({ zone, for: forMs }, { simulation }) {
    simulation.cloud.zoneOutage(zone, { forMs });
    return `Zone ${zone} goes dark${lasting(forMs)}`;
  },
  reclaim({ group, count }, stage) {
    const machines = machinesOf(stage, group, count);
    for (const { id } of machines) stage.simulation.cloud.reclaim(group, id);
    return `The cloud takes back ${plural(machines.length, "node")} of ${group}`;
  },
  notice({ group, count, kind, in: inMs = 120_000 }, stage) {
    const machines = machinesOf(stage, group, count);
    for (const { id } of machines) stage.simulation.cloud.giveNotice(group, id, { kind, inMs });
    return `The cloud gives ${span(inMs)} notice on ${plural(machines.length, "node")} of ${group}`;
  },
  revise({ group, revision, machine }, { simulation: { cloud, clock } }) {
    const next = revision ?? new Date(clock.now()).toISOString();
    cloud.updateGroup(group, { ...(machine && asFakeMachine(machine)), revision: next });
    return `New nodes of ${group} have revision ${next}`;
  },
  nodeFault({ group, count, condition }, stage) {
    const { world } = stage.plane;
    if (!condition) {
      const machines = machinesOf(stage, group, count);
      for (const { id } of machines) stage.simulation.cloud.breakDown(group, id);
      return `The kubelet dies on ${plural(machines.length, "node")} of ${group}`;
    }
    const nodes = nodesOf(stage, group, count);
    for (const node of nodes) world.store.put(withCondition(node, condition, world.now()));
    return `${condition.type} becomes ${condition.status} on ${plural(nodes.length, "node")} of ${group}`;
  },
  retire({ group, count }, stage) {
    const nodes = nodesOf(stage, group, count);
    for (const { metadata, ...node } of nodes)
      stage.plane.world.store.put({
        ...node,
        metadata: { ...metadata, annotations: { ...metadata.annotations, "bellows/retire": "true" } },
      });
    return `Someone asks to retire ${plural(nodes.length, "node")} of ${group}`;
  },
  resize({ group, size }, { simulation }) {
    simulation.cloud.resize(group, size);
    return `Someone sets the size of ${group} to ${size}`;
  },
  cloudFaults(rates, { simulation }) {
    simulation.cloud.setFaults(rates);
    return `Cloud faults from now on: ${some(Object.keys(rates), 10) || "none"}`;
  },
  failCloud({ call, fault, times = 1 }, { simulation }) {
    simulation.cloud.failNext(call, fault, times);
    return `The cloud spoils ${plural(times, "call")} of ${call} (${fault})`;
  },
  failCluster({ for: forMs, ...fault }, { simulation }) {
    simulation.failCalls({ ...fault, forMs });
    return `The API server fails ${fault.calls?.join(", ") ?? "calls"}${lasting(forMs)}`;
  },
  stallWatch({ for: forMs }, { simulation }) {
    simulation.stallWatch(forMs);
    return `The watch goes silent${lasting(forMs)}`;
  },
  relist(_, { simulation }) {
    simulation.relist();
    return "The watch expires and everything is listed again";
  },
  restart({ down }, { simulation }) {
    simulation.restart({ downMs: down });
    return down ? `The autoscaler is down for ${span(down)}` : "The autoscaler restarts";
  },
};

function play<Name extends keyof Actions>(name: Name, step: Partial<Actions>, stage: Stage): string | undefined {
  const action: Actions[Name] | undefined = step[name];
  return action && PLAYERS[name](action, stage);
}

/** Plays a scenario's steps at their times. */
export class Script {
  readonly #title: string;
  readonly #stage: Stage;
  readonly #cues: { step: Step; index: number; at: number }[];

  /** Throws now for whatever can be seen to be wrong before the run. */
  constructor({ metadata, spec }: Scenario, stage: Stage) {
    this.#title = `Scenario ${metadata.name}`;
    this.#stage = stage;
    this.#cues = spec.steps.map((step, index) => ({ step, index, at: step.at }));
    const groups = stage.simulation.cloud.groups().map(({ name }) => name);
    const exists = (group: string | undefined) => {
      if (group === undefined || groups.includes(group)) return;
      throw new BellowsError("invalid-input", `there is no group ${group}, only ${some(groups, 10) || "none"}`);
    };
    for (const group of Object.keys(spec.machines)) this.#blame("spec.machines", () => exists(group));
    for (const { step, index } of this.#cues) {
      this.#blame(`spec.steps[${index}].apply`, () => admit(step.apply ?? []));
      for (const name of [
        "taint",
        "stockout",
        "quota",
        "reclaim",
        "notice",
        "revise",
        "nodeFault",
        "retire",
        "resize",
      ] as const) {
        this.#blame(`spec.steps[${index}].${name}.group`, () => exists(step[name]?.group));
      }
    }
  }

  /** When the next step is due, in milliseconds from the start. */
  get nextAt(): number {
    return this.#cues.reduce((next, { at }) => Math.min(next, at), Infinity);
  }

  /** Plays the steps that are due, in the order written, and describes them. A repeated one is told only once. */
  playDue(elapsedMs: number): { what: string; why: string }[] {
    return this.#cues
      .filter(({ at }) => at <= elapsedMs)
      .flatMap((cue) => {
        const { step, index, at } = cue;
        const next = at + (step.every ?? Infinity);
        cue.at = next > (step.until ?? Infinity) ? Infinity : next;
        const name = ACTIONS.find((action) => step[action] !== undefined);
        const did = name && this.#blame(`spec.steps[${index}].${name}`, () => play(name, step, this.#stage));
        if (at > step.at) return [];
        const told = did && step.every ? `${did}, and again every ${span(step.every)}` : (did ?? "");
        return [step.note ? { what: step.note, why: told } : { what: told, why: "" }];
      });
  }

  #blame<T>(field: string, act: () => T): T {
    try {
      return act();
    } catch (cause) {
      if (!(cause instanceof BellowsError)) throw cause;
      throw new BellowsError("invalid-input", `${this.#title}: ${field}: ${cause.message}`, { cause });
    }
  }
}
