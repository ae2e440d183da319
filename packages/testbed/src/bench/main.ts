// Times the built `bellows plan` on generated workloads, or on snapshot files, each run in a process of its own.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type { Plan } from "@bellows/core";
import { workloads } from "./workloads.ts";

const USAGE = `npm run bench -- [--seed N] [--runs N] [--unlike] [WORKLOAD | FILE]...
Workloads: ${Object.keys(workloads).join(", ")}. Default: all, each at its usual size and at a tenth.`;

const PROGRAM = fileURLToPath(new URL("../../../cli/dist/bin.js", import.meta.url));
const REPORT_MEMORY =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

function planOnce(file: string) {
  const started = performance.now();
  const args = ["--import", REPORT_MEMORY, PROGRAM, "plan", "-f", file, "-o", "json"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", maxBuffer: 2 ** 29 });
  const processMs = performance.now() - started;
  if (status !== 0) throw new Error(`bellows plan failed on ${file}: ${stderr}`);
  const plan: Plan & { timings: { planMs: number } } = JSON.parse(stdout);
  return { plan, planMs: plan.timings.planMs, processMs, peakMiB: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024 };
}

function measure(file: string, runs: number) {
  const all = Array.from({ length: runs }, () => planOnce(file));
  const median = (key: "planMs" | "processMs" | "peakMiB") =>
    Math.round(all.map((run) => run[key]).sort((a, b) => a - b)[Math.floor(runs / 2)] ?? Number.NaN);
  const { scaleUp = [], unneeded = [], pending = [] } = all[0]?.plan ?? {};
  return {
    planMs: median("planMs"),
    processMs: median("processMs"),
    peakMiB: median("peakMiB"),
    nodes: scaleUp.reduce((total, { count }) => total + count, 0),
    "$/h": Number(scaleUp.reduce((total, { dollarsPerHour }) => total + dollarsPerHour, 0).toFixed(2)),
    unneeded: unneeded.length,
    unserved: pending.filter(({ outcome }) => outcome === "unhelpable" || outcome === "waiting").length,
  };
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "1" },
    runs: { type: "string", default: "3" },
    unlike: { type: "boolean" },
  },
});
const [seed, runs] = [Number(values.seed), Number(values.runs)];
const pathOf = (name: string) => resolve(process.env.INIT_CWD ?? ".", name);
const unknown = positionals.find((name) => !Object.hasOwn(workloads, name) && !existsSync(pathOf(name)));
if (unknown !== undefined || !Number.isInteger(seed) || !Number.isInteger(runs) || runs < 1) {
  console.error(
    `${unknown === undefined ? "--seed and --runs take whole numbers" : `${unknown} is no workload or file`}\n${USAGE}`,
  );
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "bellows-bench-"));
const rows: Record<string, object> = {};
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(workloads)) {
    console.error(`measuring ${name}`);
    const generate = Object.hasOwn(workloads, name) ? workloads[name] : undefined;
    if (!generate) {
      rows[basename(name)] = measure(pathOf(name), runs);
      continue;
    }
    const [full, tenth] = [1, 0.1].map((scale) => {
      const file = join(folder, "snapshot.json");
      writeFileSync(
        file,
        JSON.stringify({ apiVersion: "v1", kind: "List", items: generate(seed, scale, values.unlike) }),
      );
      return measure(file, runs);
    });
    if (!full || !tenth) continue;
    const growth = (key: "planMs" | "peakMiB") => Number((full[key] / tenth[key]).toFixed(1));
    rows[name] = { ...full, "time ×": growth("planMs"), "memory ×": growth("peakMiB") };
    rows[`${name} ÷ 10`] = tenth;
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.table(rows);
console.log(`Median of ${runs}, seed ${seed}; Node ${process.version} on ${cpus().length} × ${cpus()[0]?.model}`);
