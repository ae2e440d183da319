import { dice, uniqueBy } from "./dice.ts";
import { EFFECTS, HOST, nodeTerm, randomNode, ZONE, ZONES } from "./random-nodes.ts";
import { randomStorage } from "./random-storage.ts";

export const NAMESPACES = ["default", "red", "blue"];
/** What every cluster assumes. */
export const FIXTURES = [
  { kind: "Namespace", metadata: { name: "red", labels: { team: "x", env: "prod" } } },
  { kind: "Namespace", metadata: { name: "blue", labels: { team: "y", env: "prod" } } },
  {
    kind: "RuntimeClass",
    metadata: { name: "heavy" },
    handler: "heavy",
    overhead: { podFixed: { cpu: "750m", memory: "1Gi" } },
  },
];
const APPS = ["web", "db", "cache"];
const TOPICS = ["resources", "nodes", "ports", "affinity", "spread", "volumes"];

/**
 * Nodes, storage, bound pods and pending pods. An object's `later` says what happens to it once created: a `status`,
 * `terminating`, or for a claim the pod that is its `owner`.
 */
export function randomCluster(seed) {
  const d = dice(seed);
  const nodes = d.times(5, 9, (i) => `n${i}`);
  const nodeObjects = nodes.map((name) => randomNode(d, name));
  const storage = randomStorage(d, nodeObjects);
  // Were every constraint common at once, nothing would fit anywhere and a wrong filter would go unseen.
  const focus = TOPICS[seed % TOPICS.length];

  function pod(name, nodeName) {
    const about = (topic) => d.chance(topic === focus ? 0.7 : nodeName ? 0.15 : 0.14);
    const namespace = d.pick("default", "default", "default", ...NAMESPACES);
    const labels = { app: d.maybe(0.9, () => d.pick(...APPS)), version: d.maybe(0.7, () => d.pick("1", "2")) };
    const spec = { nodeName, ...containers(d, about("resources"), about("ports"), !!nodeName), affinity: {} };
    spec.tolerations = d.maybe(0.5, () => d.times(1, 3, () => toleration(d)));
    if (about("nodes") || (focus === "spread" && d.chance(0.3))) {
      spec.nodeSelector = d.maybe(0.3, () => d.pick({ disk: "ssd" }, { [ZONE]: d.pick(...ZONES) }, { rack: "" }));
      const nodeSelectorTerms = d.times(1, 2, () => nodeTerm(d, nodes));
      spec.affinity.nodeAffinity = d.maybe(0.8, () => ({
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
      }));
    }
    if (about("affinity") && (!nodeName || d.chance(0.25))) {
      for (const side of d.some(["podAffinity", "podAntiAffinity"])) {
        const terms = d.times(1, d.pick(1, 2), () => affinityTerm(d));
        spec.affinity[side] = d.chance(0.9)
          ? { requiredDuringSchedulingIgnoredDuringExecution: terms }
          : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: terms[0] }] };
      }
    }
    if (about("spread")) {
      const constraints = d.times(1, 2, () => spread(d));
      spec.topologySpreadConstraints = uniqueBy(constraints, (c) => c.topologyKey + c.whenUnsatisfiable);
    }
    if (about("volumes"))
      spec.volumes = d.times(1, d.pick(1, 2, 3), (i) => storage.podVolume(namespace, name, `v${i}`, !!nodeName));
    const later = nodeName ? { status: statusOf(d, spec), terminating: d.chance(0.12) } : undefined;
    return { kind: "Pod", metadata: { name, namespace, labels }, spec, later };
  }

  const bound = d.times(8, 30, (i) => pod(`bound-${i}`, d.chance(0.97) ? d.pick(...nodes) : "absent"));
  const pending = d.times(60, 60, (i) => pod(`pending-${i}`));
  return [...nodeObjects, ...storage.objects, ...bound, ...pending];
}

