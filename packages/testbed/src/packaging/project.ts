import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "./shell.ts";
import { entryPoints, manifestIn, ROOT } from "./workspace.ts";

/** One way to install Bellows. */
export interface Route {
  manager: "npm" | "pnpm";
  /** Tarballs, or one git URL. */
  sources: string[];
}

const COMPILER_OPTIONS = { strict: true, target: "ES2023", lib: ["ES2023"], module: "NodeNext", types: ["node"] };

/** Installs Bellows into an empty folder, and uses it there as a library and as a command. */
export async function tryInProject(folder: string, { manager, sources }: Route): Promise<void> {
  const url = sources.find((source) => source.startsWith("git+"));
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  const { version, devDependencies = {} } = manifestIn(ROOT);
  mkdirSync(folder);
  write("package.json", JSON.stringify({ private: true, type: "module" }));
  if (url && manager === "pnpm") write("pnpm-workspace.yaml", `onlyBuiltDependencies:\n  - bellows@${url}\n`);
  const tools = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
  const add = manager === "npm" ? ["install", "--no-audit", "--no-fund"] : ["add"];
  await run(folder, manager, ...add, ...sources, ...tools);
  const bin = (name: string, ...args: string[]) => run(folder, join(folder, "node_modules/.bin", name), ...args);

  // Without `skipLibCheck`, so that a type that the declarations cannot find is an error rather than `any`.
  write("tsconfig.json", JSON.stringify({ compilerOptions: COMPILER_OPTIONS, files: ["main.ts"] }));
  const imports = entryPoints().map(({ specifier }) => `import "${specifier}";\n`);
  const program = imports.join("") + readFileSync(new URL("consumer/scale-up.ts", import.meta.url), "utf8");
  write("main.ts", url ? program.replaceAll('"@bellows/', '"bellows/') : program);
  await bin("tsc");
  assert.equal(await run(folder, "node", "main.js"), "ordered 3, running 3\n");

  assert.equal(await bin("bellows", "--version"), `${version}\n`);
  const scenario = join(ROOT, "examples/scenarios/from-zero.yaml");
  const result = JSON.parse(await bin("bellows", "simulate", "-f", scenario, "--report", "report.html", "-o", "json"));
  assert(result.totals.nodesAdded > 0, "bellows simulate added no node");
  assert(readFileSync(join(folder, "report.html"), "utf8").includes("var uPlot="), "the report has no chart library");

  // The command loads its parts on demand, and each must find its dependencies.
  const dist = realpathSync(join(folder, "node_modules", url ? "bellows" : "@bellows/cli", "dist"));
  const parts = readdirSync(dist).filter((name) => name.endsWith(".js") && name !== "bin.js");
  write("parts.js", parts.map((name) => `import "${pathToFileURL(join(dist, name))}";\n`).join(""));
  await run(folder, "node", "parts.js");
}
