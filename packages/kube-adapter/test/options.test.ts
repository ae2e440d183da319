import { KubeConfig } from "@kubernetes/client-node";
import { expect, it } from "vitest";
import { followConfigMap, kubeCluster, runAsLeader } from "../src/index.ts";

const configFor = (server) => {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: "c", server }, { name: "u" });
  return config;
};
const config = configFor("https://127.0.0.1:1");
const signal = AbortSignal.abort();

it.each([
  [() => kubeCluster(config, { pagesize: 1 }), /pagesize: is not known.*pageSize/],
  [() => kubeCluster(config, { pageSize: 0 }), /pageSize: must be at least 1/],
  [() => kubeCluster(config, { namespace: "a/b" }), /namespace: expected a namespace's name/],
  [() => kubeCluster({}), /must be a KubeConfig/],
  [() => kubeCluster(new KubeConfig()), /no current cluster/],
  [() => kubeCluster(configFor("localhost")), /http\(s\) URL/],
  [() => runAsLeader(config, {}, async () => {}), /signal: is required/],
  [() => runAsLeader(config, { signal, renewDeadlineMs: 15_000 }, async () => {}), /renewDeadlineMs \(15000\) </],
  [() => followConfigMap(config, { signal, name: "a" }), /onChange: expected a function/],
])("refuses a bad option by name (%#)", async (call, message) => {
  await expect(async () => call()).rejects.toMatchObject({
    code: "invalid-option",
    message: expect.stringMatching(message),
  });
});
