import { budget, deployment, HOST, PROTECTED, pool, times, workload, ZONE } from "../loop/support.ts";

const ZONES = ["a", "b", "c"];
export const DAEMON_CPU = 0.25;
const DEDICATED = { key: "dedicated", value: "batch", effect: "NoSchedule" };
const TRAITS = ["plain", "spread", "apart", "volume", "budget", "protected", "zonal", "dedicated"];

function randomGroups({ int, pick, chance }) {
  const timing = () => ({ bootMs: int(20, 60) * 1000, launchMs: pick([0, 0, 15_000]), stopMs: pick([0, 90_000]) });
  const others = times(int(1, 3), (i) => {
    const cpu = pick([2, 4, 8]);
    const spot = chance(0.4);
    const zones = pick([["a"], ["b"], ["a", "b"], ZONES]);
    const keepsTargetSize = chance(0.8);
    const minSize = keepsTargetSize ? pick([0, 0, 0, 1]) : 0;
    return pool(`g${i}`, {
      ...{ cpu, zones, keepsTargetSize, minSize, ...timing() },
      running: minSize + int(0, 2),
      maxSize: int(4, 20),
      placement: chance(0.3) ? "balanced" : "by-zone",
      capacityType: spot ? "spot" : "on-demand",
      pricePerHour: cpu * (spot ? 0.1 : 0.25),
      machine: chance(0.3) ? { startupTaints: [{ key: "example.com/warming", effect: "NoSchedule" }] } : {},
    });
  });
  return [
    ...others,
    // Between them, these two can hold any pod.
    pool("dear", { cpu: 8, zones: ZONES, pricePerHour: 3, ...timing() }),
    pool("batch", { zones: ZONES, template: { labels: { pool: "batch" }, taints: [DEDICATED] }, ...timing() }),
  ];
}

function randomApp({ int, pick }, name, trait = pick(TRAITS)) {
  const app = { name, trait, cpu: pick([0.25, 0.5, 0.5, 1, 1.5, 3]), zone: pick(ZONES) };
  const labelSelector = { matchLabels: { app: name } };
  const apart = { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: HOST }] };
  const spec = {
    cpu: String(app.cpu),
    memory: "256Mi",
    terminationGracePeriodSeconds: pick([1, 30, 90]),
    ...{
      spread: {
        topologySpreadConstraints: [
          { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule", labelSelector },
        ],
      },
      apart: { affinity: { podAntiAffinity: apart } },
      protected: { annotations: PROTECTED },
      zonal: { nodeSelector: { [ZONE]: app.zone } },
      dedicated: { nodeSelector: { pool: "batch" }, tolerations: [DEDICATED] },
    }[trait],
  };
  const replicas = int(1, 10);
  if (trait !== "volume") {
    const budgets = trait === "budget" ? [budget(name, name, { maxUnavailable: int(1, 2) })] : [];
    return { ...app, ref: `Deployment/${name}`, objects: [deployment(name, replicas, spec), ...budgets] };
  }
  const claim = {
    storageClassName: "disk",
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  };
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claim }];
  const set = workload("StatefulSet", name, { replicas, podManagementPolicy: "Parallel", volumeClaimTemplates }, spec);
  return { ...app, ref: `StatefulSet/${name}`, objects: [set] };
}

/** The first apps have the given traits. */
export function randomWorld(random, traits = []) {
  const apps = times(random.int(3, 6), (i) => randomApp(random, `app${i}`, traits[i]));
  const daemon = { cpu: String(DAEMON_CPU), memory: "64Mi", tolerations: [{ operator: "Exists" }] };
  const disk = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "disk" },
    provisioner: "disk.example.com",
    volumeBindingMode: "WaitForFirstConsumer",
  };
  const objects = [disk, workload("DaemonSet", "agent", {}, daemon), ...apps.flatMap((app) => app.objects)];
  return { groups: randomGroups(random), apps, objects };
}
