import { nameOf, nodeNamed, pool, start, truth } from "../loop/support.ts";

export * from "../loop/support.ts";

export const SLOW = { annotations: { "bellows/starts-in": "60s" } };
export const DRIFT = { drift: { enabled: true } };

/** A group `g` whose pods have had five minutes to start. It notes the worst moment of each pass in `worst`. */
export async function fleet(running, objects, options = {}, { group = {}, groups = [], ...config } = {}) {
  const { sim, seen } = start({
    groups: [pool("g", { running, ...group }), ...groups],
    objects,
    options,
    autoscale: false,
    ...config,
  });
  await sim.advance("5m");
  const worst = { pending: 0, nodes: 0, fewest: Infinity, draining: 0 };
  sim.on("planned", ({ plan }) => {
    worst.pending = Math.max(
      worst.pending,
      plan.pending.filter(({ reason }) => reason.code !== "awaiting-scheduler").length,
    );
    worst.nodes = Math.max(worst.nodes, sim.status().nodes);
    worst.fewest = Math.min(worst.fewest, sim.status().nodes);
    worst.draining = Math.max(worst.draining, plan.removals.length);
  });
  sim.restart();
  const revise = (changes = {}) => sim.cloud.updateGroup("g", { revision: "new", ...changes });
  return { sim, seen, worst, revise, nodes: sim.nodes().map(nameOf) };
}

export const revisions = (sim, group = "g") => truth(sim, group).instances.map(({ revision }) => revision);
export const holds = ({ plan }) => [...new Set(plan.due?.map(({ heldBy }) => heldBy?.code))];
export const strategies = (seen) => seen.renewalStarted.map(({ strategy }) => strategy);

export function annotate(sim, name, annotations) {
  const node = nodeNamed(sim, name);
  sim.apply({ ...node, metadata: { ...node.metadata, annotations: { ...node.metadata.annotations, ...annotations } } });
}

export function setCondition(sim, name, type, status) {
  const node = nodeNamed(sim, name);
  const lastTransitionTime = new Date(sim.clock.now()).toISOString();
  const conditions = [
    ...node.status.conditions.filter((each) => each.type !== type),
    { type, status, lastTransitionTime },
  ];
  sim.apply({ ...node, status: { ...node.status, conditions } });
}
