import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const paths: Record<string, [string]> = JSON.parse(readFileSync(here("tsconfig.json"), "utf8")).compilerOptions.paths;

const named = (name: string) => [`packages/*/test/**/${name}.test.ts`, `examples/**/${name}.test.ts`];

export default defineConfig({
  // Tests import siblings from source, as the type checker does.
  resolve: {
    alias: Object.entries(paths).map(([name, [path]]) => ({ find: new RegExp(`^${name}$`), replacement: here(path) })),
  },
  test: {
    testTimeout: 120_000,
    hookTimeout: 300_000,
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: "long", include: named("*.{e2e,slow}") } },
      // These share their workers, so that the code is loaded and compiled once.
      {
        extends: true,
        test: {
          name: "quick",
          include: named("*"),
          exclude: [...defaultExclude, ...named("*.{e2e,slow}")],
          isolate: false,
        },
      },
    ],
  },
});
