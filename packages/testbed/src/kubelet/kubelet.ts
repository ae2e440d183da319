import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { slicesOf } from "@bellows/core/internal";
import { ApiError, idOf, ignoring, type Stored } from "../control-plane/api.ts";
import type { ControlPlane } from "../control-plane/control-plane.ts";
import { waitFor } from "../control-plane/wait.ts";
import { type Machine, registerNode, updateNode } from "./nodes.ts";

export interface KubeletOptions {
  /** Whether a gone machine's Node is deleted, as a cloud controller would. If not, it turns unready. Default: true. */
  deleteNodes?: boolean;
  /** How long a deleted pod takes to stop, in milliseconds, within its grace period. Default: 0. */
  shutdownMs?: number;
}

/**
 * Stands in for the kubelets of all machines. Pod annotations steer it: `testbed/shutdown-ms` overrides `shutdownMs`,
 * `testbed/start-ms` is how long it takes to become ready, `testbed/run-ms` makes it succeed after that long, and
 * `testbed/ready: "false"` keeps it unready.
 */
export interface Kubelet {
  /**
   * The pods that were still on a machine when it went, for whatever cause: all but DaemonSet, mirror, finished and
   * overdue terminating ones. It first catches up with the machines.
   */
  lostPods(): Promise<{ pod: string; node: string }[]>;
  /** Resolves once the machines, as they are now, are in the API server. */
  sync(): Promise<void>;
  /** Rejects if the API server ever refused one of its objects. The control plane's `stop` calls it. */
  stop(): Promise<void>;
}

const TICK_MS = 50;
const isFinished = (pod: Stored) => pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
const isLoss = (pod: Stored, goneAt: number) =>
  !isFinished(pod) &&
  !pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet") &&
  !pod.metadata.annotations?.["kubernetes.io/config.mirror"] &&
  !(Date.parse(pod.metadata.deletionTimestamp ?? "") < goneAt);

