import { fakeCloud } from "@bellows/cloudprovider-fake";
import { createSnapshot, groupFromDocument } from "@bellows/core";
import type { Manifest } from "../../control-plane/api.ts";
import { type ControlPlane, startControlPlane } from "../../control-plane/control-plane.ts";
import type { Bellows } from "../../program/bellows.ts";
import { findPrograms } from "../../programs.ts";
import { workloads } from "../workloads.ts";

/** The fields that these benchmarks read of a workload's objects. */
export interface WorkloadObject extends Manifest {
  spec: { nodeName?: string; containers?: object[] };
}

/** A workload's Kubernetes objects, and a cloud of its groups. The arguments are `[SEED [SCALE]]`. */
export function loadWorkload(name: string, usualScale: number, bootMs: number) {
  const [seed = 1, scale = usualScale] = process.argv.slice(2).map(Number);
  if (!Number.isInteger(seed) || !(scale > 0)) throw new Error("The arguments are a whole seed and a scale above 0");
  const all = workloads[name]?.(seed, scale) as WorkloadObject[];
  const snapshot = createSnapshot();
  for (const object of all) if (object.kind === "Node") snapshot.add(object);
  const groups = all
    .filter(({ kind }) => kind === "NodeGroup")
    .map((document) => groupFromDocument(document, { snapshot, now: Date.now() }));
  const objects = all.filter(({ kind }) => kind !== "NodeGroup");
  return { title: `${name}, seed ${seed}, scale ${scale}`, objects, cloud: fakeCloud({ groups, bootMs }) };
}

/** Runs a benchmark on a control plane of its own. */
export async function onControlPlane(work: (plane: ControlPlane) => Promise<void>): Promise<void> {
  const plane = await startControlPlane(await findPrograms("kubernetes"));
  await work(plane).finally(plane.stop);
}

/** Ends the program. A figure from a run that logged an error is worth nothing, so that throws. */
export async function finish(bellows: Bellows): Promise<void> {
  const { status } = await bellows.stop();
  const errors = bellows.log.filter(({ level }) => level === "error" || level === "plain").map(({ msg }) => msg);
  if (status !== 0 || errors.length > 0) throw new Error(`bellows ended with ${status}:\n${errors.join("\n")}`);
}

export const median = (values: number[]): number =>
  Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN);

export const most = (values: number[]): number => Math.round(Math.max(...values));
