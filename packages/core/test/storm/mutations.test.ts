import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MODES } from "./modes.ts";
import { MUTATIONS } from "./mutations.ts";

test.each(Object.entries(MUTATIONS))("the fault that %s has one place in the source", (_, { file, from }) => {
  expect(readFileSync(new URL(`../../src/${file}`, import.meta.url), "utf8").split(from)).toHaveLength(2);
});

test("every mode of the storm has a fault to catch", () => {
  const storms = Object.values(MUTATIONS).map(({ storm }) => storm);
  expect(storms).toEqual(expect.arrayContaining(Object.keys(MODES).map((mode) => `storm of ${mode}`)));
});
