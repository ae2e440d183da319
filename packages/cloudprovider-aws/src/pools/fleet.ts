import { DescribeInstancesCommand, type Instance, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import type { CloudProvider, Pool, Server } from "@bellows/core";
import { batchProvider, POOL_TAGS } from "@bellows/core/internal";
import type { Account, Read } from "../context.ts";
import type { AwsPool } from "../options.ts";
import { listedWith } from "../permissions.ts";
import { allPages, codeOf, failingAs, mapFew } from "../requests.ts";
import { Catalogue, type FleetPool } from "./catalogue.ts";
import { poolPermissions } from "./dry-runs.ts";
import { launchFleets } from "./launch.ts";

/** A stopped instance is someone's doing, and is left alone. */
const STATES: Record<string, Server["state"]> = {
  pending: "starting",
  running: "running",
  "shutting-down": "stopping",
  terminated: "stopping",
};

function serverOf({ InstanceId: id = "", Placement, State, Tags = [], ...instance }: Instance): Server {
  const zone = Placement?.AvailabilityZone;
  return {
    id,
    zone,
    state: STATES[State?.Name ?? ""] ?? "parked",
    providerId: `aws:///${zone}/${id}`,
    instanceType: instance.InstanceType,
    capacityType: instance.InstanceLifecycle === "spot" ? "spot" : "on-demand",
    launchedAt: instance.LaunchTime?.getTime(),
    tags: Object.fromEntries(Tags.map(({ Key = "", Value = "" }) => [Key, Value])),
  };
}

async function listInstances({ clients, signal: abortSignal }: Read, cluster: string): Promise<Server[]> {
  const query = { Filters: [{ Name: `tag:${POOL_TAGS.cluster}`, Values: [cluster] }], MaxResults: 1000 };
  const instances = await allPages(
    (NextToken) => clients.ec2.send(new DescribeInstancesCommand({ ...query, NextToken }), { abortSignal }),
    (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  return instances.map(serverOf);
}

/** One at a time, because one bad id would fail a batch. */
async function terminate({ clients, signal: abortSignal, logger }: Read, id: string): Promise<boolean> {
  logger?.info({ instance: id }, "Terminating an instance");
  try {
    const { TerminatingInstances } = await clients.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] }), {
      abortSignal,
    });
    return STATES[TerminatingInstances?.[0]?.PreviousState?.Name ?? ""] !== "stopping";
  } catch (error) {
    if (codeOf(error) === "InvalidInstanceID.NotFound") return false;
    throw error;
  }
}

/** The provider of the pools. */
export function fleetProvider(
  account: Account,
  cluster: string,
  specs: readonly AwsPool[],
): CloudProvider & Required<Pick<CloudProvider, "checkPermissions">> {
  const catalogue = new Catalogue();
  const launches = new WeakMap<Pool, FleetPool["launch"]>();
  const attempt = <Result>(doing: string, signal: AbortSignal, work: (call: Read) => Promise<Result>) =>
    failingAs(doing, signal, () => work({ ...account, signal }));

  async function readPools(call: Read): Promise<Pool[]> {
    call.lookups.beginListing();
    return (await mapFew(specs, (spec) => catalogue.read(call, spec))).map(({ launch, ...pool }) => {
      launches.set(pool, launch);
      return pool;
    });
  }

  const provider = batchProvider({
    cluster,
    clock: account.clock,
    catalogue: (signal) => attempt("Reading the pools", signal, readPools),
    list: (signal) => attempt("Listing the pools' instances", signal, (call) => listInstances(call, cluster)),
    launch: (batch, log, signal) =>
      attempt(`Adding nodes to ${batch.pool.name}`, signal, (call) =>
        launchFleets(call, batch, launches.get(batch.pool), log),
      ),
    delete: ({ id }, signal) => attempt(`Terminating ${id}`, signal, (call) => terminate(call, id)),
  });
  return {
    ...provider,
    checkPermissions: (groups, signal) =>
      attempt("Trying the pools' permissions", signal, async (call) => [
        listedWith("ec2:DescribeInstances", "listing the pools' instances"),
        ...(await poolPermissions(call, cluster, await mapFew(specs, (spec) => catalogue.read(call, spec)), groups)),
      ]),
  };
}
