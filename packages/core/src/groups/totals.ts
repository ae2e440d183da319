import { bump } from "../collections.ts";
import type { Resources } from "../extensions.ts";
import { acceleratorOf, type Labels } from "../model/labels.ts";
import { gpuResourceOf } from "../model/resources.ts";
import type { Settings } from "../options/resolve.ts";
import type { Pass } from "../plan/pass.ts";
import { type Group, isActive, templateIn } from "./group.ts";

interface Machine {
  readonly capacity: Resources;
  readonly labels: Labels;
}

type Bound = readonly [option: string, total: string, limit: number | undefined];

/** The sums that the cluster's limits apply to. */
export class Totals {
  private readonly sums = new Map<string, number>();
  private readonly minimums: Bound[];
  private readonly maximums: Bound[];

  constructor({ limits }: Settings) {
    const gpus = Object.entries(limits.gpus);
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
    return this.sums.get(total) ?? 0;
  }

  add(machine: Machine, group: Group | undefined, times: number): void {
    for (const [total, amount] of amountsOf(machine, group)) bump(this.sums, total, amount * times);
  }

  /** The limit that adding such machines would break; a negative number removes them. */
  broken(machine: Machine, group: Group, times: number): string | undefined {
    const bounds = times > 0 ? this.maximums : this.minimums;
    if (bounds.length === 0) return undefined;
    const amounts = new Map(amountsOf(machine, group));
    const bound = bounds.find(([, total, limit = 0]) => {
      const change = (amounts.get(total) ?? 0) * times;
      return change !== 0 && Math.sign(times) * ((this.sums.get(total) ?? 0) + change - limit) > 1e-6;
    });
    return bound && `limits.${bound[0]} is ${bound[2]}`;
  }
}

function amountsOf({ capacity, labels }: Machine, group: Group | undefined): [string, number][] {
  const amounts: [string, number][] = [
    ["nodes", 1],
    ["cores", Math.ceil((capacity.cpu ?? 0) / 1000)],
    ["memory", capacity.memory ?? 0],
    ["dollars", group?.priced ? group.price : 0],
  ];
  const gpu = gpuResourceOf(capacity);
  for (const type of gpu ? [gpu, acceleratorOf(labels)] : [])
    if (type) amounts.push([`gpu ${type}`, capacity[gpu ?? ""] ?? 0]);
  return amounts;
}

/** Sums the nodes that are there to stay and, with `expected`, also those that are being paid for or awaited. */
export function totalsOf(pass: Pass, expected: boolean): Totals {
  const totals = new Totals(pass.settings);
  for (const node of pass.state.sortedNodes()) {
    const member = pass.members.get(node.name);
    if (!member || (isActive(member) && member.status !== "booting")) totals.add(node, member?.group, 1);
  }
  for (const group of expected ? pass.groups : []) {
    for (const { zone = "" } of [...group.expected, ...group.overdue]) {
      const template = templateIn(group, zone);
      if (template) totals.add(template, group, 1);
    }
  }
  return totals;
}
