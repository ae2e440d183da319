import { defineConfig } from "tsup";

export default defineConfig({ format: "esm", target: "node20", dts: !process.env.BELLOWS_SKIP_TYPES, clean: true });
