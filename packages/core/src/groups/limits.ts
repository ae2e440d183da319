import type { Resources } from "../api/extensions.ts";
import { acceleratorOf, type Labels } from "../model/labels.ts";
import { gpuResourceOf } from "../model/resources.ts";
import type { Settings } from "../model/settings.ts";
import { bump, own } from "../util/collections.ts";
import { type Group, isActive, templateIn } from "./group.ts";
import type { ClusterView } from "./view.ts";

interface Machine {
  readonly capacity: Resources;
  readonly labels: Labels;
}

type Bound = readonly [option: string, total: string, limit: number | undefined];

/** The sums that the cluster's limits apply to. */
export class Totals {
  private readonly sums = { nodes: 0, cores: 0, memory: 0, dollars: 0 };
  /** By resource name and by accelerator. */
  private readonly gpus = new Map<string, number>();
  private readonly countsGpus: boolean;
  private readonly minimums: Bound[];
  private readonly maximums: Bound[];

  constructor({ limits }: Settings) {
    const gpus = Object.entries(limits.gpus);
    this.countsGpus = gpus.length > 0;
    const stated = (bounds: Bound[]) => bounds.filter(([, , limit]) => limit !== undefined);
    this.minimums = stated([
      ["minNodes", "nodes", limits.minNodes],
      ["minCores", "cores", limits.minCores],
      ["minMemoryBytes", "memory", limits.minMemoryBytes],
      ...gpus.map(([type, { min }]): Bound => [`gpus.${type}.min`, `gpu ${type}`, min]),
    ]);
    this.maximums = stated([
      ["maxNodes", "nodes", limits.maxNodes],
      ["maxCores", "cores", limits.maxCores],
      ["maxMemoryBytes", "memory", limits.maxMemoryBytes],
      ["maxDollarsPerHour", "dollars", limits.maxDollarsPerHour],
      ...gpus.map(([type, { max }]): Bound => [`gpus.${type}.max`, `gpu ${type}`, max]),
    ]);
  }

  get(total: "nodes" | "cores" | "memory"): number {
    return this.sums[total];
  }

  add(machine: Machine, group: Group | undefined, times: number): void {
    const { sums } = this;
    sums.nodes += times;
    sums.cores += times * coresOf(machine);
    sums.memory += times * (machine.capacity.memory ?? 0);
    sums.dollars += times * dollarsOf(group);
    if (this.countsGpus) for (const [total, amount] of gpusOf(machine)) bump(this.gpus, total, amount * times);
  }

  /** The limit that adding such machines would break; a negative number removes them. */
  broken(machine: Machine, group: Group, times: number): string | undefined {
    const bounds = times > 0 ? this.maximums : this.minimums;
    if (bounds.length === 0) return undefined;
    const each = { nodes: 1, cores: coresOf(machine), memory: machine.capacity.memory ?? 0, dollars: dollarsOf(group) };
    const amounts = new Map([...Object.entries(each), ...gpusOf(machine)]);
    const bound = bounds.find(([, total, limit = 0]) => {
      const change = (amounts.get(total) ?? 0) * times;
      return (
        change !== 0 &&
        Math.sign(times) * ((own(this.sums, total) ?? this.gpus.get(total) ?? 0) + change - limit) > 1e-6
      );
    });
    return bound && `limits.${bound[0]} is ${bound[2]}`;
  }
}

const coresOf = ({ capacity }: Machine) => Math.ceil((capacity.cpu ?? 0) / 1000);
const dollarsOf = (group: Group | undefined) => (group?.priced ? group.price : 0);

function gpusOf({ capacity, labels }: Machine): [string, number][] {
  const gpu = gpuResourceOf(capacity);
  if (!gpu) return [];
  return [gpu, acceleratorOf(labels)].flatMap((type): [string, number][] =>
    type ? [[`gpu ${type}`, capacity[gpu] ?? 0]] : [],
  );
}

/**
 * Sums the nodes that are there to stay. A Node outside the groups counts only while it is ready and was not
 * terminated by us, since it may have outlasted its machine.
 */
export function presentTotals({ state, settings, managedNodes, memory }: ClusterView): Totals {
  const totals = new Totals(settings);
  const terminated = memory.commands.filter(({ steps }) => steps[0] === "terminate" || steps[0] === "await-deletion");
  const gone = new Set(terminated.flatMap(({ nodes }) => nodes.map(({ uid }) => uid)));
  for (const node of state.sortedNodes()) {
    const managed = managedNodes.get(node.name);
    const counts = managed ? isActive(managed) && managed.status !== "booting" : node.ready && !gone.has(node.uid);
    if (counts) totals.add(node, managed?.group, 1);
  }
  return totals;
}

/** The same, with the nodes that are being paid for or awaited. */
export function committedTotals(view: ClusterView): Totals {
  const totals = presentTotals(view);
  for (const group of view.groups) {
    for (const { zone = "" } of [...group.upcoming, ...group.overdue]) {
      const template = templateIn(group, zone);
      if (template) totals.add(template, group, 1);
    }
  }
  return totals;
}
