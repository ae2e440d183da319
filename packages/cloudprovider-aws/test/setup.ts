import { manualClock } from "@bellows/core/testing";
import { onTestFinished } from "vitest";
import { DISCOVER, startAws } from "../../testbed/src/aws/index.ts";
import { awsProvider } from "../src/index.ts";

export const signal = new AbortController().signal;
export const TAG = "k8s.io/cluster-autoscaler/node-template/";
export const BOOTSTRAP = "#!/bin/bash\n/etc/eks/bootstrap.sh test";

/** A stand-in on a manual clock, and a provider whose methods are bound to the group `g`. */
export async function setUp(behaviour = {}, options = {}) {
  const clock = manualClock();
  const aws = await startAws({ clock, ...behaviour });
  onTestFinished(() => aws.stop());
  let orders = 0;
  const connect = (more = {}) => {
    const provider = awsProvider({ discover: DISCOVER, clients: aws.clients(), clock, ...options, ...more });
    const list = () => provider.listGroups(signal);
    return {
      provider,
      list,
      read: async (name = "g") => (await list()).find((group) => group.name === name),
      add: (expectedSize, count, fields = {}) =>
        provider.addNodes({ key: `order-${++orders}`, group: "g", count, expectedSize, ...fields }, signal),
      remove: (instances, mode = "shrink") =>
        provider.removeInstances({ group: "g", mode, instances: instances.map(({ id }) => ({ id })) }, signal),
      cancel: (expectedSize, count) => provider.cancelCapacity({ group: "g", count, expectedSize }, signal),
      release: () => provider.release(signal),
    };
  };
  return { aws, clock, connect, ...connect() };
}

/** The listing of one group that was made from `spec`. */
export async function listed(spec, options = {}) {
  const { aws, read } = await setUp({}, options);
  aws.addGroup("g", spec);
  return read();
}
