import { createSimulation } from "@bellows/simulator";
import { deployment, group, HOST, live, node, pod, times } from "../../../simulator/test/support.ts";

export const TAINT = "bellows/relocation";

export const near = (app, topologyKey = HOST) => ({
  podAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
  },
});

/** A ReplicaSet's pods, one for each place: a node's name, or `null` for a pending one. */
export const pods = (app, places, more = {}) =>
  places.map((on, i) => pod(`${app}-${i}`, { app, on: on ?? undefined, owner: `ReplicaSet/${app}`, ...more }));
export const followers = (app, places, { key = HOST, ...more } = {}) =>
  pods(`${app}-near`, places, { affinity: near(app, key), ...more });
export const followersOf = (app, replicas, more = {}) =>
  deployment(`${app}-near`, replicas, { affinity: near(app), ...more });

/** A group document with its nodes. */
export const fleet = (name, nodes, { cpu = "4", memory = "16Gi", zone = "a", ...spec } = {}) => [
  group(name, { cpu, memory, zones: [zone], pricePerHour: Number(cpu) / 20, ...spec }),
  nodes.map((each) => node(each, { cpu, memory, zone, group: name })),
];

/** Nodes that the scheduler likes best for `outgrown`'s anchor, and that hold it with one follower only. */
export const decoys = (count) =>
  fleet(
    "decoy",
    times(count, (i) => `decoy-${i}`),
    { cpu: "1500m", memory: "256Gi", minSize: count, maxSize: count, pricePerHour: 1 },
  );

/** A family that must leave `home` for a large node. */
export const outgrown = (anchor = {}, follower = {}) => [
  fleet("small", ["home"]),
  fleet("large", [], { cpu: "8", memory: "32Gi" }),
  pods("red", ["home"], { cpu: "100m", memory: "8Gi", ...anchor }),
  followers("red", ["home", "home", "home", null, null], follower),
];

/** A simulation that records its events, each with its time. */
export function simulation(objects, config = {}) {
  // Few idle passes keep the tests quick. The loop hurries by itself while pods are being moved.
  const options = { scanIntervalMs: 65_000, drain: { settleMs: 2000 }, ...config.options };
  const sim = createSimulation({ objects: objects.flat(Infinity), ...config, options });
  const seen = {};
  for (const name of ["scaledUp", "scaledDown", "podEvicted", "relocationStarted", "relocationFinished", "planned"]) {
    seen[name] = [];
    sim.on(name, (event) => seen[name].push({ at: sim.clock.now(), ...event }));
  }
  const taintsOn = ({ metadata, spec }) =>
    (spec.taints ?? []).filter(({ key }) => key === TAINT).map(({ effect }) => `${metadata.name} ${effect}`);
  return {
    sim,
    seen,
    /** Our relocation taints, as `node effect`. */
    taints: () => sim.nodes().flatMap(taintsOn).sort(),
    /** The distinct nodes of the apps' pods; `undefined` stands for pending ones. */
    nodesOf: (...apps) => [...new Set(apps.flatMap((app) => live(sim, app)).map(({ spec }) => spec.nodeName))],
    outcomes: () => seen.relocationFinished.map(({ outcome }) => outcome),
    async until(check, stepMs = 1000) {
      for (let waited = 0; !check(); waited += stepMs) {
        if (waited > 3600_000) throw new Error(`An hour passed without ${check}`);
        await sim.advance(stepMs);
      }
    },
  };
}
