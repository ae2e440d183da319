// A claim's requests, with their classes looked up and their selectors compiled.

import type { ClusterState } from "../../cluster/state.ts";
import type { ClaimSpec, DeviceClaim } from "../../model/device-objects.ts";
import type { Device } from "../../model/devices.ts";
import type { Shape } from "../../model/shape.ts";
import type { Toleration } from "../../model/taints.ts";
import { entry } from "../../util/collections.ts";
import { type DeviceSelector, selectorFor } from "./cel.ts";

/** A set of devices that must agree in one attribute. */
export interface Match {
  readonly attribute: string;
}

/** One way to meet a request. */
export interface Alternative {
  readonly className: string;
  readonly count: number | "all";
  /** The class's, then its own. */
  readonly selectors: readonly { readonly expression: string; readonly selector: DeviceSelector }[];
  readonly tolerations: readonly Toleration[];
  readonly adminAccess: boolean;
  readonly matches: readonly Match[];
  /** For `all`: the positions of those that it takes, if not every one. */
  readonly part?: readonly [from: number, to?: number];
  /** What must be met too if this one is chosen. */
  readonly rest?: Alternative;
}

export interface Claim {
  readonly key: string | undefined;
  /** Each request's alternatives, the preferred first. */
  readonly requests: readonly (readonly Alternative[])[];
}

/** Stops an evaluation that Bellows cannot finish, or that the scheduler would give up with an error. */
export class Undecided extends Error {}

const quote = (expression: string) =>
  JSON.stringify(expression.length > 80 ? `${expression.slice(0, 79)}…` : expression);

type Request = NonNullable<ClaimSpec["requests"]>[number];
type Ask = NonNullable<Request["exactly"]>;

function alternativeOf({ plain }: ClusterState, ask: Ask, matches: readonly Match[]): Alternative {
  const { deviceClassName: className, allocationMode } = ask;
  const deviceClass = plain.DeviceClass.get(className);
  if (!deviceClass) throw new Undecided(`its DeviceClass ${className} cannot be seen`);
  if (ask.capacity) throw new Undecided("it asks for a share of a device's capacity, which Bellows does not model");
  if (allocationMode !== "All" && allocationMode !== "ExactCount")
    throw new Undecided(`it asks for devices in the unknown mode ${allocationMode}`);
  const selectors = [...(deviceClass.spec?.selectors ?? []), ...(ask.selectors ?? [])].map(({ cel }) => {
    if (!cel) throw new Undecided("it has a device selector that is not in CEL");
    const { expression } = cel;
    const selector = selectorFor(expression);
    if (selector.problem)
      throw new Undecided(`its device selector ${quote(expression)} cannot be evaluated: ${selector.problem}`);
    return { expression, selector };
  });
  const count = allocationMode === "All" ? "all" : Math.max(1, ask.count);
  return { className, count, selectors, tolerations: ask.tolerations ?? [], adminAccess: !!ask.adminAccess, matches };
}

/**
 * Before Kubernetes 1.36, the scheduler gives a fallback to all devices only the first of them, and then goes on as if
 * that were the first device of the preferred alternative. If the first two both ask for all, it selects for the second as
 * for the first.
 */
function asScheduled(alternative: Alternative, at: number, [preferred]: readonly Alternative[]): Alternative {
  if (at === 0 || !preferred || alternative.count !== "all") return alternative;
  const { count } = preferred;
  const rest: Alternative = count === "all" ? { ...preferred, part: [1] } : { ...preferred, count: count - 1 };
  const { selectors } = at === 1 && count === "all" ? preferred : alternative;
  return { ...alternative, selectors, part: [0, 1], rest };
}

function requestsOf(state: ClusterState, { requests, constraints }: ClaimSpec): Claim["requests"] {
  const matches = (constraints ?? []).map(({ matchAttribute: attribute, requests }) => {
    if (!attribute) throw new Undecided("its claim has a constraint other than matchAttribute");
    return { attribute, requests };
  });
  const binding = (...names: string[]) =>
    matches.filter(({ requests }) => !requests?.length || names.some((name) => requests.includes(name)));
  return (requests ?? []).map(({ name, exactly, firstAvailable }) => {
    if (exactly) return [alternativeOf(state, exactly, binding(name))];
    if (!firstAvailable?.length)
      throw new Undecided(`its device request ${name} is not in the form of resource.k8s.io/v1`);
    return firstAvailable
      .map((each) => alternativeOf(state, each, binding(name, `${name}/${each.name}`)))
      .map(asScheduled);
  });
}

/** What `work` gives, or why it could not be decided. */
export function decided<T>(work: () => T): T | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof Undecided) return error.message;
    throw error;
  }
}

interface Compiled {
  readonly byShape: WeakMap<Shape, readonly Claim[] | string>;
  readonly bySpec: Map<string, Claim["requests"]>;
}

const editions = new WeakMap<object, Compiled>();
/** The last edition's selectors, with the answers that they remember, stay until the next has taken them over. */
const latest = new WeakMap<ClusterState, readonly Compiled[]>();

/** The claims of such a pod, or why they cannot be evaluated. Claims that ask for the same share their `requests`. */
export function claimsOf(state: ClusterState, shape: Shape): readonly Claim[] | string {
  const { byShape, bySpec } = entry(editions, state.devices.edition, () => {
    const compiled = { byShape: new WeakMap(), bySpec: new Map() };
    latest.set(state, [compiled, ...(latest.get(state)?.slice(0, 1) ?? [])]);
    return compiled;
  });
  const claimOf = ({ key, spec }: DeviceClaim) => ({
    key,
    requests: entry(bySpec, JSON.stringify(spec), () => requestsOf(state, spec)),
  });
  return entry(byShape, shape, () => decided(() => (shape.devices ?? []).map(claimOf)));
}

const nameOf = ({ slice, id, driver }: Device) => (slice ? `device ${id}` : `a new device of ${driver}`);

/** Whether the device is of the kind that is asked for. Throws `Undecided`. */
export function selects({ selectors }: Alternative, device: Device): boolean {
  for (const { expression, selector } of selectors) {
    const answer = selector.test(device);
    if (answer === false) return false;
    if (answer !== true)
      throw new Undecided(`its device selector ${quote(expression)} fails on ${nameOf(device)}: ${answer}`);
  }
  if (device.unmodelled)
    throw new Undecided(`${nameOf(device)} uses ${device.unmodelled}, which Bellows does not model`);
  return true;
}
