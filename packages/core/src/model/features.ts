// Features that a kubelet must declare before the scheduler gives its node a pod that uses them.

import { valueAt } from "../util/check.ts";
import type { PodSpec } from "./pod-schema.ts";

type Container = PodSpec["containers"][number];

interface Feature {
  usedBy(spec: PodSpec): boolean;
  /** The least that a pod, or one of its containers, says to use it. */
  readonly spec?: object;
  readonly container?: object;
}

const anyContainer = (test: (container: Container) => boolean | undefined) => (spec: PodSpec) =>
  spec.containers.some(test) || Boolean(spec.initContainers?.some(test));

const FEATURES: [name: string, Feature][] = [
  [
    "RestartAllContainersOnContainerExits",
    {
      usedBy: anyContainer((each) => each.restartPolicyRules?.some(({ action }) => action === "RestartAllContainers")),
      container: { restartPolicyRules: [{ action: "RestartAllContainers" }] },
    },
  ],
  [
    "UserNamespacesHostNetworkSupport",
    {
      usedBy: ({ hostNetwork, hostUsers }) => hostNetwork === true && hostUsers === false,
      spec: { hostNetwork: true, hostUsers: false },
    },
  ],
  [
    "VolumeBindMountOptions",
    {
      usedBy: anyContainer((each) => each.volumeMounts?.some((mount) => valueAt(mount, "bindMountOptions", "0"))),
      container: { volumeMounts: [{ bindMountOptions: ["nosuid"] }] },
    },
  ],
];

export function featuresOf(spec: PodSpec): string[] {
  const used: string[] = [];
  for (const [name, { usedBy }] of FEATURES) if (usedBy(spec)) used.push(name);
  return used;
}

/** The fields of a pod's spec, or of its container, that read back as these features. */
export const fieldsUsing = (features: readonly string[], part: "spec" | "container"): object =>
  Object.assign({}, ...FEATURES.filter(([name]) => features.includes(name)).map(([, feature]) => feature[part]));
