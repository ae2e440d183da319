import { readdirSync, readFileSync } from "node:fs";
import { simulate } from "@bellows/simulator";
import { loadAll } from "js-yaml";
import { expect, test, vi } from "vitest";
import { transcript } from "./transcript.ts";

const FOLDER = new URL("../../../../examples/scenarios/", import.meta.url);
const SCENARIOS = readdirSync(FOLDER).flatMap((file) => /^(.*)\.yaml$/.exec(file)?.[1] ?? []);

// `simulate` does not hand out its autoscalers, so each is listened to as it is made.
const tap = vi.hoisted(() => ({ follow: undefined }));
vi.mock("@bellows/core", async (load) => {
  const core = await load();
  function createAutoscaler(config) {
    const autoscaler = core.createAutoscaler(config);
    tap.follow(autoscaler, config.clock);
    return autoscaler;
  }
  return { ...core, createAutoscaler };
});

test.each(SCENARIOS)("the plans and events of the scenario %s are as recorded", async (name) => {
  const { lines, follow } = transcript();
  tap.follow = follow;
  const text = readFileSync(new URL(`${name}.yaml`, FOLDER), "utf8");
  const { final, totals } = await simulate({ objects: loadAll(text) });
  const ending = [`end ${JSON.stringify(final)}`, `totals ${JSON.stringify(totals)}`, ""];
  await expect([...lines, ...ending].join("\n")).toMatchFileSnapshot(`files/scenario-${name}.txt`);
});
