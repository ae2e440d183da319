import { createSnapshot, plan } from "../../src/index.ts";
import { node, nodeGroup, pod } from "../../src/testing/index.ts";

export const HOST = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const NOW = Date.UTC(2030, 0, 1);
export const SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict";

const terms = (app, topologyKey) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
});
export const near = (app, key = HOST) => ({ affinity: { podAffinity: terms(app, key) } });
export const nearAndApart = (app, from) => ({
  affinity: { podAffinity: terms(app, HOST), podAntiAffinity: terms(from, HOST) },
});

/** An app's pods, one for each place: a node's name, or `null` for a pending one. */
export const pods = (app, cpu, places, more = {}) =>
  places.map((on, i) => pod(`${app}-${i}`, { on: on ?? undefined, labels: { app }, requests: { cpu }, ...more }));

/** The pods of `APP-near`, which must be beside a pod of the app. */
export const followers = (app, cpu, places, { key = HOST, ...more } = {}) =>
  pods(`${app}-near`, cpu, places, { spec: near(app, key), ...more });

export const budget = (app, disruptionsAllowed, status = {}) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: app, namespace: "default" },
  spec: { selector: { matchLabels: { app } } },
  status: { disruptionsAllowed, ...status },
});

/** A group with its Node objects. */
export function fleet(name, cpu, nodes = [], more = {}) {
  const allocatable = { cpu, memory: `${4 * cpu}Gi` };
  return {
    group: nodeGroup(name, { nodes, template: { allocatable }, pricePerHour: cpu / 20, ...more }),
    nodes: nodes.map((each) => node(each, { allocatable, zone: more.zones?.[0] })),
  };
}
export const small = (nodes = [], more = {}) => fleet("small", 4, nodes, more);
export const large = (nodes = [], more = {}) => fleet("large", 8, nodes, more);

/** Plans, and adds short forms of the parts that a relocation changes. */
export function planFor(fleets, objects, input = {}) {
  const snapshot = createSnapshot();
  for (const object of [fleets.map(({ nodes }) => nodes), objects].flat(Infinity)) snapshot.add(object);
  const result = plan({ snapshot, groups: fleets.map(({ group }) => group), now: NOW, ...input });
  const buys = {};
  for (const { group, count } of result.scaleUp) buys[group] = (buys[group] ?? 0) + count;
  const moves = result.relocations.map((move) => move.pods.map((key) => key.replace("default/", "")).join(" "));
  const outcomes = [...new Set(result.pending.map(({ outcome, reason }) => `${outcome}: ${reason.code}`))];
  return { ...result, buys, moves, outcomes, reason: result.pending[0]?.reason };
}
