// Finds the groups. An object is always read before what it owns, which `shrink.ts` depends on.
import { BellowsError } from "@bellows/core";
import type { Context } from "./context.ts";
import { type Group, groupOf, isAutoscaled, type Reading } from "./group.ts";
import { byOwner, GROUP_KINDS, type GroupKind, type Machine, type Scalable } from "./objects.ts";

interface Found {
  kind: GroupKind;
  owner: Scalable;
}

async function startReading({ management, clock }: Context, signal: AbortSignal): Promise<Reading> {
  const readAt = clock.now();
  return { readAt, version: (await management.served(signal)).version, keys: management.keys };
}

const clusterOf = ({ metadata, spec }: Scalable) => ({ namespace: metadata.namespace, clusterName: spec?.clusterName });
const clusterIdOf = ({ metadata, spec }: Scalable) => `${metadata.namespace}/${spec?.clusterName ?? ""}`;

/** A MachineDeployment copies its annotations to its MachineSets, which are no groups for all that. */
function isSelected({ selectors }: Context, { metadata, spec }: Scalable): boolean {
  if (metadata.ownerReferences?.some(({ kind }) => kind === "MachineDeployment")) return false;
  return selectors.some(
    ({ namespace = metadata.namespace, clusterName = spec?.clusterName, labels }) =>
      namespace === metadata.namespace &&
      clusterName === spec?.clusterName &&
      labels.every(([key, value]) => metadata.labels?.[key] === value),
  );
}

async function findOwners(context: Context, signal: AbortSignal): Promise<{ found: Found[]; sets: Scalable[] }> {
  const named = new Set(context.selectors.map(({ namespace }) => namespace));
  const all: Found[] = [];
  for (const kind of GROUP_KINDS) {
    for (const namespace of named.has(undefined) ? [undefined] : named)
      for (const owner of await context.management.list(kind, { namespace }, signal)) all.push({ kind, owner });
  }
  return {
    found: all.filter(({ owner }) => isSelected(context, owner)),
    sets: all.filter(({ kind }) => kind === "MachineSet").map(({ owner }) => owner),
  };
}

/** Machines of another cluster have no node in this one, so they would be taken for failed and deleted. */
function refuseSeveral(clusters: readonly string[]): void {
  if (clusters.length < 2) return;
  const named = `${clusters.slice(0, 5).join(", ")}${clusters.length > 5 ? " and others" : ""}`;
  throw new BellowsError(
    "provider-failed",
    `The groups belong to several clusters (${named}). Name this one in the discovery: clusterapi:namespace=NAME,clusterName=NAME`,
  );
}

export interface Survey {
  /** The selected objects, also those that are not autoscaled. */
  groups: Group[];
  /** Machines whose MachineSet or MachinePool is gone. */
  orphans: Machine[];
}

/** Reads the one cluster that has autoscaled groups, or every selected cluster. */
export async function survey(context: Context, scope: "autoscaled" | "selected", signal: AbortSignal): Promise<Survey> {
  const reading = await startReading(context, signal);
  const { found, sets } = await findOwners(context, signal);
  const clustersOf = (some: Found[]) => new Map(some.map(({ owner }) => [clusterIdOf(owner), clusterOf(owner)]));
  let clusters = clustersOf(found);
  // A lone cluster is read even if it has no autoscaled group, since the last one may have left a Machine held.
  if (scope === "autoscaled" && clusters.size > 1) {
    clusters = clustersOf(found.filter(({ owner }) => isAutoscaled(owner, reading.keys)));
    refuseSeveral([...clusters.keys()].sort());
  }
  const result: Survey = { groups: [], orphans: [] };
  for (const [id, cluster] of clusters) {
    const machines = await context.management.list("Machine", cluster, signal);
    const [setsOf, machinesOf] = [byOwner(sets), byOwner(machines)];
    for (const { kind, owner } of found.filter((each) => clusterIdOf(each.owner) === id))
      result.groups.push(groupOf(reading, kind, owner, setsOf, machinesOf));
    const inSets = new Set(sets.flatMap(machinesOf));
    const isOrphan = (machine: Machine) =>
      !inSets.has(machine) && !machine.metadata.ownerReferences?.some(({ kind }) => kind !== "MachineSet");
    result.orphans.push(...machines.filter(isOrphan));
  }
  return result;
}

/** One selected object as it is now, autoscaled or not. */
export async function readGroup(context: Context, groupName: string, signal: AbortSignal): Promise<Group | undefined> {
  const { management } = context;
  const [given, namespace, name, ...rest] = groupName.split("/");
  const kind = GROUP_KINDS.find((each) => each === given);
  if (!kind || !namespace || !name || rest.length > 0) return undefined;
  const reading = await startReading(context, signal);
  const owner = await management.read(kind, { namespace, name }, signal);
  if (!owner || !isSelected(context, owner)) return undefined;
  const sets = kind === "MachineDeployment" ? await management.list("MachineSet", { namespace }, signal) : [];
  const machines = await management.list("Machine", clusterOf(owner), signal);
  return groupOf(reading, kind, owner, byOwner(sets), byOwner(machines));
}

export const notManaged = (name: string): string => `${name} is not among the managed groups`;
