import { seededRandom } from "@bellows/core/internal";
import { describe, expect, it, onTestFinished } from "vitest";
import {
  deployment,
  findPrograms,
  machine,
  runningPods,
  startControlPlane,
  startKubelet,
  waitFor,
} from "../../testbed/src/index.ts";
import { inDeletionOrder } from "../src/controllers/scale-in.ts";
import { times } from "./support.ts";

const programs = await findPrograms("kubernetes");
const COST = "controller.kubernetes.io/pod-deletion-cost";

describe.skipIf(!programs)("against the live ReplicaSet controller", () => {
  it("takes the pod that it takes, or one that only its age or uid sets apart", async () => {
    const plane = await startControlPlane(programs);
    onTestFinished(() => plane.stop());
    const machines = ["1", "2", "4", "6"].map((cpu, i) =>
      machine(`n${i}`, { allocatable: { cpu, memory: "16Gi", pods: "110" } }),
    );
    startKubelet(plane, () => machines);
    await plane.apply(deployment("web", { replicas: 15, cpu: "1" }));
    await waitFor("13 pods to run", async () => (await runningPods(plane, "web")).length === 13);
    const list = async () => (await plane.list("Pod")).filter(({ metadata }) => !metadata.deletionTimestamp);
    await waitFor("two more to wait", async () => (await list()).length === 15);
    const random = seededRandom(1);
    for (const { metadata } of await list()) {
      const cost = [undefined, undefined, undefined, "-100", "-99", "5"][Math.floor(6 * random())];
      if (cost) await plane.kubectl("annotate", "pod", metadata.name, `${COST}=${cost}`);
    }

    const [expected, taken] = [[], []];
    for (const replicas of times(13, (i) => 14 - i)) {
      const before = await list();
      const traitsOf = ({ metadata, spec }) =>
        spec.nodeName
          ? [metadata.annotations?.[COST], before.filter((other) => other.spec.nodeName === spec.nodeName).length]
          : [metadata.annotations?.[COST], "pending"];
      expected.push(traitsOf(inDeletionOrder(before, Date.now())[0]));
      await plane.kubectl("scale", "deployment/web", `--replicas=${replicas}`);
      const left = await waitFor("one to go", async () => {
        const pods = await list();
        return pods.length === replicas && new Set(pods.map(({ metadata }) => metadata.uid));
      });
      taken.push(traitsOf(before.find(({ metadata }) => !left.has(metadata.uid))));
    }
    expect(taken).toEqual(expected);
    expect(new Set(taken.map(String)).size).toBeGreaterThan(5);
  });
});
