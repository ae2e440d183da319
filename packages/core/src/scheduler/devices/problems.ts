import { deviceClaimsOf } from "../../cluster/device-claims.ts";
import type { ClusterState } from "../../cluster/state.ts";
import type { Pod } from "../../model/pod.ts";
import { untolerated } from "../../model/taints.ts";
import { compareText, entry } from "../../util/collections.ts";
import { wantsNode } from "../predicates/node-affinity.ts";
import { type Alternative, type Claim, claimsOf, decided, selects } from "./requests.ts";

/** The nodes, by name, on which the selectors cannot be decided. A device that any node may reach has no name. */
const undecided = new WeakMap<readonly Claim[], [string | undefined, string][]>();

function undecidedOn({ devices }: ClusterState, claims: readonly Claim[]): [string | undefined, string][] {
  const alternatives = claims.flatMap(({ requests }) => requests.flat());
  const found = new Map<string | undefined, string>();
  for (const device of devices.all()) {
    const nodeName = device.slice?.nodeName || undefined;
    const answer = found.has(nodeName) || decided(() => alternatives.filter((each) => selects(each, device)));
    if (typeof answer === "string") found.set(nodeName, answer);
  }
  return [...found].sort(([a = ""], [b = ""]) => compareText(a, b));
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
  return entry(undecided, claims, () => undecidedOn(state, claims)).find(isConsidered)?.[1];
}
