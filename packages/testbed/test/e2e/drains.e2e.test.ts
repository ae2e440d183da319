import { kubeCluster } from "@bellows/kube-adapter";
import { describe, expect, it } from "vitest";
import {
  barePod,
  daemonSet,
  deployment,
  disruptionBudget,
  findPrograms,
  runningPods,
  startProxy,
  waitFor,
} from "../../src/index.ts";
import { spawnAutoscaler } from "./spawn.ts";
import { group, KEEP_NODE, KEEP_POD, quick, sharedCluster } from "./support.ts";

const programs = await findPrograms("kubernetes");
const DRAIN = "ToBeDeletedByClusterAutoscaler";
const CANDIDATE = "DeletionCandidateOfClusterAutoscaler";

describe.skipIf(!programs)("drains on a real control plane", () => {
  const bed = sharedCluster(programs);

  it("honours one budget across drains that run in parallel", async () => {
    const { plane } = bed;
    const names = await bed.openCloud([group("general", { running: 7 })]);
    await bed.annotate(names[0], KEEP_NODE);
    // A replacement is ready only when this test says so, which keeps the budget spent.
    const annotations = { "testbed/ready": "false" };
    await plane.patch("Node", names[0], { spec: { unschedulable: true } });
    const apart = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" };
    const spec = { topologySpreadConstraints: [{ ...apart, labelSelector: { matchLabels: { app: "web" } } }] };
    await plane.apply(deployment("web", { replicas: 6, cpu: "500m", annotations, spec }));
    const pods = await bed.running("web", 6);
    expect(new Set(pods.map((pod) => pod.spec.nodeName)).size).toBe(6);
    await plane.patch("Node", names[0], { spec: { unschedulable: null } });
    const isReady = ({ status }) => status.conditions.some((it) => it.type === "Ready" && it.status === "True");
    const makeReady = async () => {
      for (const { metadata } of await bed.running("web", 6))
        await plane.patch("Pod", metadata.name, { metadata: { annotations: { "testbed/ready": "true" } } });
    };
    await makeReady();
    await plane.apply(disruptionBudget("web", { maxUnavailable: 2 }));
    await waitFor(
      "the budget",
      async () => (await plane.get("PodDisruptionBudget", "web")).status.disruptionsAllowed === 2,
    );

    const proxy = await startProxy(plane);
    bed.start(quick({ scaleDown: { maxDrainPercent: 100 } }), { access: proxy });
    await waitFor("two nodes to go", () => bed.cloud.history().terminated >= 2);
    await bed.passes(8);
    expect(Math.max(...bed.seen.planned.map(({ plan }) => plan.removals.length))).toBe(2);
    expect(bed.cloud.history().terminated).toBe(2);
    expect((await runningPods(plane, "web")).filter(isReady)).toHaveLength(4);
    expect(bed.lastPlan().kept.filter(({ reason }) => reason.budgets?.includes("default/web"))).toHaveLength(4);
    // It did not lean on the API server to refuse the rest.
    expect(proxy.requests({ resource: "pods/eviction" })).toHaveLength(2);

    await waitFor("the other nodes to go", () => makeReady().then(() => bed.nodeNames().length === 1), {
      everyMs: 200,
    });
    expect((await bed.running("web", 6)).map((pod) => pod.spec.nodeName)).toEqual(Array(6).fill(names[0]));
  });

  it.each([
    ["an empty node", 0],
    ["a node that has been drained", 1],
  ])("keeps %s when a protected pod binds just before its termination", async (_, replicas) => {
    const { plane } = bed;
    const [keeper, node] = await bed.openCloud([group("general", { running: 2 })]);
    await bed.annotate(keeper, KEEP_NODE);
    await bed.applyOn(node, deployment("web", { replicas }));
    const proxy = await startProxy(plane);
    const options = quick({ drain: { cordon: true, settleMs: 600 }, scaleDown: { delayAfterFailureMs: 600_000 } });
    const { autoscaler } = bed.start(options, { access: proxy });
    // From here the cache shows no new pod, so only a read from the API server can save the node.
    const hold = await new Promise((resolve) => {
      const stop = autoscaler.on("planned", ({ plan }) => {
        const isMoved = bed.seen.podEvicted.length === replicas && plan.pending.length === 0;
        if (plan.removals.length === 0 || !isMoved) return;
        stop();
        proxy.silenceWatches({ resource: "pods" });
        resolve(proxy.hold({ verb: "list", resource: "pods" }));
      });
    });
    await hold.reached();
    await plane.create(barePod("late", { annotations: KEEP_POD, spec: { nodeName: node } }));
    hold.lift();

    const { reason } = await waitFor("the drain to be called off", () => bed.seen.drainAborted[0]);
    expect(reason).toMatchObject({ code: "pod-protected", pod: "default/late" });
    await waitFor("the node to be put back", async () =>
      (await bed.marks()).every((mark) => !/ToBeDeleted|cordon/.test(mark)),
    );
    await bed.running("late", 1);
    expect(bed.nodeNames()).toEqual([keeper, node]);
  });

  describe("after a SIGKILL", () => {
    const taints = (when, key) => (call) =>
      call.when === when && call.write === "patchNode" && call.details[1].taints.some((taint) => taint.key === key);
    const evicts = (when, app) => (call) =>
      call.when === when && call.write === "evictPod" && call.details[0].name.startsWith(app);
    const terminates = (when) => (call) => call.when === when && call.write === "removeInstances";
    // The node that a person has cordoned counts as one drain.
    const cordoning = (scaleDown = {}) =>
      quick({ drain: { cordon: true }, scaleDown: { maxDrainPercent: 100, ...scaleDown } });

    /** Kills a process that drains `node`, beside a node that a person has cordoned. Returns the next process. */
    async function killedAt(isFatal, prepare = async (_node) => {}) {
      const [first, next] = [spawnAutoscaler(bed), spawnAutoscaler(bed)];
      const [keeper, persons, node] = await bed.openCloud([group("general", { running: 3 })]);
      await bed.annotate(keeper, KEEP_NODE);
      await bed.plane.apply(daemonSet("agent"), barePod("debug", { spec: { nodeName: persons } }));
      await bed.applyOn(node, deployment("web", { replicas: 2 }));
      await bed.running("agent", 3);
      await bed.plane.patch("Node", persons, { spec: { unschedulable: true } });
      await prepare(node);
      first.start(cordoning(), isFatal);
      expect(await first.ended).toBe("SIGKILL");
      return { next, keeper, persons, node };
    }

    it.each([
      ["once the node is soft-tainted", taints("after", CANDIDATE)],
      ["between storing the intent and tainting", taints("before", DRAIN)],
      ["once the node is tainted and cordoned", taints("after", DRAIN)],
      ["between two evictions", evicts("after", "web")],
      ["once the DaemonSet's pod is evicted", evicts("after", "agent")],
      ["just before the termination", terminates("before")],
      ["before the termination is recorded", terminates("after")],
    ])("%s, a new process finishes the drain", async (_, isFatal) => {
      const { next, keeper, persons, node } = await killedAt(isFatal);
      next.start(cordoning());
      await waitFor("the node to go", async () => !(await bed.plane.get("Node", node)));
      await waitFor("the drain to be forgotten", async () => {
        const { text } = await kubeCluster(bed.plane.kubeConfig).stateStore.load(AbortSignal.timeout(60_000));
        return JSON.parse(text).commands.length === 0;
      });
      await next.kill();
      expect((await bed.running("web", 2)).map(({ spec }) => spec.nodeName)).toEqual([keeper, keeper]);
      expect(await bed.marks()).toEqual([`${persons}: cordon`]);
      expect(bed.cloud.history()).toMatchObject({ launched: 0, terminated: 1 });
      expect(bed.sizes()).toEqual({ general: 2 });
    });

    it("a new process that has lost the state puts a node back that is needed by now", async () => {
      const { next, persons, node } = await killedAt(evicts("after", "web"));
      expect(await bed.marks()).toEqual(expect.arrayContaining([`${node}: ${DRAIN}`, `${node}: cordon`]));
      await bed.plane.delete("ConfigMap", "kube-system/bellows-state");
      await bed.annotate(node, KEEP_NODE);
      next.start(cordoning());
      await bed.marksBecome([`${persons}: cordon`]);
      await next.kill();
      expect(bed.cloud.history().terminated).toBe(0);
    });

    it("a node that is put back keeps the cordon that a person gave it before the drain", async () => {
      const cordon = (node) => bed.plane.patch("Node", node, { spec: { unschedulable: true } });
      const { next, persons, node } = await killedAt(taints("after", DRAIN), cordon);
      expect(await bed.marks()).toContain(`${node}: ${DRAIN}`);
      next.start(cordoning({ enabled: false }));
      await bed.marksBecome([`${persons}: cordon`, `${node}: cordon`]);
      await next.kill();
    });
  });
});
