// The storm's modes for due nodes. Each has a group of its own, which only its own pods can use.
import {
  annotate,
  budget,
  DRAIN_TAINT,
  deployment,
  intercept,
  live,
  MINUTE,
  nameOf,
  pool,
  ready,
  revisions,
  setCondition,
  tainted,
} from "../renewal/support.ts";

const TAINT = { key: "own", effect: "NoSchedule" };
const OWN = { nodeSelector: { pool: "own" }, tolerations: [TAINT], terminationGracePeriodSeconds: 1 };
const ownPool = (running) => pool("own", { running, template: { labels: { pool: "own" }, taints: [TAINT] } });
const ownNodes = (sim) =>
  sim
    .nodes()
    .filter(({ metadata }) => metadata.labels.pool === "own")
    .map(nameOf);
const DRIFT = { enabled: true, retryAfterMs: 5 * MINUTE };

/** Five full nodes, of which `strike` makes some due. It is called once, and returns those that must go. */
function renewing(reason, options, strike, verify = (_world, _check) => {}) {
  let doomed;
  const evicted = new Set();
  const purposes = new Set();
  const early = [];
  let most = 0;
  return {
    groups: [ownPool(5)],
    objects: [deployment("own", 5, { cpu: "3500m", ...OWN })],
    options,
    begin(sim) {
      // An eviction whose reply is lost has no event.
      intercept(sim, (name, [ref], proceed) => {
        const pod = name === "evictPod" && live(sim, "own").find(({ metadata }) => metadata.uid === ref.uid);
        if (pod) evicted.add(pod.metadata.uid);
        const others = pod && live(sim, "own").map(({ spec }) => spec.nodeName);
        const isFree = (node) => !others.includes(node) && !tainted(sim, DRAIN_TAINT).includes(node);
        if (pod && !ownNodes(sim).some(isFree)) early.push(ref.name);
        return proceed();
      });
      sim.on("drainStarted", ({ purpose }) => purposes.add(purpose));
      sim.on("planned", ({ plan }) => {
        most = Math.max(most, plan.due?.filter(({ group, strategy }) => group === "own" && strategy).length ?? 0);
      });
    },
    stir(sim, elapsedMs) {
      if (elapsedMs > 2 * MINUTE) doomed ??= strike(sim, ownNodes(sim));
    },
    verify(world, check) {
      const { sim } = world;
      check(`a node is drained as ${reason}`, purposes).toContain(reason);
      check(
        "every due node has gone",
        doomed.filter((name) => ownNodes(sim).includes(name)),
      ).toEqual([]);
      if (reason !== "interrupted") check("no pod is evicted before its new node is there", early).toEqual([]);
      verify({ ...world, evicted, most }, check);
    },
  };
}

const drift = () =>
  renewing(
    "drifted",
    {
      drift: DRIFT,
      scaleDown: { maxDrainPercent: 100 },
      disruption: { budgets: [{ nodes: 2, reasons: ["drifted"] }] },
    },
    (sim, nodes) => {
      sim.cloud.updateGroup("own", { revision: "new" });
      return nodes;
    },
    ({ sim, evicted, most }, check) => {
      check("the rollout ends, with each pod evicted once", [new Set(revisions(sim, "own")), evicted.size]).toEqual([
        new Set(["new"]),
        5,
      ]);
      check("as many nodes are renewed at once as the budget allows", most).toBe(2);
    },
  );

function expiry() {
  const mode = renewing("expired", { groups: { own: { maxAgeMs: 24 * 60 * MINUTE } } }, (_, nodes) =>
    nodes.filter((name) => name.startsWith("aged")),
  );
  // Virtual time starts in 2030.
  const aged = [0, 1].map((i) => ({
    id: `aged-${i}`,
    nodeName: `aged-${i}`,
    zone: "a",
    launchedAt: Date.UTC(2029, 0),
  }));
  return { ...mode, groups: [{ ...ownPool(3), instances: aged }] };
}

const repair = () =>
  renewing("unhealthy", { repair: { enabled: true, afterMs: 3 * MINUTE } }, (sim, [node]) => {
    setCondition(sim, node, "KernelDeadlock", "True");
    return [node];
  });

const retirement = () =>
  renewing("retired", {}, (sim, nodes) => {
    for (const node of nodes.slice(0, 2)) annotate(sim, node, { "bellows/retire": "true" });
    return nodes.slice(0, 2);
  });

const interruptions = () =>
  renewing(
    "interrupted",
    { disruption: { budgets: [{ nodes: 0, groups: ["own"], reasons: ["interrupted"] }] } },
    (sim, nodes) => {
      for (const node of nodes.slice(0, 2)) sim.cloud.giveNotice("own", node, { inMs: 25 * MINUTE });
      return nodes.slice(0, 2);
    },
    ({ evicted }, check) => check("the pods under notice are evicted before the deadline", evicted.size).toBe(2),
  );

function surge() {
  const apps = ["solo-a", "solo-b", "solo-c"];
  const down = [];
  const slow = { cpu: "3", annotations: { "bellows/starts-in": "40s" }, ...OWN };
  return {
    groups: [ownPool(3)],
    objects: [...apps.map((app) => deployment(app, 1, slow)), budget("solo-a", "solo-a", { minAvailable: 1 })],
    options: { drift: DRIFT, surge: { enabled: true } },
    begin: (sim) =>
      sim.on("podEvicted", ({ pod }) =>
        down.push(...apps.filter((app) => pod.name.startsWith(app) && ready(sim, app).length === 0)),
      ),
    stir: (sim, elapsedMs) => elapsedMs > 2 * MINUTE && sim.cloud.updateGroup("own", { revision: "new" }),
    verify({ sim }, check) {
      check("no single replica is taken down", down).toEqual([]);
      check("a pinned replica's node is renewed", new Set(revisions(sim, "own"))).toEqual(new Set(["new"]));
      const strays = sim
        .pods()
        .filter(({ metadata }) => !metadata.ownerReferences?.some(({ controller }) => controller));
      check("no stray pod is left", [strays, apps.map((app) => live(sim, app).length)]).toEqual([[], [1, 1, 1]]);
    },
  };
}

export const RENEWAL_MODES = { drift, expiry, repair, retirement, interruptions, surge };
