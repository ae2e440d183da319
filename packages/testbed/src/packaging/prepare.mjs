// npm runs only `prepare` on a package from git, and runs it twice. pnpm runs `prepack` there, but `prepare` on every
// install in a checkout too, where the facade is not needed.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename } from "node:path";

const underPnpm = basename(process.env.npm_execpath ?? "").startsWith("pnpm");
if (!underPnpm && !existsSync("dist/core.d.ts")) {
  process.exitCode = spawnSync("npm run prepack", { shell: true, stdio: "inherit" }).status ?? 1;
}
