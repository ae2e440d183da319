import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished, vi } from "vitest";
import { proxyFor } from "../src/connect/proxy.ts";
import { main } from "../src/main.ts";
import { fakeTerminal, fileWith } from "./support.ts";

it.each([
  ["https://eks.example.com", "", true],
  ["https://eks.example.com", "example.com", false],
  ["https://eks.example.com", "other, .EXAMPLE.com", false],
  ["https://example.com", ".example.com", true],
  ["https://notexample.com", "example.com", true],
  ["https://example.com", "example.com:443", false],
  ["https://example.com", "example.com:8443", true],
  ["https://172.20.0.1", "10.0.0.0/8,172.20.0.0/16", false],
  ["https://172.21.0.1", "172.20.0.0/16,172.21.0.0/99", true],
  ["https://[fd00::1]:6443", "fd00::/8", false],
  ["https://example.com", "*", false],
  ["https://127.0.0.1:6443", "", false],
  ["http://example.com", "", false],
])("%s with NO_PROXY=%s is proxied: %s", (url, no_proxy, proxied) => {
  expect(proxyFor(url, { HTTPS_PROXY: "proxy:3128", no_proxy })).toBe(proxied ? "http://proxy:3128" : "");
});

/** Runs a command behind a proxy that refuses all, and gives the hosts that it was asked for. */
async function askedOfProxy(args, awsEnv = {}) {
  const hosts = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    hosts.add(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  for (const [name, value] of Object.entries(awsEnv)) vi.stubEnv(name, value);
  onTestFinished(() => proxy.close() && vi.unstubAllEnvs());
  const { terminal } = fakeTerminal("", { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` });
  await main(args, terminal);
  return [...hosts];
}

// Names under .invalid resolve nowhere.
const AWS = {
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "https://aws.invalid",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_MAX_ATTEMPTS: "1",
};
const GROUPS = ["groups", "--cloud-provider=aws", "--nodes=0:1:g"];

it("reaches Kubernetes through the proxy", async () => {
  expect(await askedOfProxy(["plan", "--live", "--kubernetes=https://kube.invalid"])).toEqual(["kube.invalid:443"]);
});

it("reaches AWS through the proxy", async () => {
  const keys = { AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy" };
  expect(await askedOfProxy(GROUPS, { ...AWS, ...keys })).toEqual(["aws.invalid:443"]);
});

it("gets a service account's AWS credentials through the proxy", async () => {
  const role = {
    AWS_ACCESS_KEY_ID: undefined,
    AWS_ROLE_ARN: "arn:aws:iam::000000000000:role/dummy",
    AWS_WEB_IDENTITY_TOKEN_FILE: fileWith("dummy"),
    AWS_ENDPOINT_URL_STS: "https://sts.invalid",
  };
  expect(await askedOfProxy(GROUPS, { ...AWS, ...role })).toEqual(["sts.invalid:443"]);
});
