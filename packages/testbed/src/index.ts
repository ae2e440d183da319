/**
 * A real control plane for tests:
 *
 *     const programs = await findPrograms("kubernetes");
 *     describe.skipIf(!programs)("on a real cluster", () => {
 *       let plane;
 *       beforeAll(async () => { plane = await startControlPlane(programs); });
 *       afterAll(() => plane?.stop());
 *       it("runs pods", async () => {
 *         const kubelet = startKubelet(plane, cloud.machines);
 *         const proxy = await startProxy(plane); // proxy.kubeConfig, proxy.kubeconfigPath
 *         await plane.apply(deployment("web", { replicas: 3, cpu: "1" }));
 *         await waitFor("three pods", async () => (await runningPods(plane, "web")).length === 3);
 *         expect(await kubelet.lostPods()).toEqual([]);
 *       });
 *     });
 */
export type { Access } from "./control-plane/access.ts";
export { ApiError, idOf, type Manifest, type Stored } from "./control-plane/api.ts";
export { type ControlPlane, type ControlPlaneOptions, startControlPlane } from "./control-plane/control-plane.ts";
export {
  barePod,
  daemonSet,
  deployment,
  disruptionBudget,
  type Workload,
  zonalVolume,
} from "./control-plane/manifests.ts";
export { type Daemon, freePorts, startDaemon } from "./control-plane/processes.ts";
export { runningPods, waitFor } from "./control-plane/wait.ts";
export { type Kubelet, type KubeletOptions, startKubelet } from "./kubelet/kubelet.ts";
export { type Machine, machine } from "./kubelet/nodes.ts";
export { findPrograms, type ProgramSet, type Programs } from "./programs.ts";
export { type Fault, type FaultProxy, startProxy } from "./proxy/proxy.ts";
export type { Match, SeenRequest } from "./proxy/requests.ts";
