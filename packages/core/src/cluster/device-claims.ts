// A pod names its claims. Its shape holds what they ask for, so that replicas with a claim each are still alike.

import type { ClaimRef, DeviceClaim } from "../model/device-objects.ts";
import type { Pod } from "../model/pod.ts";
import type { Reader } from "../model/reader.ts";
import { isSame } from "../util/immutable.ts";
import type { ClusterState } from "./state.ts";

function claimOf({ plain }: ClusterState, { namespace, nodeName }: Pod, ref: ClaimRef): DeviceClaim | string {
  const key = `${namespace}/${ref.claim}`;
  const claim = ref.claim === undefined ? undefined : plain.ResourceClaim.get(key);
  const template = ref.template && plain.ResourceClaimTemplate.get(`${namespace}/${ref.template}`);
  const fromTemplate = template && { spec: template.spec.spec?.devices ?? {} };
  const noTemplate = `its ResourceClaimTemplate ${namespace}/${ref.template} cannot be seen`;
  if (ref.claim === undefined && nodeName === undefined) return fromTemplate || noTemplate;
  if (!claim) return `its ResourceClaim ${ref.claim === undefined ? `for ${ref.name}` : key} cannot be seen`;
  if (claim.metadata.deletionTimestamp != null) return `its ResourceClaim ${key} is being deleted`;
  const spec = claim.spec?.devices ?? {};
  const isAllocated = Boolean(claim.status?.allocation);
  if (nodeName === undefined) return ref.template && !isAllocated ? { spec } : { spec, key };
  if (!isAllocated) return `its ResourceClaim ${key} is not seen to be allocated`;
  if (!ref.template) return { spec, key };
  // What matters of a running pod is what its successor will ask for. A dump may leave out the templates altogether.
  return fromTemplate || (plain.ResourceClaimTemplate.size === 0 ? { spec } : noTemplate);
}

/** What the pod's claims ask for, or why that cannot be told. */
export function deviceClaimsOf(state: ClusterState, pod: Pod): DeviceClaim[] | string {
  const claims = (pod.resourceClaims ?? []).map((ref) => claimOf(state, pod, ref));
  const found = claims.filter((claim) => typeof claim !== "string");
  return (
    claims.find((claim) => typeof claim === "string") ??
    found.filter(({ key }, at) => !key || found.findIndex((other) => other.key === key) === at)
  );
}

/** The pod, with a shape that says what its claims ask for now. */
export function withDevices({ state, reader }: { state: ClusterState; reader: Reader }, pod: Pod): Pod {
  if (!pod.resourceClaims) return pod;
  const claims = deviceClaimsOf(state, pod);
  const devices = typeof claims === "string" ? undefined : claims;
  return isSame(devices, pod.shape.devices) ? pod : { ...pod, shape: reader.reshape(pod.shape, { devices }) };
}
