import { deviceClaimsOf } from "../../cluster/device-claims.ts";
import type { ClusterState } from "../../cluster/state.ts";
import type { Pod } from "../../model/pod.ts";
import { untolerated } from "../../model/taints.ts";
import { compareText, entry } from "../../util/collections.ts";
import { finish, Meter, type Steps } from "../../util/steps.ts";
import { wantsNode } from "../predicates/node-affinity.ts";
import { type Alternative, type Claim, claimsOf, decided, selects } from "./requests.ts";

/** The nodes, by name, on which selectors cannot be decided. A device that any node may reach has no name. */
type Failures = [nodeName: string | undefined, why: string][];

const undecided = new WeakMap<Claim["requests"], Failures>();

function* undecidedOn({ devices }: ClusterState, { requests }: Claim, meter: Meter): Steps<Failures> {
  const known = undecided.get(requests);
  if (known) return known;
  const alternatives = requests.flat();
  const found = new Map<string | undefined, string>();
  for (const device of devices.all()) {
    const nodeName = device.slice?.nodeName || undefined;
    const answer = found.has(nodeName) || decided(() => alternatives.filter((each) => selects(each, device)));
    if (typeof answer === "string") found.set(nodeName, answer);
    if (meter.due(10 * alternatives.length)) yield;
  }
  return entry(undecided, requests, () => [...found].sort(([a = ""], [b = ""]) => compareText(a, b)));
}

/** Does in steps what `deviceProblem` would otherwise do at once. Its work is not counted, as a later pass is spared it. */
export function* trySelectors(state: ClusterState): Steps {
  const meter = new Meter();
  for (const shape of state.deviceShapes.keys()) {
    const claims = claimsOf(state, shape);
    if (typeof claims !== "string") for (const claim of claims) yield* undecidedOn(state, claim, meter);
    if (meter.due(10)) yield;
  }
}

/**
 * Why Bellows cannot tell where the pod's claims could be met. The scheduler fails a pod whose selector fails on one
 * device of any node that it considers, so such a pod might not come back if it were evicted.
 */
export function deviceProblem(state: ClusterState, pod: Pod): string | undefined {
  const { shape } = pod;
  if (!shape.usesResourceClaims) return undefined;
  if (state.plain.DeviceClass.size === 0) return "it uses resource claims, and no DeviceClass can be seen";
  for (const { kind, key } of state.unreadable.values())
    if (kind === "ResourceClaim" || kind === "ResourceSlice") return `the ${kind} ${key} cannot be read`;
  if (!shape.devices) return String(deviceClaimsOf(state, pod));
  const claims = claimsOf(state, shape);
  if (typeof claims === "string") return claims;
  // The first differs between releases of the scheduler. The second fails it on any node whose devices disagree.
  const isFragile = ({ count, rest, matches }: Alternative) => count === "all" && (rest || matches.length > 0);
  if (pod.nodeName !== undefined && claims.some(({ requests }) => requests.flat().some(isFragile)))
    return "it asks for all of a node's devices as a fallback or with matchAttribute, and might not be scheduled again";
  const isConsidered = ([name]: [string | undefined, string]) => {
    const node = name === undefined ? undefined : state.nodes.get(name);
    return node ? wantsNode(shape, node) && !untolerated(node.taints, shape.tolerations) : name === undefined;
  };
  return claims.flatMap((claim) => finish(undecidedOn(state, claim, new Meter()))).find(isConsidered)?.[1];
}
