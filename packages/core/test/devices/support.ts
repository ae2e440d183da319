import { slicesOf } from "@bellows/core/internal";
import { node, pod } from "@bellows/core/testing";
import { sized } from "../support.ts";

export const DRIVER = "gpu.example.com";
export const GPU = `device.attributes["${DRIVER}"]`;
const apiVersion = "resource.k8s.io/v1";
export const cel = (...expressions) => expressions.map((expression) => ({ cel: { expression } }));

export const gpuClass = {
  apiVersion,
  kind: "DeviceClass",
  metadata: { name: "gpu" },
  spec: { selectors: cel(`device.driver == "${DRIVER}"`) },
};

export const gpus = (count, attributes = {}) => [{ driver: DRIVER, count, attributes }];
export const gpuGroup = (name, devices, more = {}) => sized(name, 8, { ...more, template: { devices } });
export const gpuNode = (name, devices, more = {}) => [
  node(name, { allocatable: { cpu: 8, memory: "32Gi" }, ...more }),
  slicesOf(name, devices),
];

export const asking = (ask = {}) => ({ requests: [{ name: "r", exactly: { deviceClassName: "gpu", ...ask } }] });

export const claimTemplate = (devices = asking(), name = "gpu") => ({
  apiVersion,
  kind: "ResourceClaimTemplate",
  metadata: { name },
  spec: { spec: { devices } },
});
export const FROM_TEMPLATE = { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] };

/** With `on`, it holds the node's devices at these positions for `users`. */
export function claim(name, { devices = asking(), on = undefined, holds = [0], users = [name] } = {}) {
  const nodeSelector = {
    nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [on] }] }],
  };
  const results = holds.map((at) => ({ driver: DRIVER, pool: on, device: `device-0-${at}` }));
  const reservedFor = users.map((user) => ({ uid: `pod-default-${user}` }));
  const status = on && { allocation: { nodeSelector, devices: { results } }, reservedFor };
  return { apiVersion, kind: "ResourceClaim", metadata: { name }, spec: { devices }, status };
}

/** A pod with a claim that was made for it. */
export const claimant = (name, options = {}, spec = {}) => [
  pod(name, {
    on: options.on,
    labels: { app: "infer" },
    spec: { ...FROM_TEMPLATE, ...spec },
    status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: name }] },
  }),
  claim(name, options),
];

export const userOf = (claimName, name, more = {}) =>
  pod(name, { ...more, spec: { resourceClaims: [{ name: "gpu", resourceClaimName: claimName }] } });
