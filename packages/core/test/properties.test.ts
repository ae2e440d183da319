import { plan } from "@bellows/core";
import { node } from "@bellows/core/testing";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { faultsOf } from "./reference.ts";
import {
  apart,
  app,
  bought,
  daemonSet,
  HOST,
  NOW,
  near,
  noSchedule,
  planOf,
  replicas,
  sized,
  snapshotOf,
  spread,
  times,
  ZONE,
  ZONES,
} from "./support.ts";

const RUNS = { seed: 20261225, numRuns: Number(process.env.BELLOWS_PROPERTY_RUNS ?? 120) };
const between = (min, max) => fc.integer({ min, max });
const some = (arbitrary, minLength, maxLength) => fc.array(arbitrary, { minLength, maxLength });

const CONSTRAINTS = [
  () => ({}),
  () => ({}),
  (name) => apart(name),
  (name) => apart(name, ZONE),
  () => apart("app0"),
  (name) => spread(name, ZONE),
  (name) => spread(name, HOST, { maxSkew: 2 }),
  () => near("app0"),
  () => near("app0", ZONE),
  () => ({ nodeSelector: { tier: "1" } }),
  () => ({ nodeSelector: { [ZONE]: "zone-b" } }),
  () => ({ tolerations: [{ key: "dedicated", operator: "Exists" }] }),
  () => ({ containers: [{ name: "c", ports: [{ hostPort: 80 }], resources: { requests: { cpu: "300m" } } }] }),
];

const clusters = fc
  .record({
    groups: some(
      fc.record({
        cpu: fc.constantFrom(2, 4, 8, 16),
        zones: between(1, 3),
        nodes: between(0, 4),
        room: between(0, 30),
        tainted: between(0, 4),
        price: between(8, 14),
      }),
      1,
      4,
    ),
    apps: some(
      fc.record({
        cpu: between(1, 30),
        gib: between(1, 8),
        count: between(1, 14),
        constraint: between(0, CONSTRAINTS.length - 1),
      }),
      1,
      7,
    ),
    bound: fc.boolean(),
  })
  .map(({ groups: drawn, apps, bound }) => {
    const nodes = [];
    const groups = drawn.map(({ cpu, zones, nodes: count, room, tainted, price }, g) => {
      const template = { labels: { tier: String(g % 2) }, taints: tainted === 0 ? [noSchedule("dedicated")] : [] };
      const names = times(count, (i) => `n${g}-${i}`);
      const group = sized(`g${g}`, cpu, {
        zones: ZONES.slice(0, zones),
        nodes: names,
        maxSize: count + room,
        pricePerHour: (cpu * price) / 200,
        template,
      });
      nodes.push(
        ...names.map((name, i) =>
          node(name, { ...template, allocatable: group.template.allocatable, zone: ZONES[i % zones] }),
        ),
      );
      return group;
    });
    const pods = apps.flatMap(({ cpu, gib, count, constraint }, a) =>
      replicas(`app${a}`, count, `${cpu * (bound ? 20 : 100)}m`, {
        requests: { memory: `${gib * (bound ? 128 : 1024)}Mi` },
        spec: CONSTRAINTS[constraint](`app${a}`),
      }),
    );
    const agent = daemonSet("agent", { resources: { requests: { cpu: "200m" } } });
    if (!bound) return { groups, objects: [...nodes, ...pods, agent] };
    // Pods are dealt out with no regard for their constraints, as a real cluster's may have been long ago.
    const running =
      nodes.length > 0
        ? pods.map((each, i) => ({ ...each, spec: { ...each.spec, nodeName: nodes[i % nodes.length].metadata.name } }))
        : [];
    return { groups, objects: [...nodes, ...running] };
  });

const OPTIONS = { relocation: { enabled: false } };

