// One run of a leader and a standby. In each round the workload moves to the other group, so every fault meets an order
// and a drain.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fakeCloud } from "@bellows/cloudprovider-fake";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { serveCloud } from "../../src/grpc/server.ts";
import {
  barePod,
  deployment,
  findPrograms,
  machine,
  runningPods,
  startControlPlane,
  startKubelet,
  startProxy,
  waitFor,
} from "../../src/index.ts";
import { startBellows } from "../../src/program/bellows.ts";
import { endOfLog, example, isWrite, marksOn, passes, QUICK } from "./support.ts";

const programs = await findPrograms("kubernetes");
const GROUP = "bellows/node-group";
const KEEP = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const LEASE = ["lease-duration=5s", "renew-deadline=4s", "retry-period=300ms"].map((flag) => `--leader-elect-${flag}`);
const never = () => new Promise(() => {});
const fail = () => Promise.reject(new Error("the cloud is down"));
const garbage = () => Buffer.from("\xff\xff\xff not a message", "latin1");
const afterEffect = (reply) => (usual) => usual().then(reply);

describe.skipIf(!programs)("a fault run", () => {
  const cloud = fakeCloud({ groups: [{ name: "blue" }, { name: "green" }], bootMs: 0 });
  const replicas = [];
  let plane;
  let kubelet;
  let proxy;
  let grpc;
  let options;
  let rounds = 0;
  /** The group whose machines do not register yet. */
  let booting;

  beforeAll(async () => {
    plane = await startControlPlane(programs);
    await plane.kubectl("apply", "-f", example("rbac.yaml"));
    proxy = await startProxy(plane, await plane.serviceAccount("kube-system", "bellows"));
    grpc = await serveCloud(cloud, plane.folder, { timeout: "2s" });
    plane.onStop(grpc.stop);
    const spare = machine("spare", { allocatable: { cpu: "1", memory: "4Gi", pods: "20" } });
    const machines = () => [spare, ...cloud.machines().filter(({ group }) => group !== booting)];
    kubelet = startKubelet(plane, machines, { shutdownMs: 500 });
    options = join(plane.folder, "options.yaml");
    writeFileSync(options, "{ apiVersion: bellows/v1, kind: Options, spec: { maxStalenessMs: 5s } }");
    for (let i = 0; i < 2; i++) addReplica();
    plane.onStop(() => Promise.all(replicas.map((replica) => replica.stop("SIGKILL"))));
    await round(({ grow }) => grow());
  });
  afterAll(() => plane?.stop());
  beforeEach(({ onTestFailed }) => onTestFailed(() => console.log(replicas.map(endOfLog).join("\n\n"))));

  function addReplica() {
    const args = ["run", ...grpc.flags, ...QUICK, ...LEASE, `--options=${options}`];
    replicas.push(startBellows(args, { KUBECONFIG: proxy.kubeconfigPath }));
    return replicas.at(-1);
  }
  const running = (app, count) =>
    waitFor(`${count} pods of ${app}`, async () => (await runningPods(plane, app)).length === count);
  const machinesOf = (group) => cloud.machines().filter((each) => each.group === group);
  const said = (start) => replicas.flatMap((replica) => replica.said(start));
  const leader = () =>
    waitFor("a leader", async () => {
      const { holderIdentity } = (await plane.get("Lease", "kube-system/cluster-autoscaler")).spec;
      return replicas.find((each) => each.said("Became the leader").some((line) => line.identity === holderIdentity));
    });
  const shows = (series, value) =>
    waitFor(`${series} to be ${value}`, async () => (await (await leader()).metrics())[series] === value);

  /**
   * `disturb` calls `grow`, which adds two pods that need a node each, and `shrink`, which leaves the last round's two
   * nodes with a small pod each. Then exactly two nodes must have come, and the old ones must go, drained.
   */
  async function round(disturb) {
    const n = ++rounds;
    const [group, old] = n % 2 ? ["blue", "green"] : ["green", "blue"];
    const before = cloud.history();
    const evictions = () => proxy.requests(({ resource, status }) => resource === "pods/eviction" && status === 201);
    const evictedBefore = evictions().length;
    const large = { replicas: 2, cpu: "3", annotations: { "testbed/shutdown-ms": "0" } };
    booting = group;
    await disturb({
      grow: () => plane.create(deployment(`large-${n}`, { ...large, spec: { nodeSelector: { [GROUP]: group } } })),
      shrink: () => plane.delete("Deployment", `large-${n - 1}`),
      ordered: () => waitFor("the order", () => machinesOf(group).length >= 2),
      oldNodes: machinesOf(old).map(({ nodeName }) => nodeName),
    });
    proxy.heal();
    await waitFor("the order", () => machinesOf(group).length >= 2);
    // Time to order again, if it were going to.
    await passes(3, ...replicas);
    booting = undefined;
    await running(`large-${n}`, 2);
    await waitFor("the old nodes to go", () => machinesOf(old).length === 0);
    expect(await kubelet.lostPods()).toEqual([]);
    expect(cloud.history().launched - before.launched).toBe(2);
    expect(cloud.groups().find(({ name }) => name === old).targetSize).toBe(0);
    await waitFor("the marks to go", async () => (await marksOn(plane)).length === 0);
    if (n > 1) {
      expect(evictions().length).toBeGreaterThan(evictedBefore);
      await running(`small-${n - 1}`, 2);
      await plane.delete("Deployment", `small-${n - 1}`);
    }
    const preference = { matchExpressions: [{ key: GROUP, operator: "In", values: [group] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
    await plane.create(deployment(`small-${n}`, { replicas: 2, spec: { affinity: { nodeAffinity } } }));
    await running(`small-${n}`, 2);
  }

  /** Stops a drain at its evictions, with the taint in place, until the proxy is healed. */
  async function halfDrain(shrink) {
    const evictions = proxy.refuse({ resource: "pods/eviction" }, { status: 503 });
    await shrink();
    await evictions.reached();
  }

  it("watches are dropped, and expire while changes are held back", () =>
    round(async ({ grow, shrink, ordered }) => {
      const backlog = proxy.slowWatches({ resource: "pods" }, 60_000);
      const listings = () =>
        proxy.requests(({ resource, query }) => resource === "pods" && !query.fieldSelector && query.limit);
      const before = listings().length;
      await grow();
      await waitFor("a pod watch to expire", () => proxy.expireWatches({ resource: "pods" }));
      await waitFor("a new listing", () => listings().length > before);
      backlog.lift();
      await ordered();
      await shrink();
      for (let drops = 0; drops < 3; drops++) {
        await waitFor("watches to drop", () => proxy.dropWatches());
        await passes(1, ...replicas);
      }
    }));

  it("watches fall silent: a pod that it cannot see keeps its node, and a stale view removes nothing", () =>
    round(async ({ grow, shrink, oldNodes }) => {
      const keep = (value) =>
        Promise.all(
          oldNodes.map((name) => plane.patch("Node", name, { metadata: { annotations: { [KEEP]: value } } })),
        );
      await keep("true");
      await passes(2, ...replicas);
      await shrink();
      await running(`large-${rounds - 1}`, 0);
      await passes(2, ...replicas);
      const { terminated } = cloud.history();

      // Both nodes look fit to go, though each has gained a pod that no controller would bring back.
      proxy.silenceWatches({ resource: "pods" });
      for (const nodeName of oldNodes) await plane.create(barePod(`unseen-${nodeName}`, { spec: { nodeName } }));
      await keep(null);
      await shows("cluster_autoscaler_cluster_safe_to_autoscale", 0);

      // Now they could go indeed, and only staleness holds them.
      for (const name of oldNodes) await plane.delete("Pod", `unseen-${name}`, { gracePeriodSeconds: 0 });
      const evictions = proxy.requests({ resource: "pods/eviction" }).length;
      await grow();
      await shows('bellows_kept_nodes{reason="stale-view"}', 2);
      await passes(8, ...replicas);
      expect(cloud.history().terminated).toBe(terminated);
      expect(proxy.requests({ resource: "pods/eviction" })).toHaveLength(evictions);
    }));

  it("the API server answers 429 to every kind of request", () =>
    round(async ({ grow, shrink }) => {
      const throttled = [
        { verb: "watch", resource: "pods" },
        { verb: "list", resource: "pods" },
        { verb: "get", resource: "nodes" },
        { verb: "patch", resource: "nodes" },
        { verb: "patch", name: "bellows-state" },
        { verb: "update", resource: "leases" },
        { resource: "pods/eviction" },
        { resource: "events" },
      ].map((match) => proxy.refuse(match, { times: 1, retryAfterSeconds: 1 }));
      await Promise.all([grow(), shrink()]);
      await Promise.all(throttled.map((fault) => fault.reached()));
    }));

  it("the provider hangs, and carries out an order after its time limit", () =>
    round(async ({ grow, shrink }) => {
      const late = (usual) => sleep(3000).then(usual);
      await Promise.all([
        grpc.intercept("NodeGroupNodes", never),
        grpc.intercept("NodeGroupIncreaseSize", late),
        grpc.intercept("NodeGroupDeleteNodes", afterEffect(never)),
        grow(),
        shrink(),
      ]);
    }));

  it("the provider throws, before and after its writes take effect", () =>
    round(async ({ grow, shrink }) => {
      await Promise.all([
        grpc.intercept("NodeGroups", fail, 2),
        grpc.intercept("NodeGroupIncreaseSize", afterEffect(fail)),
        grpc.intercept("NodeGroupDeleteNodes", fail),
        grpc.intercept("NodeGroupDeleteNodes", afterEffect(fail)),
        grow(),
        shrink(),
      ]);
      expect(said("listing the node groups").concat(said("NodeGroups at"))).not.toEqual([]);
    }));

  it("the provider answers nonsense while nodes boot and drain", () =>
    round(async ({ grow, shrink, ordered }) => {
      await halfDrain(shrink);
      await Promise.all([grpc.intercept("NodeGroupIncreaseSize", afterEffect(garbage)), grow()]);
      await ordered();
      const nonsense = [
        ["NodeGroups", garbage],
        ["NodeGroups", () => ({ groups: [{ id: "blue" }, { id: "blue" }] })],
        ["NodeGroups", () => ({ groups: [] })],
        ["NodeGroups", () => ({ groups: ["blue", "green"].map((id) => ({ id, min: 9, max: -1 })) })],
        ["NodeGroupTargetSize", () => ({ size: -7 })],
        ["NodeGroupTargetSize", () => ({ size: 0 })],
        ["NodeGroupNodes", () => ({ instances: [{ id: "" }, { id: "" }] })],
        ["NodeGroupNodes", () => ({ instances: [] })],
      ];
      for (const [name, reply] of nonsense) await grpc.intercept(name, reply, name === "NodeGroups" ? 1 : 2);
    }));

  it("the API server restarts during a drain, while nodes boot", () =>
    round(async ({ grow, shrink, ordered }) => {
      await Promise.all([halfDrain(shrink), grow().then(ordered)]);
      await plane.restartApiServer();
    }));

  it("the leader is told to stop while the cloud is slow over its order", () =>
    round(async ({ grow, shrink }) => {
      const leaving = await leader();
      let orderedAt;
      const slow = (usual) => {
        orderedAt = Date.now();
        leaving.signal("SIGTERM");
        return sleep(1500).then(usual);
      };
      await Promise.all([grpc.intercept("NodeGroupIncreaseSize", slow), grow(), shrink()]);
      expect((await leaving.ended).status).toBe(0);
      // A successor would find the order unanswered and the size unmoved, and send it again.
      const [handOver] = proxy.requests(
        ({ resource, body }) => resource === "leases" && body.includes('"holderIdentity":""'),
      );
      expect(handOver.at - orderedAt).toBeGreaterThan(1000);
      await leader();
      await addReplica().logged("Standing by");
    }));

  it("the leader is killed during a drain, before it hears that its order was taken", () =>
    round(async ({ grow, shrink }) => {
      await halfDrain(shrink);
      const victim = await leader();
      const kill = () => victim.stop("SIGKILL");
      await Promise.all([grpc.intercept("NodeGroupIncreaseSize", afterEffect(kill)), grow()]);
      await victim.ended;
      expect((await marksOn(plane)).join()).toContain("ToBeDeletedByClusterAutoscaler");
      await waitFor("the standby to lead", async () => (await leader()) !== victim);
    }));

  it("a leader that cannot renew the Lease does nothing until it has it again", () =>
    round(async ({ grow, shrink }) => {
      await halfDrain(shrink);
      const losses = said("Stopped acting").length;
      const lease = proxy.refuse({ resource: "leases" }, { status: 503 });
      await waitFor("the leader to stop", () => said("Stopped acting").length > losses);
      const tries = async (count) => {
        const before = lease.caught.length;
        await waitFor("tries for the Lease", () => lease.caught.length >= before + count);
      };
      // What was sent just before has arrived by the next try.
      await tries(1);
      const activity = () => ({ writes: proxy.requests(isWrite).length, cloudCalls: grpc.calls.length });
      const before = activity();
      await grow();
      await tries(6);
      expect(activity()).toEqual(before);
    }));

  it("at the end the survivor is healthy, has met no fault of its own, and ends cleanly", async () => {
    const survivor = await leader();
    expect(await survivor.get("/health-check")).toEqual({ status: 200, text: "OK" });
    expect((await survivor.stop()).status).toBe(0);
    const log = replicas.flatMap((replica) => replica.log);
    expect(log.filter(({ level, code, warning }) => level === "plain" || code === "internal" || warning)).toEqual([]);
    expect(JSON.stringify(log)).not.toContain(proxy.token);
    expect(cloud.history().terminations.filter(({ cause }) => cause !== "removed")).toEqual([]);
  });
});
