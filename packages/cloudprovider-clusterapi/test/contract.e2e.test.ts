import { providerContract } from "@bellows/core/testing";
import { describe, test } from "vitest";
import { managementCluster, programs } from "./support.ts";

const DOES_NOT_APPLY = [
  "the group is no pool",
  "the harness has no pageSize",
  "the harness has no giveNotice",
  "the harness has no addParkedInstance",
];

describe.skipIf(!programs)("the provider contract", () => {
  const bed = managementCluster();

  async function harness({ kind, version }, check) {
    const site = await bed.open({ kind, version, replicas: 1, machineSpec: { failureDomain: "a" } });
    if (check.includes("that group alone")) await site.addGroup({ name: "others", kind: "MachineSet" });
    const plural = `${kind.toLowerCase()}s`;
    // It doubles the cost of each request. A check that needs it and is not named here fails.
    const proxy = /is lost|rejects/.test(check) ? bed.proxy : undefined;
    const canCancel = kind !== "MachinePool";
    return {
      group: site.group,
      connect: () => site.connect({}, proxy ?? bed.plane).provider,
      settle: site.settle,
      close: site.stop,
      ...(canCancel && {
        withholdCapacity: (withheld) => Object.assign(site.behavior, { creationError: withheld && "denied" }),
      }),
      limitCapacity: (capacity) => Object.assign(site.behavior, { capacity }),
      loseNextReply: (write) =>
        proxy.loseAnswer(write === "addNodes" ? site.requests("patch", plural) : site.requests("delete", "machines"), {
          times: 1,
        }),
      breakListing: () => proxy.refuse(site.requests("list", "machines"), { status: 500 }),
      setMinSize: (size) =>
        site.edit({
          metadata: { annotations: { [`${site.apiGroup}/cluster-api-autoscaler-node-group-min-size`]: `${size}` } },
        }),
      changeTemplate: () => site.edit({ spec: { template: { spec: { version: "v1.35.0" } } } }),
    };
  }

  describe.concurrent.each([
    { kind: "MachineDeployment", version: "v1beta2", lacks: [] },
    { kind: "MachineSet", version: "v1beta1", lacks: [] },
    {
      kind: "MachinePool",
      version: "v1beta2",
      lacks: ["the harness has no withholdCapacity", "the group takes no zone"],
    },
  ])("$kind in $version", ({ lacks, ...variant }) => {
    test.for(providerContract(harness).map(({ name }, at) => [name, at]))("%s", async ([name, at], { expect }) => {
      const { run } = providerContract(() => harness(variant, name))[at];
      const { reason = "passed" } = await run();
      expect(["passed", ...DOES_NOT_APPLY, ...lacks]).toContain(reason);
    });
  });
});
