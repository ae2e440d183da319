import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";

/** One identity's way to the API server, for code in this process and for child processes. */
export interface Access {
  server: string;
  token: string;
  kubeConfig: KubeConfig;
  kubeconfigPath: string;
}

export function writeAccess(folder: string, server: string, ca: string, token: string): Access {
  const config = JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "testbed",
    clusters: [
      { name: "testbed", cluster: { server, "certificate-authority-data": Buffer.from(ca).toString("base64") } },
    ],
    users: [{ name: "testbed", user: { token } }],
    contexts: [{ name: "testbed", context: { cluster: "testbed", user: "testbed" } }],
  });
  const kubeconfigPath = join(folder, `kubeconfig-${randomUUID()}`);
  writeFileSync(kubeconfigPath, config, { mode: 0o600 });
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromString(config);
  return { server, token, kubeConfig, kubeconfigPath };
}
