import { defineConfig } from "tsup";

export default defineConfig({
  format: "esm",
  target: "node20",
  clean: true,
  // `npm run typecheck` checks the types once, for all packages.
  dts: !process.env.BELLOWS_SKIP_TYPES && { compilerOptions: { noCheck: true } },
});