function containers(d, demanding, withPorts, small) {
  const resources = () => {
    if (!demanding) return d.pick({}, { requests: { cpu: "100m", memory: "64Mi" } }, { requests: { cpu: "0" } });
    const asked = {
      cpu: d.maybe(0.8, () =>
        small ? d.pick("250m", "0.5", "1") : d.pick("250m", "0.5", "1", "1500m", "1000100u", "2"),
      ),
      memory: d.pick("512Mi", "1G", "1.5Gi", small ? "1e8" : "3e9", "1000000500m"),
      "ephemeral-storage": d.maybe(0.15, () => d.pick("1Gi", "3Gi")),
    };
    const exact = {
      "example.com/gpu": d.maybe(0.15, () => d.pick("0", "1", "2")),
      "hugepages-2Mi": d.maybe(0.08, () => "32Mi"),
    };
    return d.chance(0.2) ? { limits: { ...asked, ...exact } } : { requests: asked, limits: exact };
  };
  const hostNetwork = withPorts && d.chance(0.15);
  const free = [80, 443, 53];
  const port = () => {
    const [number] = free.splice(d.int(0, free.length - 1), 1);
    const hostPort = d.maybe(hostNetwork ? 0.3 : 0.9, () => number);
    const hostIP = d.pick(undefined, undefined, "0.0.0.0", "127.0.0.1", "127.0.0.2", "::");
    return { containerPort: number, hostPort, hostIP, protocol: d.pick(undefined, "TCP", "UDP", "SCTP") };
  };
  const container = (name) => ({
    name,
    image: "none",
    resources: resources(),
    ports: d.maybe(withPorts && free.length ? 0.8 : 0, () => [port()]),
  });
  const spec = {
    hostNetwork,
    containers: d.times(1, 2, (i) => container(`main-${i}`)),
    initContainers: d.maybe(0.4, () =>
      d.times(1, 3, (i) => ({ ...container(`init-${i}`), restartPolicy: d.maybe(0.5, () => "Always") })),
    ),
    runtimeClassName: d.maybe(demanding ? 0.2 : 0, () => "heavy"),
  };
  if (demanding && d.chance(0.2)) {
    // A pod's own figures may not be below its containers'.
    for (const each of [...spec.containers, ...(spec.initContainers ?? [])]) {
      each.resources = d.pick(
        {},
        { requests: { cpu: "100m", memory: "200Mi" } },
        { limits: { "example.com/gpu": "1" } },
      );
    }
    const own = d.pick({ cpu: d.pick("1", "3") }, { memory: d.pick("2Gi", "5Gi") }, { cpu: "2", memory: "3Gi" });
    spec.resources = d.pick({ requests: own }, { limits: own });
  }
  return spec;
}

/** Some pods are finished, and some in the middle of a resize. */
function statusOf(d, spec) {
  const status = {
    phase: d.pick("Running", "Running", "Running", "Running", "Running", "Pending", "Succeeded", "Failed"),
  };
  if (status.phase !== "Running" || !d.chance(0.25)) return status;
  const amount = () => ({ cpu: d.pick("50m", "1", "2"), memory: d.pick("32Mi", "2Gi") });
  const actual = ({ name }) => ({
    name,
    image: "none",
    imageID: "",
    ready: true,
    restartCount: 0,
    resources: d.maybe(0.8, () => ({ requests: amount() })),
    allocatedResources: d.maybe(0.5, amount),
  });
  const conditions = d.maybe(0.5, () => [
    { type: "PodResizePending", status: "True", reason: d.pick("Infeasible", "Deferred") },
  ]);
  return {
    ...status,
    conditions,
    containerStatuses: spec.containers.map(actual),
    initContainerStatuses: spec.initContainers?.map(actual),
  };
}

function toleration(d) {
  const [key, effect] = [d.pick("team", "spot"), d.pick(undefined, ...EFFECTS)];
  return d.pick(
    { operator: "Exists", effect },
    { key, operator: "Exists", effect },
    { key, operator: d.pick("Equal", undefined), value: d.pick("x", "y", undefined), effect },
    { key: "node.kubernetes.io/unschedulable", operator: d.pick("Exists", "Equal"), effect },
  );
}

function podSelector(d) {
  if (d.chance(0.12)) return d.pick({}, undefined);
  if (d.chance(0.55)) return { matchLabels: { app: d.pick(...APPS, ...APPS, "nobody") } };
  const among = { key: "app", operator: d.pick("In", "NotIn"), values: d.some(APPS) };
  return { matchExpressions: [d.pick(among, among, { key: "app", operator: d.pick("Exists", "DoesNotExist") })] };
}

function affinityTerm(d) {
  const labelSelector = podSelector(d);
  const byName = { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["default"] }] };
  return {
    labelSelector,
    topologyKey: d.pick(HOST, HOST, ZONE, "rack"),
    namespaces: d.maybe(0.2, () => d.some(NAMESPACES)),
    namespaceSelector: d.maybe(0.3, () =>
      d.pick({}, { matchLabels: { team: d.pick("x", "z") } }, { matchLabels: { env: "prod" } }, byName),
    ),
    ...d.maybe(labelSelector ? 0.25 : 0, () => ({ [d.pick("matchLabelKeys", "mismatchLabelKeys")]: ["version"] })),
  };
}

function spread(d) {
  const labelSelector = podSelector(d);
  const hard = d.chance(0.9);
  return {
    labelSelector,
    topologyKey: d.pick(HOST, ZONE, ZONE, "rack"),
    maxSkew: d.pick(1, 1, 1, 2, 3),
    whenUnsatisfiable: hard ? "DoNotSchedule" : "ScheduleAnyway",
    minDomains: d.maybe(hard ? 0.25 : 0, () => d.int(1, 5)),
    nodeAffinityPolicy: d.pick(undefined, "Honor", "Ignore"),
    nodeTaintsPolicy: d.pick(undefined, "Honor", "Ignore"),
    matchLabelKeys: d.maybe(labelSelector ? 0.25 : 0, () => ["version"]),
  };
}
