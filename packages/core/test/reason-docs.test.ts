import { readFileSync } from "node:fs";
import { expect, it } from "vitest";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const distinct = (matches) => [...new Set([...matches].map(([, code]) => code))].sort();

it("the manual lists exactly the reason codes that there are", () => {
  const firstCells = read("../../../docs/reasons.md").match(/^\|[^|]*/gm);
  const codes = distinct(read("../src/api/reasons.ts").matchAll(/\| "([a-z-]+)"/g));
  expect(codes.length).toBeGreaterThan(60);
  expect(distinct(firstCells.join().matchAll(/`([a-z-]+)`/g))).toEqual(codes);
});
