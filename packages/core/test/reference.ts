// A plain, slow judge of plans, over raw objects. It shares no code with the planner, and knows only the constraints
// that the generated clusters use.
import { HOST, ZONE } from "./support.ts";

const UNITS = { m: 1e-3, Mi: 2 ** 20, Gi: 2 ** 30, "": 1 };
function amount(quantity = 0) {
  const [, digits, unit] = /^([\d.]+)(.*)$/.exec(String(quantity));
  return Math.round(Number(digits) * UNITS[unit] * 1000);
}

const requestsOf = (pod) => ({ ...pod.spec.containers[0].resources?.requests, pods: 1 });
const portsOf = (pod) => pod.spec.containers.flatMap(({ ports = [] }) => ports.map(({ hostPort }) => hostPort));
const termsOf = (pod, kind) => pod.spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const picks = (term, pod) => term.labelSelector.matchLabels.app === pod.metadata.labels?.app;
const selects = (pod, host) =>
  Object.entries(pod.spec.nodeSelector ?? {}).every(([key, value]) => host.labels[key] === value);
const tolerates = (pod, host) =>
  host.taints.every(({ key }) => pod.spec.tolerations?.some((t) => !t.key || t.key === key));

function accepts(hosts, host, pod) {
  if (!selects(pod, host) || !tolerates(pod, host)) return false;
  for (const [resource, wanted] of Object.entries(requestsOf(pod))) {
    const used = host.pods.reduce((total, other) => total + amount(requestsOf(other)[resource]), 0);
    if (amount(wanted) > 0 && used + amount(wanted) > amount(host.allocatable[resource])) return false;
  }
  if (host.pods.some((other) => portsOf(other).some((port) => portsOf(pod).includes(port)))) return false;
  const around = (key, of = host, among = hosts) =>
    among.filter((each) => each.labels[key] === of.labels[key]).flatMap((each) => each.pods);
  for (const term of termsOf(pod, "podAntiAffinity"))
    if (around(term.topologyKey).some((other) => picks(term, other))) return false;
  for (const key of [HOST, ZONE]) {
    const repels = (other) =>
      termsOf(other, "podAntiAffinity").some((term) => term.topologyKey === key && picks(term, pod));
    if (around(key).some(repels)) return false;
  }
  for (const term of termsOf(pod, "podAffinity")) {
    const first = picks(term, pod) && !hosts.some((each) => each.pods.some((other) => picks(term, other)));
    if (!first && !around(term.topologyKey).some((other) => picks(term, other))) return false;
  }
  return (pod.spec.topologySpreadConstraints ?? []).every((term) => {
    const eligible = hosts.filter((each) => selects(pod, each));
    const count = (of) => around(term.topologyKey, of, eligible).filter((other) => picks(term, other)).length;
    const domains = new Map(eligible.map((each) => [each.labels[term.topologyKey], each]));
    return count(host) + 1 - Math.min(...[...domains.values()].map(count)) <= term.maxSkew;
  });
}

/** Makes the placements in any order that works, and returns those for which none does. */
function refused(hosts, placements) {
  let left = placements;
  for (let before = Infinity; left.length < before; ) {
    before = left.length;
    left = left.filter(([pod, host]) => !(accepts(hosts, host, pod) && host.pods.push(pod)));
  }
  return left;
}

/** What is wrong with the plan's placements, on new nodes and old, and with its reservations for leaving nodes. */
export function faultsOf(objects, groups, plan) {
  const ofKind = (kind) => objects.filter((each) => each.kind === kind);
  const pods = new Map(ofKind("Pod").map((pod) => [`default/${pod.metadata.name}`, pod]));
  const real = ofKind("Node").map(({ metadata: { name, labels }, spec, status }) => ({
    name,
    labels,
    taints: spec.taints ?? [],
    allocatable: status.allocatable,
    pods: ofKind("Pod").filter((pod) => pod.spec.nodeName === name),
  }));
  const named = (name) => real.find((host) => host.name === name);
  const fresh = plan.scaleUp.flatMap(({ group, zone, nodes }) =>
    nodes.map((keys, i) => {
      const { labels, taints = [], allocatable } = groups.find(({ name }) => name === group).template;
      const name = `${group} ${zone} ${i}`;
      const host = { name, labels: { ...labels, [ZONE]: zone, [HOST]: name }, taints, allocatable, pods: [], keys };
      host.pods = ofKind("DaemonSet")
        .map(({ spec }) => spec.template)
        .filter((pod) => selects(pod, host) && tolerates(pod, host));
      return host;
    }),
  );
  const hosts = [...real];
  let left = refused(
    hosts,
    plan.pending.filter(({ outcome }) => outcome === "fits").map(({ pod, node }) => [pods.get(pod), named(node)]),
  );
  hosts.push(...fresh);
  left = refused(hosts, [...left, ...fresh.flatMap((host) => host.keys.map((key) => [pods.get(key), host]))]);
  if (plan.pending.length === 0) {
    for (const { node } of plan.unneeded) Object.assign(named(node), { taints: [{ key: "draining" }], pods: [] });
    left = refused(
      hosts,
      plan.unneeded.flatMap(({ moves }) => moves.map(({ pod, to }) => [pods.get(pod), named(to)])),
    );
  }
  return left.map(([pod, host]) => `${pod.metadata.name} is refused by ${host.name}`);
}
