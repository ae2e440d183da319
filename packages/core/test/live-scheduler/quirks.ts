import { barePod } from "../../../testbed/src/index.ts";
import { HOST, ZONE } from "./random-nodes.ts";

const node = (name) => ({
  kind: "Node",
  metadata: { name, labels: { [HOST]: name, [ZONE]: name } },
  status: { allocatable: { cpu: "8", memory: "8Gi", pods: "110" } },
});
const pod = (name, spec) => barePod(name, { spec });
const storage = { storage: "1Gi" };
const volume = (name, labels, spec = {}) => ({
  kind: "PersistentVolume",
  metadata: { name, labels },
  spec: { capacity: storage, accessModes: ["ReadWriteOnce"], nfs: { server: "nfs", path: "/" }, ...spec },
  later: { status: { phase: spec.storageClassName ? "Available" : "Bound" } },
});
const claim = (name, spec, owner) => ({
  kind: "PersistentVolumeClaim",
  metadata: {
    name,
    namespace: "default",
    annotations: spec.volumeName && { "pv.kubernetes.io/bind-completed": "yes" },
  },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: storage }, ...spec },
  later: { owner },
});
const mounting = (...claims) => ({
  volumes: claims.map((claimName, i) => ({ name: `v${i}`, persistentVolumeClaim: { claimName } })),
});
const ephemeral = { volumes: [{ name: "v", ephemeral: { volumeClaimTemplate: { spec: claim("", {}).spec } } }] };
const rbd = (monitor) => ({ volumes: [{ name: "v", rbd: { monitors: [monitor], image: "image" } }] });
const avoidingElsewhere = (app) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        {
          topologyKey: HOST,
          labelSelector: { matchLabels: { app } },
          namespaceSelector: {
            matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["default"] }],
          },
        },
      ],
    },
  },
});

/** Where the scheduler does not do what its API suggests: the smallest case of each, on the nodes `a` and `b`. */
export const QUIRKS = {
  manifests: [
    node("a"),
    node("b"),
    pod("web", { nodeName: "a", ...avoidingElsewhere("excluded-by-a-running-pod") }),
    pod("excluded-by-a-running-pod"),
    pod("excludes-a-namespace", avoidingElsewhere("web")),

    volume("in-a", { [ZONE]: "a" }),
    pod("ephemeral-in-a-zone", ephemeral),
    claim("ephemeral-in-a-zone-v", { volumeName: "in-a" }, "ephemeral-in-a-zone"),

    volume("anywhere"),
    pod("ephemeral-of-another", ephemeral),
    claim("ephemeral-of-another-v", { volumeName: "anywhere" }, "web"),

    volume("single"),
    claim("single", { volumeName: "single", accessModes: ["ReadWriteOncePod"] }),
    pod("orphan", { nodeName: "absent", ...mounting("single") }),
    pod("follows-an-orphan", mounting("single")),

    {
      kind: "StorageClass",
      metadata: { name: "local" },
      provisioner: "kubernetes.io/no-provisioner",
      volumeBindingMode: "WaitForFirstConsumer",
    },
    volume("only", {}, { storageClassName: "local" }),
    claim("waiting", { storageClassName: "local" }),
    pod("names-a-claim-once", mounting("waiting")),
    pod("names-a-claim-twice", mounting("waiting", "waiting")),

    pod("ceph", { nodeName: "a", ...rbd("one") }),
    pod("same-ceph", rbd("one")),
    pod("other-ceph", rbd("two")),
  ],
  fitsOn: {
    "default/excluded-by-a-running-pod": ["a", "b"],
    "default/excludes-a-namespace": ["b"],
    "default/ephemeral-in-a-zone": ["a", "b"],
    "default/ephemeral-of-another": [],
    "default/follows-an-orphan": ["a", "b"],
    "default/names-a-claim-once": ["a", "b"],
    "default/names-a-claim-twice": [],
    "default/same-ceph": ["b"],
    "default/other-ceph": ["a", "b"],
  },
};
