import { once } from "node:events";
import { createServer } from "node:http";
import { fakeCloud } from "@bellows/cloudprovider-fake";
import { nodeGroup } from "@bellows/core/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import {
  deployment,
  findPrograms,
  runningPods,
  startControlPlane,
  startKubelet,
  waitFor,
} from "../../packages/testbed/src/index.ts";
import { startInformers } from "./informers.ts";
import { embedAutoscaler } from "./operator.ts";
import { DATASET, SCRATCH } from "./policy.ts";

const programs = await findPrograms("kubernetes");

async function startSessionService() {
  const service = { url: "", sessions: 3, asked: [] };
  const server = createServer((request, response) => {
    service.asked.push(request.url);
    response.end(JSON.stringify({ sessions: service.sessions }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  service.url = `http://127.0.0.1:${server.address().port}`;
  return service;
}

describe.skipIf(!programs)("the operator, on a real control plane", () => {
  it("buys by its predicate, outlives a broken watch, and drains when its hook agrees", async () => {
    const plane = await startControlPlane(programs);
    const stop = new AbortController();
    let running;
    onTestFinished(async () => {
      stop.abort();
      await running;
      await plane.stop();
    });
    const group = (name, pricePerHour, gib) =>
      nodeGroup(name, { pricePerHour, template: { labels: { [SCRATCH]: gib } } });
    const cloud = fakeCloud({ bootMs: 0, groups: [group("small", 0.1, "100"), group("large", 0.3, "900")] });
    const kubelet = startKubelet(plane, () => cloud.machines());
    const service = await startSessionService();
    const informers = await startInformers(plane.kubeConfig, stop.signal);
    const autoscaler = embedAutoscaler({
      kubeConfig: plane.kubeConfig,
      informers,
      provider: cloud,
      sessionServiceUrl: service.url,
      options: {
        scanIntervalMs: 200,
        scaleDown: { unneededMs: 0, delayAfterAddMs: 0, utilizationThreshold: 1 },
        drain: { settleMs: 200 },
      },
    });
    const evicted = [];
    autoscaler.on("podEvicted", (event) => evicted.push(event));
    running = autoscaler.run({ signal: stop.signal });

    // Not in the default namespace, to show that the informers see them all.
    await plane.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "jobs" } });
    await plane.apply(deployment("train", { namespace: "jobs", cpu: "1", annotations: { [DATASET]: "500" } }));
    await waitFor("the pod to run", async () => (await runningPods(plane, "train")).length === 1);
    expect(cloud.history().launches.map(({ group }) => group)).toEqual(["large"]);
    const [{ nodeName: first }] = cloud.machines();

    await plane.stopApiServer();
    await waitFor("the watches to break", () => informers.every(({ brokenSince }) => brokenSince));
    await plane.restartApiServer();
    await waitFor("the watches to open again", () => informers.every(({ brokenSince }) => !brokenSince));

    // A node outside the groups brings room for the pod, which leaves the first one unneeded.
    const allocatable = { cpu: "8", memory: "32Gi", pods: "110" };
    await plane.apply({
      apiVersion: "v1",
      kind: "Node",
      metadata: { name: "spare", labels: { [SCRATCH]: "900" } },
      status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
    });
    await waitFor("the hook to ask again", () => service.asked.length >= 2);
    expect(new Set(service.asked)).toEqual(new Set([`/hand-over/${first}`]));
    expect(evicted).toEqual([]);

    service.sessions = 0;
    await waitFor("the node to go", () => cloud.machines().length === 0);
    expect(evicted).toMatchObject([{ node: first, pod: { namespace: "jobs" } }]);
    expect(await kubelet.lostPods()).toEqual([]);
  });
});
