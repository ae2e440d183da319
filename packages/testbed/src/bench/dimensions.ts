// Clusters that are large in one way each. `n` is the size of that dimension; all else stays as it is.
import type { Options } from "@bellows/core";
import { slicesOf } from "@bellows/core/internal";
import { node, type PodOptions, pod } from "@bellows/core/testing";
import { repeat } from "./workloads.ts";

export interface Dimension {
  /** The larger of the two sizes that are compared. */
  readonly size: number;
  make(n: number): { objects: unknown[]; options?: Options };
}

const [ZONE, HOST, ZONES] = ["topology.kubernetes.io/zone", "kubernetes.io/hostname", ["a", "b", "c"]];
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const SIZE = { cpu: 16, memory: "64Gi" };

const group = (name: string, spec: object = {}) => ({
  apiVersion: "bellows/v1",
  kind: "NodeGroup",
  metadata: { name },
  spec: { maxSize: 20_000, zones: ZONES, template: { allocatable: SIZE }, ...spec },
});
const nodes = (count: number) =>
  repeat(count, (i) => node(`n${i}`, { zone: ZONES[i % 3], allocatable: SIZE, labels: { "bellows/node-group": "g" } }));
const app = (name: string, of: string, more: PodOptions = {}) => pod(name, { labels: { app: of }, ...more });
const term = (of: string, topologyKey: string) => ({ labelSelector: { matchLabels: { app: of } }, topologyKey });

const services = () =>
  repeat(1000, (i) =>
    app(`p${i}`, `app-${i % 50}`, { requests: { cpu: `${100 + 37 * (i % 50)}m`, memory: `${200 + 91 * (i % 50)}Mi` } }),
  );
function sized(i: number) {
  const [cpu, gibPerCore] = [4 << (i % 5), 2 << (i % 3)];
  return {
    allocatable: { cpu, memory: `${cpu * gibPerCore}Gi` },
    pricePerHour: cpu * (0.03 + 0.004 * gibPerCore + i * 1e-5),
  };
}
const sizedGroups = (n: number) =>
  repeat(n, (i) =>
    group(`team-${i}`, { pricePerHour: sized(i).pricePerHour, template: { allocatable: sized(i).allocatable } }),
  );
const unlike = (n: number, more: (i: number) => PodOptions) =>
  repeat(n, (i) => app(`p${i}`, `job-${i}`, { requests: { memory: `${100 + i}Mi` }, ...more(i) }));
/** Ten pods that fill a third of each node. */
const light = (count: number, more: (i: number) => PodOptions = () => ({})) =>
  repeat(10 * count, (i) =>
    app(`p${i}`, `app-${i % 500}`, { on: `n${i % count}`, requests: { cpu: "500m" }, ...more(i) }),
  );

const GPUS = [{ driver: "gpu.test", count: 8, attributes: { model: "a100" } }];
const ONE_GPU = { devices: { requests: [{ name: "r", exactly: { deviceClassName: "gpu" } }] } };

