import type { ClusterApiProviderOptions } from "@bellows/cloudprovider-clusterapi";
import type { CloudProvider } from "@bellows/core";
import { at, badFlag } from "../errors.ts";
import { Flags } from "../flags/parse.ts";
import type { Terminal } from "../terminal.ts";
import { loadKubeConfig } from "./kubeconfig.ts";

const PACKAGE = "@bellows/cloudprovider-clusterapi";

/** `--context`, `--kubernetes` and `KUBECONFIG` choose the workload cluster, so they count only if it manages itself. */
function managementCluster(flags: Flags, terminal: Terminal) {
  const path = flags.text("cloud-config");
  if (!path && !flags.bool("clusterapi-cloud-config-authoritative")) return loadKubeConfig(flags, terminal);
  const env: Terminal["env"] = { ...terminal.env, KUBECONFIG: undefined };
  if (!path && !(env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT))
    throw badFlag("--clusterapi-cloud-config-authoritative needs --cloud-config=FILE, or to run in a pod");
  const own = new Flags(flags.command, new Map([["kubeconfig", [path]]]));
  return at("--cloud-config", () => loadKubeConfig(own, { ...terminal, env }, "Set its current-context to one of"));
}

export async function connectClusterApi(flags: Flags, terminal: Terminal): Promise<CloudProvider> {
  const { clusterApiProvider } = await import("@bellows/cloudprovider-clusterapi").catch((error) => {
    if (error?.code !== "ERR_MODULE_NOT_FOUND" || !String(error.message).includes(`'${PACKAGE}'`)) throw error;
    throw badFlag(`--cloud-provider=clusterapi needs the package ${PACKAGE}; install it beside @bellows/cli`, error);
  });
  const kubeConfig = managementCluster(flags, terminal);
  const read = (name: string) => terminal.env[name]?.trim() || undefined;
  const settings = {
    "--node-group-auto-discovery": { discover: flags.list("node-group-auto-discovery") },
    CAPI_GROUP: { apiGroup: read("CAPI_GROUP") },
    CAPI_VERSION: { apiVersion: read("CAPI_VERSION") as ClusterApiProviderOptions["apiVersion"] },
    CAPI_SCALE_ZERO_DEFAULT_ARCH: { defaultArchitecture: read("CAPI_SCALE_ZERO_DEFAULT_ARCH") },
  };
  // Each is tried alone first, so that a mistake is named as it was typed.
  for (const [place, option] of Object.entries(settings)) at(place, () => clusterApiProvider(kubeConfig, option));
  return clusterApiProvider(kubeConfig, Object.assign({}, ...Object.values(settings)));
}
