// Storms with demand other than plain pods. modes.ts says what a mode is.
import { claimTemplate, FROM_TEMPLATE, gpuClass, gpus } from "../devices/support.ts";
import { deployment, intercept, MINUTE, pool, ready } from "../loop/support.ts";

const only = (name) => ({
  template: { labels: { pool: name }, taints: [{ key: name, effect: "NoSchedule" }] },
  spec: { nodeSelector: { pool: name }, tolerations: [{ key: name, operator: "Exists" }] },
});

// One headroom may live on what the apps leave over. The other needs whole nodes, which real pods keep taking.
const headroom = ({ int, chance }) => {
  const { template, spec } = only("warm");
  const [spare, warm] = [int(1, 4), int(1, 3)];
  return {
    groups: [pool("warm", { template })],
    objects: [deployment("burst", 0, { cpu: "3", ...spec })],
    options: {
      headroom: [
        { name: "spare", pods: spare, requests: { cpu: "1500m" } },
        { name: "warm", pods: warm, requests: { cpu: "3" }, ...spec },
      ],
    },
    stir: (sim) => chance(0.2) && sim.scale("Deployment/burst", int(0, 3)),
    verify({ sim, seen }, check) {
      check("at rest, the room is there", seen.plan.headroom).toMatchObject([
        { wanted: spare, ready: spare },
        { wanted: warm, ready: warm },
      ]);
      check("and no more", sim.status().nodesByGroup.warm).toBe(warm + ready(sim, "burst").length);
    },
  };
};

const gangs = ({ int }) => {
  const { template, spec } = only("train");
  const containers = [{ name: "main", resources: { requests: { cpu: "3" } } }];
  const count = int(3, 6);
  const booked = [];
  return {
    groups: [pool("train", { template, zones: ["a", "b"] })],
    options: { gangs: [{ name: "train", podSets: [{ count, template: { spec: { containers, ...spec } } }] }] },
    begin: (sim) =>
      sim.on("planned", ({ plan }) => {
        const { nodes } = plan.status.groups.find(({ name }) => name === "train");
        if (plan.gangs[0].state === "booked") booked.push(nodes.ready + nodes.leaving);
      }),
    verify({ sim }, check) {
      check("the gang is booked only once it has all its nodes", booked[0]).toBeGreaterThanOrEqual(count);
      check("at rest, it holds none", sim.status().nodesByGroup.train).toBe(0);
    },
  };
};

const devices = ({ int, chance }) => {
  const { template, spec } = only("gpu");
  let replicas = 6;
  return {
    groups: [pool("gpu", { cpu: 16, template: { ...template, devices: gpus(4) } })],
    objects: [gpuClass, claimTemplate(), deployment("infer", replicas, { ...spec, ...FROM_TEMPLATE })],
    stir(sim) {
      if (chance(0.3)) replicas = int(1, 12);
      sim.scale("Deployment/infer", replicas);
    },
    verify({ sim }, check) {
      const held = sim.list("ResourceClaim").flatMap(({ status }) => status.allocation.devices.results);
      check("every pod runs", ready(sim, "infer")).toHaveLength(replicas);
      check("each on a device of its own", new Set(held.map(({ pool, device }) => pool + device)).size).toBe(replicas);
      check("no two nodes are under half full", sim.status().nodesByGroup.gpu).toBeLessThanOrEqual(
        Math.ceil(replicas / 2),
      );
    },
  };
};

const wholeGroups = () => {
  const { template, spec } = only("slice");
  const partial = [];
  return {
    groups: [pool("slice", { template, maxSize: 3, zeroOrMax: true })],
    objects: [deployment("job", 2, { cpu: "3", ...spec })],
    begin: (sim) =>
      intercept(sim, (name, [removal], proceed) => {
        if (name === "removeInstances" && removal.group === "slice") {
          const named = removal.instances.map(({ id }) => id);
          const { instances } = sim.cloud.groups().find((group) => group.name === "slice");
          partial.push(instances.filter(({ id, state }) => state === "running" && !named.includes(id)));
        }
        return proceed();
      }),
    stir: (sim, elapsedMs) => elapsedMs > 12 * MINUTE && sim.scale("Deployment/job", 0),
    verify({ sim }, check) {
      check("the group is removed", partial).not.toEqual([]);
      check("only ever as a whole", partial.flat()).toEqual([]);
      check("at rest, it is empty", sim.status().nodesByGroup.slice).toBe(0);
    },
  };
};

export const DEMAND_MODES = { headroom, gangs, devices, "whole groups": wholeGroups };
