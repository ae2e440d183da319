// The controllers of MachineDeployments and MachineSets.
import { isDeepStrictEqual } from "node:util";
import type { CapiObject } from "./api.ts";
import {
  createMachine,
  isDeleting,
  isMarked,
  nameUnder,
  ownedBy,
  type Reconciler,
  type World,
  withOlder,
} from "./world.ts";

const replicasOf = ({ spec }: CapiObject) => spec.replicas ?? 0;
const isSound = ({ status }: CapiObject) =>
  status?.nodeRef !== undefined &&
  !status.conditions?.some((each) => each.type === "NodeHealthy" && each.status === "False");

/** The order of deletion: deleting, marked, unhealthy, then by the policy. Names break ties, and are all that Random is. */
function inOrderOfDeletion(world: World, set: CapiObject, machines: CapiObject[]): CapiObject[] {
  const policy = set.spec.deletion?.order ?? set.spec.deletePolicy ?? "Random";
  const tierOf = (machine: CapiObject) => {
    const tier = [isDeleting(machine), isMarked(world, machine), !isSound(machine), true].indexOf(true);
    if (!world.behavior.oldRanking || tier === 0 || tier === 3) return tier;
    return policy === "Random" ? 1 : 0;
  };
  const direction = { Oldest: 1, Newest: -1 }[policy] ?? 0;
  const ageOf = (machine: CapiObject) =>
    tierOf(machine) === 3 ? direction * world.serialOf(machine.metadata.name) : 0;
  return machines.toSorted(
    (a, b) => tierOf(a) - tierOf(b) || ageOf(a) - ageOf(b) || (a.metadata.name < b.metadata.name ? -1 : 1),
  );
}

/** Machines that are being deleted still count, both as present and as the first victims. */
export const reconcileSet: Reconciler = async (world, cache, set) => {
  const { objects, behavior, version } = world;
  const { name, generation } = set.metadata;
  if (name === behavior.failingSet) return [];
  const machines = cache.ownedBy("Machine", set);
  const surplus = machines.length - replicasOf(set);
  const error = surplus < 0 ? behavior.creationError : undefined;
  const writes: (CapiObject | undefined)[] = [];
  for (let missing = error ? 0 : -surplus; missing > 0; missing--)
    writes.push(await createMachine(world, set, nameUnder(set), {}));
  for (const victim of inOrderOfDeletion(world, set, machines).slice(0, Math.max(0, surplus))) {
    if (isDeleting(victim)) continue;
    world.chosen.push(victim.metadata.name);
    writes.push(await objects.delete("Machine", victim.metadata.name));
  }
  const created = error
    ? { status: "False", severity: "Error", reason: "MachineCreationFailed", message: error }
    : { status: "True" };
  const status = {
    // In v1beta2, a pass that fails shows only in the conditions.
    observedGeneration: error && version === "v1beta2" ? (set.status?.observedGeneration ?? 0) : generation,
    ...withOlder(world, [{ type: "MachinesCreated", ...created }]),
    ...(version === "v1beta2" && {
      conditions: [{ type: "ScalingUp", status: error ? "True" : "False", observedGeneration: generation }],
    }),
  };
  if (!isDeepStrictEqual(set.status, status)) writes.push(await objects.patchStatus("MachineSet", name, status));
  return writes;
};

/** A rolling update with a surge of one and none unavailable. A lower size is taken from the new set, whatever is marked. */
export const reconcileDeployment: Reconciler = async (world, cache, deployment) => {
  const { objects } = world;
  const { name, generation, annotations } = deployment.metadata;
  const { clusterName, template, deletion, strategy } = deployment.spec;
  const sets = cache.ownedBy("MachineSet", deployment);
  const current = sets.find(({ spec }) => isDeepStrictEqual(spec.template?.spec, template?.spec));
  if (!current) {
    const metadata = { name: nameUnder(deployment), annotations, ownerReferences: ownedBy(world, deployment) };
    const deletePolicy = strategy?.rollingUpdate?.deletePolicy;
    return [
      await objects.create("MachineSet", {
        metadata,
        spec: { clusterName, template, deletion, deletePolicy, replicas: 0 },
      }),
    ];
  }
  const wanted = replicasOf(deployment);
  const old = sets.filter((set) => set !== current && replicasOf(set) > 0);
  const inOld = old.reduce((sum, set) => sum + replicasOf(set), 0);
  const sizes = new Map([[current, Math.min(wanted, Math.max(replicasOf(current), wanted + 1 - inOld))]]);
  const available = cache.ownedBy("Machine", current).filter((each) => isSound(each) && !isDeleting(each)).length;
  const spare = inOld + Math.min(available, replicasOf(current), wanted) - wanted;
  if (old[0] && spare > 0) sizes.set(old[0], Math.max(0, replicasOf(old[0]) - spare));
  const writes: (CapiObject | undefined)[] = [];
  for (const [set, replicas] of sizes) {
    const patch = { metadata: { annotations }, spec: { replicas } };
    if (replicas !== replicasOf(set)) writes.push(await objects.patch("MachineSet", set.metadata.name, patch));
  }
  if (deployment.status?.observedGeneration !== generation)
    writes.push(await objects.patchStatus("MachineDeployment", name, { observedGeneration: generation }));
  return writes;
};
