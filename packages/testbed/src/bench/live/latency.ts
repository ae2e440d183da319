// From kube-scheduler marking a pod unschedulable to the order reaching the cloud, with default options.
import { setTimeout as sleep } from "node:timers/promises";
import { fakeCloud } from "@bellows/cloudprovider-fake";
import { serveCloud } from "../../grpc/server.ts";
import { barePod, runningPods, type Stored, startKubelet, waitFor } from "../../index.ts";
import { startBellows } from "../../program/bellows.ts";
import { finish, median, most, onControlPlane } from "./support.ts";

const TRIALS = 15;

/** Notes when a watch first shows each pod as unschedulable. The pod's own timestamp has whole seconds only. */
class Stopwatch extends Map<string, Stored> {
  readonly markedAt = new Map<string, number>();

  override set(id: string, pod: Stored): this {
    const conditions = (pod.status?.conditions ?? []) as { reason?: string }[];
    if (conditions.some(({ reason }) => reason === "Unschedulable") && !this.markedAt.has(id)) {
      this.markedAt.set(id, Date.now());
    }
    return this;
  }
}

await onControlPlane(async (plane) => {
  const cloud = fakeCloud({ groups: [{ name: "general" }], bootMs: 0 });
  const grpc = await serveCloud(cloud, plane.folder);
  plane.onStop(grpc.stop);
  startKubelet(plane, cloud.machines);
  const [pods, watching] = [new Stopwatch(), new AbortController()];
  plane.mirror("Pod", pods, watching.signal).catch(() => {});
  plane.onStop(() => watching.abort());
  const bellows = startBellows(["run", ...grpc.flags, "--address=127.0.0.1:0"], { KUBECONFIG: plane.kubeconfigPath });
  plane.onStop(bellows.stop);
  await waitFor("the first pass", () => plane.get("ConfigMap", "kube-system/bellows-state"));

  const latencies: number[] = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    // Each pod meets the loop at another point of its wait.
    await sleep((trial * 370) % 2000);
    const name = `pod-${trial}`;
    await plane.create(barePod(name, { cpu: "3" }));
    const markedAt = await waitFor("the mark", () => pods.markedAt.get(`default/${name}`));
    const order = await waitFor(
      "the order",
      () => grpc.calls.filter((call) => call.name === "NodeGroupIncreaseSize")[trial],
    );
    latencies.push(order.at - markedAt);
    await waitFor("the pod to run", async () => (await runningPods(plane, name)).length);
  }
  await finish(bellows);
  const { launched } = cloud.history();
  if (launched !== TRIALS) throw new Error(`${launched} nodes were launched for ${TRIALS} pods`);
  console.log(`From unschedulable to the order, over ${TRIALS} pods, the 1 s batch window included:`);
  console.log(`  median ${median(latencies)} ms, longest ${most(latencies)} ms`);
});
