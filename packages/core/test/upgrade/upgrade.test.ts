// The fixtures hold what the first release stored, and how it went on from there. Never change them.
import { readFileSync } from "node:fs";
import { createSimulation } from "@bellows/simulator";
import { expect, test } from "vitest";
import { intercept } from "../loop/support.ts";
import { GPU, planOf, sized } from "../support.ts";
import { releasedSchema } from "./released-schema.ts";
import { resume } from "./resume.ts";
import { SHAPES } from "./shape-ids.ts";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const IN_FLIGHT = fixture("in-flight-v1.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(IN_FLIGHT)("$name: is carried on to the same end, in state that a rollback can open", async (moment) => {
  const refusals = [];
  function watched(config) {
    const sim = createSimulation(config);
    intercept(sim, (name, [text], proceed) => {
      if (name === "save") refusals.push(...(releasedSchema.safeParse(JSON.parse(text)).error?.issues ?? []));
      return proceed();
    });
    return sim;
  }
  expect(await resume(watched, moment)).toEqual(moment.end);
  expect(refusals).toEqual([]);
});

test("stored orders still name the same shapes", () => {
  const group = sized("main", 4, { zones: ["zone-a"], template: { allocatable: { [GPU]: 1 } } });
  const idOf = (objects) => planOf([group, objects]).memory.orders[0].nodes[0].shapes[0][0];
  const ids = Object.entries(SHAPES).map(([name, objects]) => [name, idOf(objects)]);
  expect(Object.fromEntries(ids)).toEqual(JSON.parse(fixture("shape-ids-v1.json")));
});
