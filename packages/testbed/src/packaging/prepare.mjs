// npm runs only `prepare` on a package from git, and runs it twice. pnpm runs `prepack` there, but `prepare` on every
// install in a checkout too, where the facade is not needed.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename } from "node:path";

const underPnpm = basename(process.env.npm_execpath ?? "").startsWith("pnpm");
if (!underPnpm && !existsSync("dist/core.d.ts")) execSync("npm run prepack", { stdio: "inherit" });
