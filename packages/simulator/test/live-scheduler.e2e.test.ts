import { manualClock } from "@bellows/core/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { findPrograms, startControlPlane, waitFor } from "../../testbed/src/index.ts";
import { bestOf, candidateOf, loadOf } from "../src/scheduler/score.ts";
import { View } from "../src/scheduler/view.ts";
import { World } from "../src/world.ts";
import { HOST, node, template, times, ZONE } from "./support.ts";

const programs = await findPrograms("kubernetes");
const SEED = Number(process.env.BELLOWS_SCHEDULER_FIRST_SEED ?? 1);
const APPS = ["a", "b", "c", "d"];

function randomPod(name, pick, sets) {
  const app = pick(APPS);
  const labelSelector = { matchLabels: { app: pick(APPS) } };
  const topologyKey = pick([HOST, ZONE]);
  const preferring = (term) => ({
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: pick([1, 10, 100]), ...term }],
  });
  const extra = pick([
    {},
    {},
    {},
    { tolerations: [{ key: "soft-0", operator: "Exists" }] },
    { nodeSelector: { disk: "fast" } },
    {
      affinity: {
        nodeAffinity: preferring({
          preference: { matchExpressions: [{ key: "disk", operator: "In", values: ["fast"] }] },
        }),
      },
    },
    { affinity: { podAffinity: preferring({ podAffinityTerm: { labelSelector, topologyKey } }) } },
    { affinity: { podAntiAffinity: preferring({ podAffinityTerm: { labelSelector, topologyKey } }) } },
    {
      topologySpreadConstraints: [
        { labelSelector, topologyKey, maxSkew: pick([1, 2]), whenUnsatisfiable: "ScheduleAnyway" },
      ],
    },
  ]);
  const requests = { cpu: pick([undefined, "100m", "300m", "1"]), memory: pick([undefined, "256Mi", "1Gi", "3Gi"]) };
  const owned = pick([true, true, false]);
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: app, uid: sets[app], controller: true }];
  return {
    kind: "Pod",
    metadata: { name, labels: { app, ...(owned && { set: app }) }, ...(owned && { ownerReferences }) },
    spec: { containers: [{ name: "main", image: "pause", resources: { requests } }], ...extra },
  };
}

describe.skipIf(!programs)("against the live kube-scheduler", () => {
  it("ranks first every node that it picks", async () => {
    const plane = await startControlPlane(programs, { controllers: false, scheduler: false });
    onTestFinished(() => plane.stop());
    const world = new World(manualClock(), SEED);
    const { store } = world;
    const view = new View(store, undefined);
    const pick = (choices) => choices[world.random(choices.length)];

    for (let i = 0; i < 12; i++) {
      const taints = times(pick([0, 0, 0, 1, 2]), (n) => ({ key: `soft-${n}`, effect: "PreferNoSchedule" }));
      const size = { cpu: pick(["8", "16", "32"]), memory: pick(["32Gi", "64Gi"]) };
      const labels = { disk: i % 2 ? "fast" : "slow" };
      store.put(await plane.create(node(`n${i}`, { ...size, zone: pick(["x", "y", "z"]), labels, taints })));
    }
    const sets = {};
    for (const app of APPS) {
      const labels = { set: app };
      const pods = {
        metadata: { labels },
        spec: { containers: [{ ...template(app).spec.containers[0], image: "pause" }] },
      };
      const set = {
        kind: "ReplicaSet",
        metadata: { name: app },
        spec: { selector: { matchLabels: labels }, template: pods },
      };
      sets[app] = (await plane.create(set)).metadata.uid;
    }
    await plane.startScheduler();

    const misses = [];
    let decisive = 0;
    for (let i = 0; i < 120; i++) {
      const pod = store.put(await plane.create(randomPod(`p${i}`, pick, sets)));
      const checker = view.checker();
      const candidates = checker
        .fitsOn(`default/p${i}`)
        .map((name) => candidateOf(store, checker, store.get("Node", name)));
      const input = {
        store,
        pod,
        load: loadOf(checker.requests(`default/p${i}`), [pod]),
        siblings: () => store.podsMatching({ matchLabels: { set: pod.metadata.labels.set } }),
        opinionated: store.list("Pod").filter(({ spec }) => spec.nodeName),
      };
      const best = bestOf(input, candidates).map(({ node }) => node.metadata.name);
      const whenBound = async () => {
        const found = await plane.get("Pod", `p${i}`);
        return found.spec.nodeName && found;
      };
      const { nodeName } = store.put(await waitFor(`p${i} to be bound`, whenBound, { everyMs: 5 })).spec;
      if (!best.includes(nodeName)) misses.push({ pod: `p${i}`, nodeName, best });
      if (best.length === 1) decisive++;
    }
    expect(misses).toEqual([]);
    expect(decisive).toBeGreaterThan(80);
  });
});
