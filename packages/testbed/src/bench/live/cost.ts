// What `cost-services` costs once the real scheduler has placed every pod, beside the first plan.
import { serveCloud } from "../../grpc/server.ts";
import { deployment, startKubelet, waitFor } from "../../index.ts";
import { startBellows } from "../../program/bellows.ts";
import { finish, loadWorkload, onControlPlane } from "./support.ts";

const BOOT_MS = 3000;
const POLLING = { timeoutMs: 90_000, everyMs: 500 };
const { title, objects, cloud } = loadWorkload("cost-services", 0.1, BOOT_MS);
const pods = objects.filter(({ kind }) => kind === "Pod");
const services = [...new Set(pods.map(({ metadata }) => metadata.labels?.app ?? ""))].map((app) => {
  const replicas = pods.filter(({ metadata }) => metadata.labels?.app === app);
  return deployment(app, { replicas: replicas.length, spec: replicas[0]?.spec });
});

function describe(orders: { group: unknown; count: unknown }[]) {
  const prices = new Map<unknown, number | undefined>(cloud.groups().map((it) => [it.name, it.pricePerHour]));
  const dollars = orders.reduce((sum, { group, count }) => sum + Number(count) * Number(prices.get(group)), 0);
  const nodes = orders.reduce((sum, { count }) => sum + Number(count), 0);
  return { dollars, text: `$${dollars.toFixed(2)} an hour, ${nodes} nodes` };
}

await onControlPlane(async (plane) => {
  const grpc = await serveCloud(cloud, plane.folder);
  plane.onStop(grpc.stop);
  startKubelet(plane, cloud.machines);
  await plane.apply(
    objects.filter(({ kind }) => kind !== "Pod"),
    services,
  );
  const allShow = async (text: string) =>
    (await plane.list("Pod", { namespace: "default" })).filter(({ status }) => JSON.stringify(status).includes(text))
      .length === pods.length;
  await waitFor("every pod to be unschedulable", () => allShow('"Unschedulable"'), POLLING);

  const args = ["run", ...grpc.flags, "--address=127.0.0.1:0", "--v=5"];
  const bellows = startBellows(args, { KUBECONFIG: plane.kubeconfigPath });
  plane.onStop(bellows.stop);
  await waitFor("every pod to run", () => allShow('"Running"'), POLLING);
  await finish(bellows);

  const ordersByPass: { group: unknown; count: unknown }[][] = [[]];
  for (const { msg, group, count } of bellows.log) {
    if (msg === "nodes ordered") ordersByPass.at(-1)?.push({ group, count });
    if (msg === "pass finished") ordersByPass.push([]);
  }
  const rounds = ordersByPass.filter((orders) => orders.length > 0);
  const planned = describe(rounds[0] ?? []);
  const bought = describe(cloud.groups().map(({ name, targetSize }) => ({ group: name, count: targetSize })));
  console.log(`${title}: ${pods.length} pods of ${services.length} services, on the real control plane`);
  console.log(`  first plan: ${planned.text}`);
  console.log(`  once every pod runs: ${bought.text}, ordered in ${rounds.length} passes`);
  console.log(`  ratio: ${(bought.dollars / planned.dollars).toFixed(3)}`);
});
