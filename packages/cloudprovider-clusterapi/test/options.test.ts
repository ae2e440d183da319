import { expect, it } from "vitest";
import { clusterApiProvider } from "../src/index.ts";

const kubeConfig = { getCurrentCluster: () => ({ server: "https://127.0.0.1:1" }), async applyToHTTPSOptions() {} };

it.each([
  [{ discover: ["asg:tag=a"] }, "must begin with clusterapi:"],
  [{ discover: ["clusterapi:team"] }, 'has "team", which is not'],
  [{ discover: ["clusterapi:a=b=c"] }, 'has "a=b=c", which is not'],
  [{ discover: ["clusterapi:clusterName=$NAME"] }, "which is not"],
  [{ discover: ["clusterapi:clusterName="] }, "has an empty clusterName"],
  [{ discover: ["clusterapi:namespace=a,namespace=b"] }, "has namespace twice"],
  [{ discover: "clusterapi:" }, "discover"],
  [{ apiGroup: "cluster.x-k8s.io/v1beta1" }, "expected an API group"],
  [{ apiVersion: "v1alpha4" }, "apiVersion"],
  [{ settleMs: -1 }, "settleMs: must be at least 0"],
  [{ namespace: "a" }, "namespace: is not known"],
])("refuses %j", (options, words) => {
  const error = { code: "invalid-option", message: expect.stringContaining(words) };
  expect(() => clusterApiProvider(kubeConfig, options)).toThrow(expect.objectContaining(error));
});
