import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { entryPoints, ROOT } from "../../src/packaging/workspace.ts";
import { programOf } from "./program.ts";
import { surfaceOf } from "./surface.ts";

const entries = entryPoints();
const sources = entries.map(({ source }) => source);
const SAMPLE = join(ROOT, "packages/core/src/sample.ts");
const program = programOf(
  [...sources, SAMPLE],
  new Map([
    [
      SAMPLE,
      `interface Hidden {}
       /** Said. */
       export interface Shown {
         /** Said. */
         said: 1;
         unsaid?: Hidden;
       }
       export const twice = ({ said }: Shown, times = 2): number => said * times;`,
    ],
  ]),
);

describe.each(entries)("$specifier", ({ slug, source }) => {
  const { report, undocumented } = surfaceOf(program, source, sources);
  it("matches its report, which `npm run update:reports` rewrites", () =>
    expect(report).toMatchFileSnapshot(`reports/${slug}.txt`));
  it("has a doc comment on every export and field", () => expect(undocumented).toEqual([]));
});

it("reports a sample module, and what it leaves undocumented", () => {
  expect(surfaceOf(program, SAMPLE, [SAMPLE])).toEqual({
    report:
      "interface Shown {\n    said: 1;\n    unsaid?: Hidden;\n}\n\nfunction twice(input: Shown, times?: number): number;\n\n// Not exported\ninterface Hidden {\n}\n",
    undocumented: ["Shown.unsaid", "twice"],
  });
});
