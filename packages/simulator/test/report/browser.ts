import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** The browser that `BELLOWS_CHROMIUM` names, or one on `PATH`. Without one it says so, or throws if `CI=true`. */
export function findChromium(env = process.env): string | undefined {
  const onPath = (env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const found = env.BELLOWS_CHROMIUM || onPath.find((file) => existsSync(file));
  if (found) return found;
  const message = "The report's tests need Chromium. Put it on PATH, or give its path in BELLOWS_CHROMIUM.";
  if (env.CI === "true") throw new Error(`${message} With CI=true, tests may not be skipped.`);
  process.stderr.write(`\n${"!".repeat(100)}\nTESTS SKIPPED. ${message}\n${"!".repeat(100)}\n`);
  return undefined;
}
