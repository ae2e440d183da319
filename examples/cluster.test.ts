import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

it("the README's snapshot gives the plan that its comments promise", () => {
  const args = [here("../packages/cli/dist/bin.js"), "plan", "-f", here("cluster.yaml"), "-o", "json"];
  expect(JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }))).toMatchObject({
    scaleUp: [{ group: "gpu", count: 1 }],
    pending: [
      { pod: "default/cache", outcome: "unhelpable" },
      { pod: "default/training", outcome: "scale-up" },
    ],
    kept: [{ node: "general-1", reason: { code: "no-controller" } }],
  });
});
