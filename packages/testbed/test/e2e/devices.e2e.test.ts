import { describe, expect, it } from "vitest";
import { claimTemplate, FROM_TEMPLATE, gpuClass, gpus } from "../../../core/test/devices/support.ts";
import { deployment, findPrograms, waitFor } from "../../src/index.ts";
import { group, quick, sharedCluster } from "./support.ts";

const programs = await findPrograms("kubernetes");

describe.skipIf(!programs)("resource claims on a real control plane", () => {
  const bed = sharedCluster(programs);

  it("grows a group from zero for pods with claim templates, moves them, and shrinks it", async () => {
    const gpu = group("gpu", { template: { devices: gpus(4) }, machine: { startupMs: 1500 } });
    await bed.openCloud([group("plain"), gpu]);
    const infer = deployment("infer", { replicas: 6 });
    Object.assign(infer.spec.template.spec, FROM_TEMPLATE);
    await bed.plane.apply(gpuClass, claimTemplate(), infer);

    // Unless devices are watched, such pods are left alone.
    const options = { scaleDown: { gpuUtilizationThreshold: 0.6 } };
    const { autoscaler } = bed.start(quick(options));
    await waitFor("the pods to be seen", () => bed.lastPlan()?.pending.length === 6);
    expect(new Set(bed.lastPlan().pending.map(({ reason }) => reason.code))).toEqual(new Set(["resource-claims"]));

    autoscaler.setOptions(quick({ ...options, devices: { enabled: true } }));
    await bed.running("infer", 6);
    expect(bed.sizes()).toEqual({ plain: 0, gpu: 2 });
    expect(bed.cloud.history().launched).toBe(2);

    await bed.plane.patch("Deployment", "infer", { spec: { replicas: 3 } });
    await waitFor("one node", () => bed.sizes().gpu === 1);
    await bed.running("infer", 3);
    await bed.plane.patch("Deployment", "infer", { spec: { replicas: 0 } });
    await waitFor("no node", () => bed.sizes().gpu === 0);
    expect(bed.cloud.history().launched).toBe(2);
  });
});
