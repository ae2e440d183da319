import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const paths: Record<string, [string]> = JSON.parse(readFileSync(here("tsconfig.json"), "utf8")).compilerOptions.paths;

export default defineConfig({
  // Tests import siblings from source, as the type checker does.
  resolve: {
    alias: Object.entries(paths).map(([name, [path]]) => ({ find: new RegExp(`^${name}$`), replacement: here(path) })),
  },
  test: {
    include: ["packages/*/test/**/*.test.ts", "examples/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    maxWorkers: 3,
  },
});
