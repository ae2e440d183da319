import { readKubeletConfig, readKubeletFlags } from "./kubelet.ts";
import { type KubeletSettings, listOf, recordOf } from "./settings.ts";

export const isNodeConfig = (document: unknown) => recordOf(document).kind === "NodeConfig";

/** Reads Amazon Linux 2023's NodeConfig documents. Later ones win, and their flags add up. */
export function readNodeConfigs(documents: unknown[], settings: KubeletSettings) {
  if (documents.length === 0) return;
  settings.found("nodeadm", "al2023");
  const specs = documents.map((document) => recordOf(recordOf(document).spec));
  const kubelets = specs.map((spec) => recordOf(spec.kubelet));
  for (const { config, maxPodsExpression } of kubelets) {
    readKubeletConfig(config, settings);
    if (typeof maxPodsExpression === "string") settings.maxPodsExpression = maxPodsExpression;
  }
  readKubeletFlags(kubelets.flatMap(({ flags }) => listOf(flags)).join(" "), settings);
  const strategy = specs.map((spec) => recordOf(recordOf(spec.instance).localStorage).strategy).findLast(Boolean);
  settings.instanceStore ||= strategy === "RAID0";
}
