// Runs the storm once for each planted fault, and fails unless the storm does. The source files are not touched.
// An argument picks the faults whose names contain it.
import { startVitest } from "vitest/node";
import config from "../../../../vitest.config.ts";
import { MUTATIONS } from "./mutations.ts";

let missed = 0;
for (const [name, { storm, file, from, to }] of Object.entries(MUTATIONS)) {
  if (!name.includes(process.argv[2] ?? "")) continue;
  const plant = {
    name: "plant",
    enforce: "pre",
    transform: (code, id) => (id.endsWith(`core/src/${file}`) ? code.replace(from, () => to) : undefined),
  };
  // The projects would not get the plugin.
  const options = {
    ...config.test,
    projects: undefined,
    config: false,
    run: true,
    testNamePattern: storm,
    reporters: [{}],
  };
  const vitest = await startVitest("test", ["packages/core/test/storm/storm.slow.test.ts"], options, {
    resolve: config.resolve,
    plugins: [plant],
  });
  const [failed] = vitest.state.getTestModules().flatMap((module) => [...module.children.allTests("failed")]);
  if (!failed) missed++;
  console.log(failed ? `caught: ${name} (${failed.result().errors[0].message.split(":")[0]})` : `MISSED: ${name}`);
}
process.exit(missed > 0 ? 1 : 0);