describe("on random clusters", () => {
  it("a plain reference check accepts every placement", () => {
    const seen = { bought: 0, moved: 0 };
    fc.assert(
      fc.property(clusters, ({ groups, objects }) => {
        const result = planOf([groups, objects], { options: OPTIONS });
        expect(faultsOf(objects, groups, result)).toEqual([]);
        for (const { name, targetSize, maxSize } of groups)
          expect(targetSize + (bought(result)[name] ?? 0)).toBeLessThanOrEqual(maxSize);
        seen.bought += result.scaleUp.length;
        seen.moved += result.unneeded.flatMap(({ moves }) => moves).length;
      }),
      RUNS,
    );
    expect(Math.min(seen.bought, seen.moved)).toBeGreaterThan(50);
  });

  it("the reference check refuses an overfilled node", () => {
    const [groups, objects] = [[sized("g", 4)], replicas("web", 2, 3)];
    const overfilled = {
      pending: [{}],
      scaleUp: [{ group: "g", zone: "zone-a", nodes: [["default/web-0", "default/web-1"]] }],
    };
    expect(faultsOf(objects, groups, overfilled)).toEqual(["web-1 is refused by g zone-a 0"]);
  });

  it("nothing is ordered again while the nodes boot, with the memory or without", () => {
    fc.assert(
      fc.property(clusters, fc.boolean(), ({ groups, objects }, remembers) => {
        const first = planOf([groups, objects], { options: OPTIONS });
        const grown = groups.map((group) => ({
          ...group,
          targetSize: group.targetSize + (bought(first)[group.name] ?? 0),
        }));
        const second = planOf([grown, objects], {
          options: OPTIONS,
          now: NOW + 10_000,
          memory: remembers ? first.memory : undefined,
        });
        // Without the memory, only a plan that served every pod can be told from the target sizes.
        if (remembers || first.pending.every(({ outcome }) => outcome !== "unhelpable"))
          expect(second.scaleUp).toEqual([]);
      }),
      RUNS,
    );
  });

  it("the plan depends on neither the order of objects, nor earlier plans, nor a round trip through `objects`", () => {
    fc.assert(
      fc.property(clusters, ({ groups, objects }) => {
        const snapshot = snapshotOf(objects);
        const planFor = (each, sorted = groups) => plan({ snapshot: each, groups: sorted, now: NOW, explain: true });
        const first = planFor(snapshot);
        expect(planFor(snapshot)).toEqual(first);
        expect(planFor(snapshotOf(objects.toReversed()), groups.toReversed())).toEqual(first);
        expect(planFor(snapshotOf(JSON.parse(JSON.stringify(snapshot.objects()))))).toEqual(first);
      }),
      { ...RUNS, numRuns: RUNS.numRuns / 3 },
    );
  });
});

describe("the cost of a plan", () => {
  const TYPES = [
    { cpu: 4, gib: 16, price: 0.2 },
    { cpu: 8, gib: 16, price: 0.33 },
    { cpu: 8, gib: 64, price: 0.5 },
  ];
  const groups = TYPES.map(({ cpu, gib, price }, i) =>
    sized(`g${i}`, cpu, { pricePerHour: price, maxSize: 5000, template: { allocatable: { memory: `${gib}Gi` } } }),
  );
  const podsOf = (sizes) =>
    sizes.map(({ cpu, mib }, i) => app(`p${i}`, `${cpu}m`, { requests: { memory: `${mib}Mi` } }));
  const costOf = ({ scaleUp }) => scaleUp.reduce((total, { dollarsPerHour }) => total + dollarsPerHour, 0);
  const size = fc.record({ cpu: between(200, 4000), mib: between(256, 14_000) });

  /** By trying every way to split the pods over nodes. */
  function optimum(sizes) {
    const best = [0];
    const onOneNode = times(2 ** sizes.length, (set) => {
      const total = (key) => sizes.reduce((sum, each, i) => sum + ((set >> i) & 1) * each[key], 0);
      return Math.min(
        ...TYPES.map(({ cpu, gib, price }) =>
          total("cpu") <= cpu * 1000 && total("mib") <= gib * 1024 ? price : Infinity,
        ),
      );
    });
    for (let set = 1; set < onOneNode.length; set++) {
      best[set] = Infinity;
      for (let part = set; part > 0; part = (part - 1) & set)
        best[set] = Math.min(best[set], onOneNode[part] + best[set ^ part]);
    }
    return best.at(-1);
  }

  it("is on average within 3% of the true optimum for a few pods", () => {
    const ratios = fc
      .sample(some(size, 2, 9), { seed: 7, numRuns: 80 })
      .map((sizes) => costOf(planOf([groups, podsOf(sizes)])) / optimum(sizes));
    expect(Math.min(...ratios)).toBeGreaterThan(0.999);
    expect(ratios.reduce((a, b) => a + b) / ratios.length).toBeLessThan(1.03);
  });

  it("is within 3% of a perfect packing that is known to exist", () => {
    // Each node of the type that is cheapest per CPU is cut into three pods.
    const cuts = fc.sample(fc.tuple(between(2, 7), between(2, 7)), { seed: 3, numRuns: 150 });
    const sizes = cuts.flatMap(([a, b]) => [a, b, 16 - a - b].map((halves) => ({ cpu: halves * 500, mib: 1024 })));
    expect(costOf(planOf([groups, podsOf(sizes)]))).toBeLessThanOrEqual(150 * 0.33 * 1.03);
  });

  it("serves a thousand pods of which no two are alike, with placements that the reference accepts", () => {
    const objects = podsOf(fc.sample(size, { seed: 5, numRuns: 1000 }));
    const result = planOf([groups, objects]);
    expect(result.pending.filter(({ outcome }) => outcome === "scale-up")).toHaveLength(1000);
    expect(faultsOf(objects, groups, result)).toEqual([]);
  });
});
