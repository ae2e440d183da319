// Builds every package into the root's dist, since a git URL can install only the package at a repository's root.
// Shared chunks keep one copy of each class.
import { defineConfig } from "tsup";
import { entryPoints } from "./workspace.ts";

const libraries = Object.fromEntries(entryPoints().map(({ slug, source }) => [slug, source.replaceAll("\\", "/")]));

export default defineConfig({
  entry: { ...libraries, bin: "packages/cli/src/bin.ts" },
  // npm ignores the lockfile, and a type that moved in some newer dependency must not fail a user's install.
  dts: { entry: libraries, compilerOptions: { noCheck: true } },
  format: "esm",
  target: "node20",
  splitting: true,
  clean: true,
  silent: true,
});