/** Registers a Node for each of `machines()`, keeps it in step, runs its pods, and clears up after it. */
export function startKubelet(
  plane: ControlPlane,
  machines: () => readonly Machine[] | Promise<readonly Machine[]>,
  { deleteNodes = true, shutdownMs = 0 }: KubeletOptions = {},
): Kubelet {
  const stopping = new AbortController();
  const pods = new Map<string, Stored>();
  const registered = new Map<string, Machine>();
  const goneNodes = new Set<string>();
  const lost = new Map<string, { pod: string; node: string }>();
  /** By pod uid. */
  const progress = new Map<string, { startedAt?: number; deletedAt?: number; handledVersion?: string }>();
  const kill = (pod: Stored) =>
    plane
      .delete("Pod", idOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } })
      .catch(ignoring(409));

  async function bury(machine: Machine) {
    const node = machine.nodeName;
    const goneAt = Date.now();
    const left = await plane.list("Pod", { fieldSelector: `spec.nodeName=${node}` });
    for (const pod of left) if (isLoss(pod, goneAt)) lost.set(pod.metadata.uid, { pod: idOf(pod), node });
    if (deleteNodes) await plane.delete("Node", node);
    else await updateNode(plane, machine, { ...machine, ready: false });
    await plane.delete("CSINode", node);
    for (const slice of slicesOf(node, machine.devices ?? [])) await plane.delete(slice.kind, idOf(slice));
    await Promise.all(left.map(kill));
    registered.delete(node);
    goneNodes.add(node);
  }

  async function syncMachines() {
    const current = new Map((await machines()).map((machine) => [machine.nodeName, structuredClone(machine)]));
    await all(
      [...registered.values()].filter((old) => current.get(old.nodeName)?.providerId !== old.providerId).map(bury),
    );
    await all(
      [...current].map(async ([name, machine]) => {
        const before = registered.get(name);
        if (isDeepStrictEqual(before, machine)) return;
        await (before ? updateNode(plane, before, machine) : registerNode(plane, machine));
        registered.set(name, machine);
        goneNodes.delete(name);
      }),
    );
  }

  /** The write that a pod is due, if any. */
  function nextStep(pod: Stored, state: { startedAt?: number; deletedAt?: number }): Promise<unknown> | undefined {
    const node = String(pod.spec?.nodeName);
    if (goneNodes.has(node)) return kill(pod);
    if (!registered.get(node)?.ready) return undefined;
    const { annotations = {}, deletionTimestamp, resourceVersion } = pod.metadata;
    const now = Date.now();
    if (deletionTimestamp) {
      state.deletedAt ??= now;
      const stopsAt = state.deletedAt + Number(annotations["testbed/shutdown-ms"] ?? shutdownMs);
      return now >= Math.min(stopsAt, Date.parse(deletionTimestamp)) ? kill(pod) : undefined;
    }
    if (isFinished(pod)) return undefined;
    state.startedAt ??= now;
    const done = now >= state.startedAt + Number(annotations["testbed/run-ms"] ?? Number.POSITIVE_INFINITY);
    const phase = done ? "Succeeded" : "Running";
    const starting = now < state.startedAt + Number(annotations["testbed/start-ms"] ?? 0);
    const ready = done || starting || annotations["testbed/ready"] === "false" ? "False" : "True";
    const conditions = (pod.status?.conditions ?? []) as { type: string; status: string }[];
    if (pod.status?.phase === phase && conditions.find(({ type }) => type === "Ready")?.status === ready)
      return undefined;
    const status = {
      phase,
      startTime: new Date(state.startedAt).toISOString(),
      conditions: [
        ...conditions.filter(({ type }) => type !== "Ready"),
        { type: "Ready", status: ready, lastTransitionTime: new Date(now).toISOString() },
      ],
    };
    return plane.patchStatus("Pod", idOf(pod), status, { resourceVersion }).catch(ignoring(404, 409));
  }

  async function syncPods() {
    const bound = [...pods.values()].filter((pod) => pod.spec?.nodeName);
    const uids = new Set(bound.map((pod) => pod.metadata.uid));
    for (const uid of progress.keys()) if (!uids.has(uid)) progress.delete(uid);
    await all(
      bound.map(async (pod) => {
        const { uid, resourceVersion } = pod.metadata;
        const state = progress.get(uid) ?? {};
        progress.set(uid, state);
        if (state.handledVersion === resourceVersion) return;
        const step = nextStep(pod, state);
        if (!step) return;
        await step;
        state.handledVersion = resourceVersion;
      }),
    );
  }

  let fault: unknown;
  let lastError: unknown;
  let ticks = 0;
  let lastGoodTick = 0;
  /** Outages and lost races are retried; anything else is a mistake in the test or in this stand-in. */
  const keep = async (work: () => Promise<void>) => {
    while (!stopping.signal.aborted) {
      await work().catch((error) => {
        lastError = error;
        if (error instanceof ApiError ? [400, 422].includes(error.code) : error instanceof TypeError) fault ??= error;
      });
      await sleep(TICK_MS);
    }
  };
  const loops = Promise.all([
    keep(() => plane.mirror("Pod", pods, stopping.signal)),
    keep(async () => {
      const tick = ++ticks;
      // Machines come first, so that a pod is never finished off on a machine that has already gone.
      await syncMachines();
      lastGoodTick = tick;
      await syncPods();
    }),
  ]);

  async function sync() {
    const wanted = ticks + 1;
    const caughtUp = () => lastGoodTick >= wanted || fault || stopping.signal.aborted;
    await waitFor("the kubelet stand-in to catch up", () => caughtUp() || (lastError && Promise.reject(lastError)), {
      everyMs: 10,
    });
    if (fault) throw fault;
  }
  async function stop() {
    stopping.abort();
    await loops;
    if (fault) throw fault;
  }
  plane.onStop(stop);
  return { sync, stop, lostPods: () => sync().then(() => [...lost.values()]) };
}

/** Like `Promise.all`, but leaves nothing running when it rejects. */
async function all(work: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}
