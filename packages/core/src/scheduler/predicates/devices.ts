import type { Refusal } from "../../api/reasons.ts";
import type { NodeDevices } from "../../cluster/device-index.ts";
import type { Device } from "../../model/devices.ts";
import { entry } from "../../util/collections.ts";
import { allocate, candidatesFor } from "../devices/allocate.ts";
import { type Claim, claimsOf, decided } from "../devices/requests.ts";
import type { Check, Prepare } from "./check.ts";

const ALL_FREE = () => true;

/** Names the first request that cannot be met even by itself. */
function shortage(claims: readonly Claim[], on: NodeDevices, isFree: (device: Device) => boolean): Refusal {
  const code = "device-unavailable";
  const [first] =
    claims
      .flatMap(({ requests }) => requests)
      .find((request) => !allocate([{ key: undefined, requests: [request] }], on, isFree)) ?? [];
  if (!first) return { code, message: "the node's devices cannot meet all the pod's claims together" };
  const { className: subject, count, matches } = first;
  const [free, all] = [isFree, ALL_FREE].map((test) => candidatesFor(first, on, test).length);
  const alike = matches.length > 0 ? ` with the same ${matches.map(({ attribute }) => attribute).join(" and ")}` : "";
  const wanted = `${count} of the devices that it selects in class ${subject}${alike}`;
  const message = `the pod needs ${wanted}; the node has ${free}${free === all ? "" : ` free of ${all}`}`;
  return { code, subject, wanted: String(count), found: String(free), message };
}

function refusal(claims: readonly Claim[], on: NodeDevices, isFree: (device: Device) => boolean): Refusal {
  const found = decided(() => allocate(claims, on, isFree) ?? shortage(claims, on, isFree));
  return typeof found === "string" ? { code: "device-unknown", message: found } : (found as Refusal);
}

export const devices: Prepare = ({ shape }, { state, devices: ledger, meter }) => {
  // Where no device can be seen, claims are passed over. Such pods are left alone in any case.
  if (!shape.usesResourceClaims || (!shape.devices && state.plain.DeviceClass.size === 0)) return [];
  const claims = shape.devices ? claimsOf(state, shape) : "one of its claims is missing, or being deleted";
  if (typeof claims === "string")
    return [{ nodeOnly: true, passes: () => false, explain: () => ({ code: "device-unknown", message: claims }) }];
  const unallocated = claims.filter(({ key = "" }) => !state.plain.ResourceClaim.get(key)?.status?.allocation);
  const suitable = new Map<readonly Device[], boolean>();
  const ofTheNode: Check = {
    nodeOnly: true,
    passes({ node }) {
      const on = state.devices.on(node);
      meter.spent++;
      // A selector may fail on a device that is in use, which the scheduler never asks about.
      return entry(suitable, on.devices, () => {
        const found = decided(() => allocate(unallocated, on, ALL_FREE));
        return typeof found === "object" || (found !== undefined && !node.expectedDevices);
      });
    },
    explain: ({ node }) => refusal(unallocated, state.devices.on(node), ALL_FREE),
  };
  const asItStands: Check = {
    passes: ({ node }) =>
      claims.every(({ key }) => ledger.reachOf(key, node) !== false) &&
      typeof ledger.allocate(claims, node) === "object",
    explain({ node }) {
      const subject = claims.find(({ key }) => ledger.reachOf(key, node) === false)?.key;
      if (subject)
        return { code: "claim-allocated", subject, message: `the claim ${subject} has its devices on another node` };
      const open = claims.filter(({ key }) => ledger.reachOf(key, node) === undefined);
      return refusal(open, state.devices.on(node), (device) => ledger.isFree(device, node));
    },
  };
  return [ofTheNode, asItStands];
};
