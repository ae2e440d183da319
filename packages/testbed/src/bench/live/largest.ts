// `bellows run` watching the `largest` workload: its quiet passes, its holds of the event loop and its memory.
import { nodeOf } from "@bellows/cloudprovider-fake";
import { scratchFolder } from "../../control-plane/processes.ts";
import { waitFor } from "../../control-plane/wait.ts";
import { serveCloud } from "../../grpc/server.ts";
import { startBellows } from "../../program/bellows.ts";
import { startReplayServer } from "./replay-server.ts";
import { finish, loadWorkload, median, most } from "./support.ts";

const QUIET_PASSES = 21;
/** Four of the workload's pending pods fill a new node. */
const PODS_PER_NEW_NODE = 4;

/** `PROFILE=FOLDER` writes a CPU profile of the measured process there. */
const profiling = process.env.PROFILE ? ["--cpu-prof", `--cpu-prof-dir=${process.env.PROFILE}`] : [];

const { title, objects, cloud } = loadWorkload("largest", 1, 0);
const pods = objects.filter(({ kind }) => kind === "Pod");
const running = pods.filter(({ spec }) => spec.nodeName);
const pending = pods.filter(({ spec }) => !spec.nodeName);
const folder = await scratchFolder();
const [api, grpc] = await Promise.all([startReplayServer(objects, folder.path), serveCloud(cloud, folder.path)]);
const bellows = startBellows(
  ["run", ...grpc.flags, "--address=127.0.0.1:0", "--v=5", "--scan-interval=1s", "--batch-window=0s"],
  { KUBECONFIG: api.kubeconfigPath },
  ["--import", new URL("probe.mjs", import.meta.url).href, ...profiling],
);
const passes = () => bellows.said("pass finished");
const pass = (index: number) => waitFor(`pass ${index + 1}`, () => passes()[index], { timeoutMs: 90_000, everyMs: 20 });
const endOf = async (index: number) => Date.parse(String((await pass(index)).time));

/** The ordered nodes register, and the pending pods start on them. */
function boot(): void {
  const ordered = new Set(cloud.history().launches.map(({ id }) => id));
  const machines = cloud.machines().filter(({ id }) => ordered.has(id));
  if (machines.length * PODS_PER_NEW_NODE < pending.length)
    throw new Error(`only ${machines.length} nodes were ordered`);
  for (const machine of machines) api.put(nodeOf(machine));
  for (const [index, pod] of pending.entries()) {
    const { nodeName } = machines[Math.floor(index / PODS_PER_NEW_NODE)] ?? {};
    api.put({ ...pod, ...{ spec: { ...pod.spec, nodeName }, status: { phase: "Running" } } });
  }
}

/** Replaces every hundredth running pod with one of a new name. */
function churn(round: number): void {
  for (const pod of running.filter((_, index) => index % 100 === round)) {
    const name = `${pod.metadata.name}-again`;
    api.remove(pod);
    api.put({ ...pod, metadata: { ...pod.metadata, name, ...{ uid: name } } });
  }
}

try {
  const firstPassEnd = await endOf(0);
  boot();
  const first = passes().length + 2;
  for (let round = 0; round < QUIET_PASSES; round++) {
    await pass(first + round - 1);
    churn(round);
  }
  const quietEnd = await endOf(first + QUIET_PASSES - 1);
  await waitFor("the pods' watch", () => api.expire("pods"));
  await waitFor("the pods to be listed again", () => api.isWatched("pods"));
  await pass(passes().length + 1);
  await finish(bellows);

  const quiet = (field: string) =>
    passes()
      .slice(first, first + QUIET_PASSES)
      .map((line) => Number(line[field]));
  const probe = await bellows.logged("probe");
  const holds = probe.holds as { at: number; ms: number }[];
  const longest = (from: number, to = Number.POSITIVE_INFINITY) =>
    most([0, ...holds.filter(({ at, ms }) => at + ms / 2 >= from && at + ms / 2 < to).map(({ ms }) => ms)]);
  const startedAt = api.firstRequestAt();
  const firstPassStart = firstPassEnd - Number(passes()[0]?.durationMs);
  console.log(
    `${title}: ${objects.length - pods.length} nodes, ${pods.length} pods; ${cloud.history().launched} nodes ordered`,
  );
  console.log(`  first listing ${firstPassStart - startedAt} ms, first pass ${firstPassEnd - firstPassStart} ms`);
  console.log(
    `  quiet pass, 1% of pods replaced: median ${median(quiet("durationMs"))} ms, longest ${most(quiet("durationMs"))} ms of ${QUIET_PASSES};`,
    `medians: observe ${median(quiet("observeMs"))} (calls to the cloud included), plan ${median(quiet("planMs"))}, act ${median(quiet("actMs"))}`,
  );
  console.log(
    `  longest hold of the event loop: ${longest(startedAt)} ms; listing ${longest(startedAt, firstPassStart)},`,
    `first pass ${longest(firstPassStart, firstPassEnd)}, later passes ${longest(firstPassEnd, quietEnd)}, listing all pods again ${longest(quietEnd)}; loading modules, not counted, ${longest(0, startedAt)}`,
  );
  const peaks = probe.peaks as { at: number; mebibytes: number }[];
  const peakBy = (end: number) => peaks.findLast(({ at }) => at < end)?.mebibytes;
  console.log(`  peak resident memory: ${peakBy(Date.now())} MiB; ${peakBy(quietEnd)} before listing again`);
} finally {
  await bellows.stop("SIGKILL");
  api.stop();
  grpc.stop();
  await folder.remove();
}
