import { randomBytes } from "node:crypto";
import { getEventListeners } from "node:events";
import { KubeConfig } from "@kubernetes/client-node";
import { beforeAll, describe, expect, it } from "vitest";
import { barePod, disruptionBudget, machine, runningPods, startKubelet, waitFor } from "../../testbed/src/index.ts";
import { kubeCluster } from "../src/index.ts";
import { podRef, programs, useControlPlane } from "./support.ts";

describe.skipIf(!programs)("writing to a real API server", () => {
  const bed = useControlPlane({ controllers: true });
  const cluster = (options = {}) => kubeCluster(bed.proxy.kubeConfig, options);
  beforeAll(() => startKubelet(bed.plane, () => [machine("n1")], { shutdownMs: 600_000 }).sync());

  async function run(app, count, budget) {
    const pods = Array.from({ length: count }, (_, i) =>
      barePod(`${app}-${i}`, { labels: { app }, spec: { nodeName: "n1" } }),
    );
    await bed.plane.apply(pods, budget ? disruptionBudget(app, budget) : []);
    await waitFor("the pods", async () => (await runningPods(bed.plane, app)).length === count);
    if (budget) await waitFor("the budget", async () => (await budgetOf(app)).currentHealthy === count);
    return (await runningPods(bed.plane, app)).map(podRef);
  }
  const budgetOf = async (app) => (await bed.plane.get("PodDisruptionBudget", app)).status;
  const evict = (pod) => cluster().evictPod(pod, bed.signal);
  const EVICTIONS = { resource: "pods/eviction" };

  describe("evictions", () => {
    it("honours a budget and names it", async () => {
      const [first, second] = await run("web", 2, { minAvailable: 1 });
      expect(await evict({ ...first, gracePeriodSeconds: 77 })).toEqual({ outcome: "evicted" });
      expect((await bed.plane.get("Pod", first.name)).metadata.deletionGracePeriodSeconds).toBe(77);
      expect(await evict(second)).toEqual({ outcome: "blocked", message: expect.stringMatching(/budget web/) });
    });

    it("spares a namesake, and its budget", async () => {
      const [pod] = await run("db", 2, { minAvailable: 1 });
      expect(await evict({ ...pod, uid: "an-earlier-pod" })).toEqual({ outcome: "gone" });
      expect(await evict({ ...pod, name: "nobody" })).toEqual({ outcome: "gone" });
      expect((await budgetOf("db")).disruptionsAllowed).toBe(1);
    });

    it.each(["replaced", "deleted"])("says gone for a pod %s while the request is on its way", async (fate) => {
      const [pod] = await run(fate, 1);
      const held = bed.proxy.hold(EVICTIONS);
      const result = evict(pod);
      await held.reached();
      await bed.plane.delete("Pod", pod.name, { gracePeriodSeconds: 0 });
      if (fate === "replaced") await run(fate, 1);
      held.lift();
      expect(await result).toEqual({ outcome: "gone" });
      expect(await runningPods(bed.plane, fate)).toHaveLength(fate === "replaced" ? 1 : 0);
    });

    it("says refused for a pod under two budgets", async () => {
      const [pod] = await run("twice", 1, { minAvailable: 0 });
      await bed.plane.apply(disruptionBudget("again", { app: "twice", minAvailable: 0 }));
      expect(await evict(pod)).toEqual({ outcome: "refused", message: expect.stringContaining("more than one") });
    });

    it("never takes a throttle, a conflict or a gateway's error for the pod being gone", async () => {
      const [pod] = await run("kept", 1);
      for (const status of [429, 409]) {
        bed.proxy.refuse(EVICTIONS, { status, times: 1 });
        expect((await evict(pod)).outcome).toBe("blocked");
      }
      for (const status of [404, 403, 500, 503]) {
        bed.proxy.refuse(EVICTIONS, { status, body: "<html>no</html>", times: 1 });
        await expect(evict(pod)).rejects.toMatchObject({
          code: "cluster-failed",
          message: expect.stringContaining(`${status}`),
        });
      }
    });
  });

  describe("nodes", () => {
    it("changes taints, cordon and annotations in one conditional write", async () => {
      const theirs = { key: "theirs", effect: "NoExecute", timeAdded: "2030-01-01T00:00:00Z" };
      const metadata = { name: "n2", annotations: { keep: "1", drop: "1" } };
      await bed.plane.apply({ kind: "Node", metadata, spec: { taints: [theirs] } });
      const read = () => cluster().readNode("n2", bed.signal);
      const { resourceVersion } = (await read()).metadata;
      const taints = [theirs, { key: "ours", effect: "NoSchedule" }];
      const patch = { resourceVersion, taints, unschedulable: true, annotations: { drop: null, add: "2" } };
      expect(await cluster().patchNode("n2", patch, bed.signal)).toBe("patched");
      const after = await read();
      expect([after.spec, after.metadata.annotations]).toEqual([
        { taints, unschedulable: true },
        { keep: "1", add: "2" },
      ]);
      for (const stale of [resourceVersion, ""]) {
        expect(await cluster().patchNode("n2", { ...patch, resourceVersion: stale, taints: [] }, bed.signal)).toBe(
          "conflict",
        );
      }
      expect(await cluster().patchNode("absent", patch, bed.signal)).toBe("gone");
      const clear = { resourceVersion: after.metadata.resourceVersion, taints: [], annotations: {} };
      await cluster().patchNode("n2", clear, bed.signal);
      expect((await read()).spec).toEqual({ unschedulable: true });
    });

    it("deletes only the node with that uid", async () => {
      const [{ metadata }] = await bed.plane.apply({ kind: "Node", metadata: { name: "n3" } });
      await cluster().deleteNode({ name: "n3", uid: "another" }, bed.signal);
      expect(await cluster().readNode("n3", bed.signal)).toBeDefined();
      await cluster().deleteNode(metadata, bed.signal);
      await cluster().deleteNode(metadata, bed.signal);
      expect(await cluster().readNode("n3", bed.signal)).toBeUndefined();
    });

    it("lists a node's pods over pages and namespaces", async () => {
      const spec = { nodeName: "n4" };
      await bed.plane.apply(
        barePod("x", { spec }),
        barePod("y", { spec }),
        barePod("z", { spec, namespace: "kube-system" }),
      );
      const pods = await cluster({ pageSize: 2 }).listPodsOn("n4", bed.signal);
      expect(pods.map(({ metadata }) => metadata.name)).toEqual(["x", "y", "z"]);
    });
  });

  describe("requests", () => {
    it("times out, retries a throttle, and never repeats a write whose answer was lost", async () => {
      const hang = bed.proxy.hold({ resource: "nodes" });
      await expect(cluster({ requestTimeoutMs: 100 }).readNode("n1", bed.signal)).rejects.toMatchObject({
        code: "timeout",
      });
      hang.lift();
      const kept = cluster({ stateConfigMap: "lost" });
      bed.proxy.refuse({ resource: "nodes" }, { times: 1 });
      expect(await kept.readNode("n1", bed.signal)).toBeDefined();
      bed.proxy.reset({ resource: "nodes" }, { times: 1 });
      expect(await kept.readNode("n1", bed.signal)).toBeDefined();
      bed.proxy.loseAnswer({ verb: "create" });
      await expect(kept.stateStore.save("x", undefined, bed.signal)).rejects.toMatchObject({ code: "cluster-failed" });
      expect(bed.proxy.requests({ verb: "create" })).toHaveLength(1);
    });

    it("shares one listener among many calls on a signal, and ends them all with it", async () => {
      const stop = new AbortController();
      const held = bed.proxy.hold({ resource: "nodes" });
      const shared = cluster();
      const reads = Array.from({ length: 20 }, () =>
        shared.readNode("n1", stop.signal).catch(({ message }) => message),
      );
      await waitFor("all calls", () => held.caught.length === 20);
      expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
      stop.abort(new Error("stop"));
      expect(await Promise.all(reads)).toEqual(Array(20).fill("stop"));
    });

    it("sends nothing once aborted", async () => {
      const aborted = AbortSignal.abort(new Error("stop"));
      await expect(cluster().deleteNode({ name: "n1", uid: "u" }, aborted)).rejects.toThrow("stop");
      expect(bed.proxy.requests()).toEqual([]);
    });

    it("picks up new credentials as soon as the old ones are refused", async () => {
      const config = new KubeConfig();
      config.loadFromFile(bed.proxy.kubeconfigPath);
      config.users = [{ name: "testbed", token: "expired-secret" }];
      const rotating = kubeCluster(config);
      const error = await rotating.readNode("n1", bed.signal).catch((thrown) => thrown);
      expect(error.message).toBe("Could not get nodes n1: the API server does not accept the credentials (401)");
      config.users = [{ name: "testbed", token: bed.proxy.token }];
      expect(await rotating.readNode("n1", bed.signal)).toBeDefined();
    });
  });

  describe("the state store", () => {
    const storeIn = (stateConfigMap) => cluster({ stateConfigMap }).stateStore;
    const configMap = (name, content) => ({
      kind: "ConfigMap",
      metadata: { name, namespace: "kube-system" },
      ...content,
    });

    it("compares and swaps", async () => {
      const store = cluster().stateStore;
      expect(await store.load(bed.signal)).toBeUndefined();
      const { revision } = await store.save("één", undefined, bed.signal);
      expect(await store.load(bed.signal)).toEqual({ text: "één", revision });
      expect((await bed.plane.get("ConfigMap", "kube-system/bellows-state")).data).toEqual({ format: "1" });
      expect(await store.save("two", undefined, bed.signal)).toEqual({ outcome: "conflict" });
      const racers = await Promise.all(["a", "b", "c"].map((text) => store.save(text, revision, bed.signal)));
      expect(racers.map(({ outcome }) => outcome).sort()).toEqual(["conflict", "conflict", "saved"]);
      await store.clear(bed.signal);
      await store.clear(bed.signal);
      expect(await store.save("late", revision, bed.signal)).toEqual({ outcome: "conflict" });
      expect(await store.load(bed.signal)).toBeUndefined();
    });

    it("holds what compresses to the size limit, and keeps it when given more", async () => {
      const store = storeIn("large");
      const text = randomBytes(1_020_000).toString("base64");
      const { revision } = await store.save(text, undefined, bed.signal);
      const more = text + randomBytes(40_000).toString("base64");
      expect(await store.save(more, revision, bed.signal)).toEqual({ outcome: "too-large" });
      expect((await store.load(bed.signal)).text === text).toBe(true);
    });

    it("uses a ConfigMap that was made empty for it", async () => {
      await bed.plane.apply(configMap("blank"));
      expect(await storeIn("blank").load(bed.signal)).toBeUndefined();
      expect((await storeIn("blank").save("x", undefined, bed.signal)).outcome).toBe("saved");
    });

    it.each([
      ["later", { data: { format: "2" } }, /format 2/],
      ["damaged", { data: { format: "1" }, binaryData: { "state.gz": "AAAA" } }, /damaged/],
      ["foreign", { data: { Corefile: "." } }, /something other/],
    ])("leaves a %s ConfigMap as it is", async (name, content, message) => {
      await bed.plane.apply(configMap(name, content));
      const unreadable = { code: "unreadable-state", message: expect.stringMatching(message) };
      await expect(storeIn(name).load(bed.signal)).rejects.toMatchObject(unreadable);
      expect(await storeIn(name).save("x", undefined, bed.signal)).toEqual({ outcome: "conflict" });
      if (name === "foreign") await expect(storeIn(name).clear(bed.signal)).rejects.toMatchObject(unreadable);
      expect(await bed.plane.get("ConfigMap", `kube-system/${name}`)).toMatchObject(content);
    });

    it("names a namespace that does not exist", async () => {
      const saving = cluster({ namespace: "nowhere" }).stateStore.save("x", undefined, bed.signal);
      await expect(saving).rejects.toThrow(/namespaces "nowhere" not found/);
    });
  });
});
