import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { EC2Client } from "@aws-sdk/client-ec2";
import { EKSClient } from "@aws-sdk/client-eks";
import { BellowsError, type CloudProvider, systemClock } from "@bellows/core";
import { LRUCache } from "lru-cache";
import { addNodes, type SentOrders } from "./add-nodes.ts";
import { cancelCapacity } from "./cancel-capacity.ts";
import type { Call, Context } from "./context.ts";
import { readGroup, readGroups } from "./discovery.ts";
import { Failures } from "./failures.ts";
import { listGroups } from "./list-groups.ts";
import { Lookups } from "./lookups.ts";
import { NoticeQueue } from "./notice-queue.ts";
import { type AwsProviderOptions, checkOptions } from "./options.ts";
import { hasProtection, lift } from "./protection.ts";
import { RecentWrites } from "./recent-writes.ts";
import { removeInstances } from "./remove-instances.ts";
import { explain } from "./requests.ts";
import { InstanceTypes } from "./template/instance-types.ts";
import { Templates } from "./template/templates.ts";
import { ZonalLaunches } from "./zonal-launches.ts";

/** Makes a provider for EC2 Auto Scaling groups. It checks its options at once, and calls AWS only when used. */
export function awsProvider(options: AwsProviderOptions): Required<CloudProvider> {
  const selection = checkOptions(options);
  const { clients = {}, clock = systemClock, logger, prices = {}, launchInstances = true } = options;
  const context: Context = {
    clients: {
      autoScaling: clients.autoScaling ?? new AutoScalingClient({}),
      ec2: clients.ec2 ?? new EC2Client({}),
      eks: clients.eks ?? new EKSClient({}),
    },
    selection,
    prices: new Map(Object.entries(prices)),
    clock,
    logger,
    lookups: new Lookups(clock),
    instanceTypes: new InstanceTypes(),
    writes: new RecentWrites(clock),
    failures: new Failures(),
    zonal: new ZonalLaunches(clock, launchInstances),
  };
  const queue = options.interruptionQueue && new NoticeQueue(options.interruptionQueue, clients.sqs, clock);
  const templates = new Templates();
  const sent: SentOrders = new LRUCache({ max: 5000 });
  const turns = new Map<string, Promise<unknown>>();

  async function attempt<Result>(doing: string, signal: AbortSignal, work: (call: Call) => Promise<Result>) {
    try {
      signal.throwIfAborted();
      return await work({ ...context, signal });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof BellowsError) throw error;
      throw new BellowsError("provider-failed", `${doing}: ${explain(error)}`, { cause: error });
    }
  }

  /** Each write reads the group first, so those to one group take turns. */
  function write<Result>(doing: string, group: string, signal: AbortSignal, work: (call: Call) => Promise<Result>) {
    context.writes.acting = true;
    const result = (turns.get(group) ?? Promise.resolve()).then(() => attempt(`${doing} ${group}`, signal, work));
    const turn: Promise<unknown> = result.catch(() => {}).then(() => turns.get(group) === turn && turns.delete(group));
    turns.set(group, turn);
    return result;
  }

  const liftFrom = (name: string, signal: AbortSignal, when: "overdue" | "now") =>
    write("Lifting scale-in protection in", name, signal, async (call) => {
      const group = await readGroup(call, name);
      return group ? lift(call, group, when) : [];
    });

  return {
    async listGroups(signal) {
      const { groups, overdue } = await attempt("Listing Auto Scaling groups", signal, (call) =>
        listGroups(call, templates),
      );
      // A provider that has only ever listed, as in a dry run, must not write.
      for (const group of groups.filter(({ name }) => context.writes.acting && overdue.includes(name))) {
        await liftFrom(group.name, signal, "overdue").catch((error: Error) => {
          signal.throwIfAborted();
          group.warnings = [...(group.warnings ?? []), error.message];
        });
      }
      if (queue) queue.annotate(groups);
      return groups;
    },
    async watchNotices(wake, signal) {
      if (queue) await attempt("Reading the interruption queue", signal, () => queue.listen(wake, signal));
    },
    addNodes: (order, signal) => write("Adding nodes to", order.group, signal, (call) => addNodes(call, sent, order)),
    removeInstances: (removal, signal) =>
      write("Removing instances from", removal.group, signal, (call) => removeInstances(call, removal)),
    cancelCapacity: (cancellation, signal) =>
      write("Cancelling capacity in", cancellation.group, signal, (call) => cancelCapacity(call, cancellation)),
    async release(signal) {
      const done: string[] = [];
      for (const group of await attempt("Listing Auto Scaling groups", signal, readGroups)) {
        if (hasProtection(group)) done.push(...(await liftFrom(group.name, signal, "now")));
      }
      return done;
    },
  };
}
