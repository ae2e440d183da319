import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { load, loadAll } from "js-yaml";
import { expect, it } from "vitest";
import { checkCapacity } from "./check.ts";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

function main(...args) {
  const options = { cwd: here("../.."), encoding: "utf8" } as const;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ["--import", "tsx", here("main.ts"), ...args],
    options,
  );
  return { status, stdout, stderr };
}

// Two replicas fit the node that exists, and each new node takes two more.
it("passes a release within its budget", () => {
  expect(main("0.5", here("release.yaml"), here("cluster.yaml"))).toEqual({
    status: 0,
    stdout: "+2 general us-east-1a\nNew nodes cost $0.40 an hour\n",
    stderr: "",
  });
});

it("fails one over its budget", () => {
  expect(main("0.3", here("release.yaml"), here("cluster.yaml"))).toMatchObject({
    status: 1,
    stderr: "that is over the budget of $0.3 an hour\n",
  });
});

it("tells a file that it cannot read from a release that does not fit", () => {
  expect(main("1", "missing.yaml", here("cluster.yaml"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("missing.yaml"),
  });
});

it("names the pod that the group has no room for", () => {
  const cluster = loadAll(readFileSync(here("cluster.yaml"), "utf8"));
  const release = load(readFileSync(here("release.yaml"), "utf8"));
  release.spec.replicas = 9;
  expect(checkCapacity(cluster, [release], 10)).toMatchObject({
    orders: ["+3 general us-east-1a"],
    problems: [expect.stringMatching(/^shop\/web-new-\d would not run: general: .*maximum/)],
  });
});
