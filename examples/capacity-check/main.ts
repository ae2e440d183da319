import { readFileSync } from "node:fs";
import { CORE_SCHEMA, loadAll } from "js-yaml";
import { checkCapacity, type Document } from "./check.ts";

/** The objects in a YAML or JSON file, with lists opened. */
const read = (path: string): Document[] =>
  loadAll(readFileSync(path, "utf8"), null, { filename: path, schema: CORE_SCHEMA }).flatMap(
    (value) => (value as { items?: Document[] } | null)?.items ?? (value as Document | null) ?? [],
  );

try {
  const [budget, release, ...cluster] = process.argv.slice(2);
  if (!budget || !(Number(budget) >= 0) || !release || cluster.length === 0) {
    throw new Error("Usage: main.ts DOLLARS_PER_HOUR RELEASE_FILE CLUSTER_FILE...");
  }
  const { orders, dollarsPerHour, problems } = checkCapacity(cluster.flatMap(read), read(release), Number(budget));
  console.log([...orders, `New nodes cost $${dollarsPerHour.toFixed(2)} an hour`].join("\n"));
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
