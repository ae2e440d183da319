import { type CloudProvider, systemClock } from "@bellows/core";
import { clientsOf } from "./clients.ts";
import type { Account } from "./context.ts";
import { Lookups } from "./lookups.ts";
import { NoticeQueue } from "./notice-queue.ts";
import { type AwsProviderOptions, checkOptions } from "./options.ts";
import { autoScalingPermissions, lookupPermissions, queuePermissions } from "./permissions.ts";
import { fleetProvider } from "./pools/fleet.ts";
import { Prices } from "./prices.ts";
import { failingAs } from "./requests.ts";
import { InstanceTypes } from "./template/instance-types.ts";

/** Makes a provider for EC2 Auto Scaling groups and pools. It checks its options at once, and calls AWS only when used. */
export function awsProvider(options: AwsProviderOptions): Required<CloudProvider> {
  const selection = checkOptions(options);
  const { clients = {}, clock = systemClock, logger, prices = {}, launchInstances = true, cluster = "" } = options;
  const pools = structuredClone(options.pools ?? []);
  const shared = {
    clients: clientsOf(clients),
    prices: new Prices(prices, options.readPrices ?? pools.length > 0, clients.pricing),
    instanceTypes: new InstanceTypes(),
    clock,
    logger,
  };
  // Each listing paces the renewal of its own lookups.
  const account = (): Account => ({ ...shared, lookups: new Lookups(clock) });
  const [ofGroups, ofPools] = [account(), account()];
  const queue = options.interruptionQueue && new NoticeQueue(options.interruptionQueue, clients.sqs, clock);
  const fleet = fleetProvider(ofPools, cluster, pools);
  const hasGroups = selection.tagSets.length + selection.named.size > 0;
  let loaded: Promise<CloudProvider> | undefined;
  const autoScaling = () => {
    loaded ??= import("./auto-scaling.ts").then((module) =>
      module.autoScalingProvider(ofGroups, selection, launchInstances),
    );
    return loaded;
  };
  const isPool = (group: string) => pools.some(({ name }) => name === group);
  const ownerOf = async (group: string) => (!hasGroups || isPool(group) ? fleet : autoScaling());

  return {
    async listGroups(signal) {
      const providers = [...(hasGroups ? [await autoScaling()] : []), ...(pools.length > 0 ? [fleet] : [])];
      const groups = (await Promise.all(providers.map((provider) => provider.listGroups(signal)))).flat();
      if (queue) queue.annotate(groups);
      return groups;
    },
    async watchNotices(wake, signal) {
      if (queue) await failingAs("Reading the interruption queue", signal, () => queue.listen(wake, signal));
    },
    checkPermissions: async (groups, signal) => [
      ...(hasGroups ? autoScalingPermissions(groups.filter(({ name }) => !isPool(name))) : []),
      ...(pools.length > 0 ? await fleet.checkPermissions(groups, signal) : []),
      ...(queue ? queuePermissions() : []),
      ...lookupPermissions([
        [ofGroups.lookups, "iam-policy"],
        [ofPools.lookups, "iam-policy-pools"],
      ]),
    ],
    addNodes: async (order, signal) => (await ownerOf(order.group)).addNodes(order, signal),
    removeInstances: async (removal, signal) => (await ownerOf(removal.group)).removeInstances(removal, signal),
    cancelCapacity: async (cancellation, signal) =>
      (await ownerOf(cancellation.group)).cancelCapacity(cancellation, signal),
    release: async (signal) => (hasGroups && (await (await autoScaling()).release?.(signal))) || [],
  };
}