export const dimensions: Record<string, Dimension> = {
  groups: { size: 1000, make: (n) => ({ objects: [sizedGroups(n), services()] }) },
  "ranked-groups": {
    size: 1000,
    make: (n) => ({
      objects: [sizedGroups(n), services()],
      options: { scaleUp: { expanders: ["priority", "least-waste"], priorities: { 10: [".*"], 20: ["team-1.*"] } } },
    }),
  },
  offerings: {
    size: 2000,
    make: (n) => ({
      objects: [group("pool", { instanceTypes: repeat(n, (i) => ({ name: `type-${i}`, ...sized(i) })) }), services()],
    }),
  },
  namespaces: {
    size: 2000,
    make(n) {
      const spec = {
        affinity: { podAntiAffinity: { [REQUIRED]: [term("web", HOST)] } },
        topologySpreadConstraints: [{ ...term("web", ZONE), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
      };
      const pods = repeat(5 * n, (i) =>
        app(`p${i}`, "web", {
          namespace: `team-${Math.floor(i / 5)}`,
          on: `n${i % 1000}`,
          requests: { cpu: "500m" },
          spec,
        }),
      );
      return { objects: [group("g"), nodes(1000), pods] };
    },
  },
  budgets: {
    size: 10_000,
    make: (n) => ({
      objects: [
        [group("g"), nodes(1000), light(1000, (i) => ({ labels: { tier: "web", app: `app-${i}` } }))],
        repeat(n, (i) => ({
          kind: "PodDisruptionBudget",
          metadata: { name: `b${i}` },
          spec: { selector: { matchLabels: { tier: "web", app: `app-${i}` } } },
          status: { disruptionsAllowed: 1 },
        })),
      ],
    }),
  },
  "mistyped-pods": {
    size: 5000,
    make: (n) => ({
      objects: [
        group("g"),
        nodes(1000),
        sizedGroups(200),
        unlike(n, () => ({ spec: { nodeSelector: { pool: "typo" } } })),
      ],
    }),
  },
  "oversized-pods": {
    size: 5000,
    make: (n) => ({ objects: [sizedGroups(200), unlike(n, (i) => ({ requests: { cpu: 100 + i } }))] }),
  },
  "pinned-pods": {
    size: 5000,
    make: (n) => ({
      objects: [
        group("g"),
        nodes(1000),
        sizedGroups(50),
        unlike(n, (i) => ({ spec: { nodeSelector: { [HOST]: `gone-${i}` } } })),
      ],
    }),
  },
  followers: {
    size: 2000,
    make: (n) => ({
      objects: [
        [group("g", { maxSize: 2000 }), nodes(2000)],
        repeat(2000, (i) => app(`anchor-${i}`, `anchor-${i}`, { on: `n${i}`, requests: { cpu: 15 } })),
        unlike(n, (i) => ({
          requests: { cpu: 2 },
          spec: { affinity: { podAffinity: { [REQUIRED]: [term(`anchor-${i}`, HOST)] } } },
        })),
      ],
    }),
  },
  "volume-claims": {
    size: 5000,
    make: (n) => ({
      objects: [
        group("g"),
        {
          kind: "StorageClass",
          metadata: { name: "disk" },
          provisioner: "disk.test",
          volumeBindingMode: "WaitForFirstConsumer",
        },
        repeat(n, (i) => [
          { kind: "PersistentVolumeClaim", metadata: { name: `c${i}` }, spec: { storageClassName: "disk" } },
          app(`p${i}`, "db", {
            requests: { cpu: 1 },
            spec: { volumes: [{ name: "v", persistentVolumeClaim: { claimName: `c${i}` } }] },
          }),
        ]),
      ],
    }),
  },
  "device-claims": {
    size: 10_000,
    make: (n) => ({
      objects: [
        [group("g"), nodes(n / 16), repeat(n / 16, (i) => slicesOf(`n${i}`, GPUS))],
        {
          kind: "DeviceClass",
          metadata: { name: "gpu" },
          spec: { selectors: [{ cel: { expression: 'device.attributes["gpu.test"].model == "a100"' } }] },
        },
        repeat(n, (i) => [
          { kind: "ResourceClaim", metadata: { name: `c${i}` }, spec: ONE_GPU },
          app(`p${i}`, "infer", {
            spec: { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] },
            status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: `c${i}` }] },
          }),
        ]),
      ],
    }),
  },
  "daemon-sets": {
    size: 500,
    make: (n) => ({
      objects: [
        [group("g"), nodes(1000), sizedGroups(50), services()],
        repeat(n, (i) => ({
          kind: "DaemonSet",
          metadata: { name: `d${i}` },
          spec: { template: { spec: { containers: [], nodeSelector: i < 20 ? {} : { team: `team-${i}` } } } },
        })),
      ],
    }),
  },
  drains: {
    size: 1000,
    make: (n) => ({
      objects: [group("g"), nodes(2000), light(2000)],
      options: { scaleDown: { unneededMs: 0, maxDrainPercent: 100, maxDrains: n } },
    }),
  },
  renewals: {
    size: 2000,
    make: (n) => ({
      objects: [group("g"), nodes(n), light(n, () => ({ requests: { cpu: "1500m" } }))],
      options: { expiry: { maxAgeMs: 3600_000 } },
    }),
  },
  consolidation: {
    size: 2000,
    make: (n) => ({
      objects: [group("g"), sizedGroups(15), nodes(n), light(n, () => ({ requests: { cpu: 1 } }))],
      options: { replacement: { enabled: true }, steering: { closeNodes: true } },
    }),
  },
  headroom: {
    size: 1000,
    make: (n) => ({
      objects: [group("g"), nodes(1000), light(1000)],
      options: { headroom: repeat(n, (i) => ({ name: `h${i}`, pods: 10, requests: { cpu: `${1000 + i}m` } })) },
    }),
  },
  gangs: {
    size: 1000,
    make(n) {
      const template = { spec: { containers: [{ resources: { requests: { cpu: 12 } } }] } };
      const gangs = repeat(n, (i) => ({ name: `gang-${i}`, podSets: [{ count: 4, template }] }));
      return { objects: [group("g"), nodes(1000), light(1000)], options: { gangs } };
    },
  },
};
