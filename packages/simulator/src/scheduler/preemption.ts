import { type FitChecker, parseQuantity, type RefusalCode } from "@bellows/core";
import { budgetsOf } from "../api/eviction.ts";
import { type Budget, isFinished, keyOf, type Pod, priorityOf } from "../api/objects.ts";
import type { World } from "../world.ts";
import type { View } from "./view.ts";

/** The refusals that fewer pods on the node could lift. */
const CURABLE: RefusalCode[] = [
  "insufficient-resource",
  "host-port",
  "pod-anti-affinity",
  "existing-anti-affinity",
  "topology-spread",
  "claim-in-use",
  "volume-conflict",
  "volume-limit",
];

interface Choice {
  node: string;
  victims: Pod[];
}

const startOf = ({ status, metadata }: Pod) => Date.parse(status.startTime ?? metadata.creationTimestamp ?? "");

/** Those of the pods that their budgets would not let go, if they went in this order. */
function overBudget(world: World, pods: Pod[]): Pod[] {
  const spent = new Map<Budget, number>();
  return pods.filter((pod) => {
    const budgets = budgetsOf(world, pod);
    for (const budget of budgets) spent.set(budget, (spent.get(budget) ?? 0) + 1);
    return budgets.some((budget) => (spent.get(budget) ?? 0) > (budget.status.disruptionsAllowed ?? 0));
  });
}

/** Spares as many pods as `fitsWithout` allows, in their order. `undefined` if even all of them are too few. */
function fewestOf(pods: Pod[], fitsWithout: (victims: Pod[]) => boolean): Pod[] | undefined {
  if (!fitsWithout(pods)) return undefined;
  return pods.reduce((victims, spared) => {
    const rest = victims.filter((victim) => victim !== spared);
    return fitsWithout(rest) ? rest : victims;
  }, pods);
}

/** Lower is better: budgets broken, the highest priority hit, all priorities hit, pods hit, the oldest one's age. */
function harmOf(world: World, victims: Pod[]): number[] {
  const priorities = victims.map(priorityOf);
  const total = priorities.reduce((sum, priority) => sum + priority + 2 ** 31, 0);
  return [
    overBudget(world, victims).length,
    Math.max(...priorities),
    total,
    victims.length,
    -Math.min(...victims.map(startOf)),
  ];
}

/** The node on which evicting pods of a lower priority makes room with the least harm. Voids `checker`. */
export function choosePreemption(world: World, view: View, checker: FitChecker, pod: Pod): Choice | undefined {
  const wants = Object.entries({ ...checker.requests(keyOf(pod)), pods: 1 }).filter(([, amount]) => amount > 0);
  // Resources are judged by arithmetic for all nodes; the full filters, which cost more, only for the best.
  const estimates = world.store.list("Node").flatMap(({ metadata: { name }, status }) => {
    const residents = world.store.podsOn(name).filter((it) => !isFinished(it));
    const lower = residents.filter((it) => priorityOf(it) < priorityOf(pod));
    const code = lower.length > 0 ? checker.check(keyOf(pod), name)?.code : undefined;
    if (!code || !CURABLE.includes(code)) return [];
    lower.sort((a, b) => priorityOf(b) - priorityOf(a) || startOf(a) - startOf(b));
    const ordered = [...new Set([...overBudget(world, lower), ...lower])];
    const used: Record<string, number> = { ...checker.requested(name), pods: residents.length };
    const sizes = new Map<Pod, Record<string, number>>(
      lower.map((it) => [it, { ...checker.requests(keyOf(it)), pods: 1 }]),
    );
    const victims = fewestOf(ordered, (gone) =>
      wants.every(([resource, amount]) => {
        const freed = gone.reduce((sum, it) => sum + (sizes.get(it)?.[resource] ?? 0), 0);
        return (used[resource] ?? 0) - freed + amount <= parseQuantity(status.allocatable?.[resource] ?? 0, resource);
      }),
    );
    return victims
      ? [{ node: name, ordered, victims, harm: harmOf(world, victims.length > 0 ? victims : ordered) }]
      : [];
  });
  estimates.sort((a, b) => a.harm.map((harm, i) => harm - (b.harm[i] ?? 0)).find(Boolean) ?? 0);
  for (const { node, ordered, victims: estimate } of estimates) {
    const fits = (gone: Pod[]) => view.fitsWithout(pod, node, gone);
    const victims = fits(estimate) ? estimate : fewestOf(ordered, fits);
    if (victims) return { node, victims };
  }
  return undefined;
}
