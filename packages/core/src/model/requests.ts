import type { Resources } from "../extensions.ts";
import type { PodObject, PodSpec } from "./pod-schema.ts";
import { fromMilli } from "./resources.ts";

type Container = PodSpec["containers"][number];
type Amounts = Record<string, number>;

function combine(into: Amounts, from: Resources | null | undefined, how: (a: number, b: number) => number): Amounts {
  for (const resource in from) into[resource] = how(into[resource] ?? 0, from[resource] ?? 0);
  return into;
}
const add = (into: Amounts, from: Resources | null | undefined) => combine(into, from, (a, b) => a + b);
const raise = (into: Amounts, from: Resources | null | undefined) => combine(into, from, Math.max);

export const isSidecar = (container: Container): boolean => container.restartPolicy === "Always";

/** What the scheduler reserves for the pod. A limit stands in for a missing request, as the API server has it. */
export function requestsOf(spec: PodSpec, status: PodObject["status"]): Resources {
  const infeasible = status?.conditions?.some((c) => c.type === "PodResizePending" && c.reason === "Infeasible");
  const asked = ({ resources }: Container): Amounts => ({ ...resources?.limits, ...resources?.requests });
  // While a container is resized in place, it holds the larger of its old and new sizes.
  const held = (container: Container, statuses = status?.containerStatuses): Amounts => {
    const actual = statuses?.find(({ name }) => name === container.name);
    if (!actual?.resources) return asked(container);
    return raise(raise(infeasible ? {} : asked(container), actual.resources.requests), actual.allocatedResources);
  };

  const sidecars: Amounts = {};
  const total: Amounts = {};
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) add(sidecars, held(container, status?.initContainerStatuses ?? []));
    else raise(total, add(asked(container), sidecars));
  }
  const running = sidecars;
  for (const container of spec.containers) add(running, held(container));
  raise(total, running);

  for (const [resource, amount] of Object.entries({ ...spec.resources?.limits, ...spec.resources?.requests })) {
    const stated = spec.resources?.requests?.[resource] !== undefined;
    if (/^(cpu$|memory$|hugepages-)/.test(resource) && (stated || !(resource in total))) total[resource] = amount;
  }
  return fromMilli(add(total, spec.overhead));
}
