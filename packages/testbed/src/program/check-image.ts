// Carries out the Dockerfile's steps in a folder, without a Docker engine, and starts the program that they produce.
// The base image is not tried: this machine's Node stands in for it. `--keep` leaves the folder, for BELLOWS_BIN.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startAws } from "../aws/index.ts";
import { run, step } from "../packaging/shell.ts";
import { ROOT } from "../packaging/workspace.ts";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "bellows-image-")));

/** One `FROM` and what follows it. Its file system is a folder. */
interface Stage {
  root: string;
  workdir: string;
}

const rooted = ({ root }: Stage, text: string) => text.replace(/(^|\s)\//g, `$1${root}/`);

async function copyContext(target: string): Promise<void> {
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0").filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(target, file));
}

/** Gives the image's entry point. */
async function build(dockerfile: string): Promise<string[]> {
  const stages = new Map<string, Stage>();
  let stage: Stage = { root: scratch, workdir: scratch };
  let entryPoint: string[] = [];
  for (const [, instruction, text = ""] of dockerfile.replaceAll("\\\n", "").matchAll(/^([A-Z]+) (.*)$/gm)) {
    if (instruction === "FROM") {
      const root = join(scratch, `stage-${stages.size}`);
      stage = { root, workdir: root };
      stages.set(/ AS (\w+)$/.exec(text)?.[1] ?? "", stage);
      mkdirSync(root);
    } else if (instruction === "WORKDIR") {
      stage.workdir = resolve(stage.workdir, rooted(stage, text));
      mkdirSync(stage.workdir, { recursive: true });
    } else if (instruction === "COPY" && text === ". .") {
      await copyContext(stage.workdir);
    } else if (instruction === "COPY") {
      const [, name = "", from = "", to = ""] = /^--from=(\w+) (\S+) (\S+)$/.exec(text) ?? [];
      const source = stages.get(name) ?? assert.fail(`COPY ${text} is not understood`);
      cpSync(rooted(source, from), rooted(stage, to), { recursive: true, verbatimSymlinks: true });
    } else if (instruction === "RUN") {
      const prefix = join(stage.root, "usr/local");
      const script = `export npm_config_prefix=${prefix} PATH=${prefix}/bin:$PATH; ${rooted(stage, text)}`;
      await run(stage.workdir, "sh", "-c", script);
    } else if (instruction === "ENTRYPOINT") {
      entryPoint = (JSON.parse(text) as string[]).map((word) => rooted(stage, word));
    } else assert(instruction === "USER" || instruction === "CMD", `${instruction} is not understood`);
  }
  // The image has nothing of the stages before its own.
  for (const { root } of stages.values()) if (root !== stage.root) rmSync(root, { recursive: true });
  return entryPoint;
}

/** Each command and provider is loaded on demand, so each is started. Nothing listens on port 1. */
async function start(entryPoint: string[]): Promise<void> {
  const aws = await startAws();
  aws.addGroup("workers");
  const environment = Object.entries(aws.environment()).map((pair) => pair.join("="));
  const bellows = (...args: string[]) =>
    run(scratch, "env", "-i", `PATH=${process.env.PATH}`, ...environment, ...entryPoint, ...args);
  const [onAws, nowhere] = [["--cloud-provider=aws", "--nodes=0:5:workers"], "--kubernetes=http://127.0.0.1:1"];
  const cloudConfig = join(scratch, "cloud.yaml");
  writeFileSync(cloudConfig, "address: 127.0.0.1:1");
  try {
    assert.match(await bellows("groups", ...onAws), /workers/);
    assert.match(await bellows("plan", "-f", join(ROOT, "examples/cluster.yaml")), /\S/);
    assert.match(await bellows("simulate", "-f", join(ROOT, "examples/scenarios/from-zero.yaml")), /\S/);
    await assert.rejects(bellows("run", ...onAws, nowhere, "--address=bad"), /is not an address/);
    for (const flags of [
      ["--cloud-provider=clusterapi"],
      ["--cloud-provider=externalgrpc", `--cloud-config=${cloudConfig}`],
    ])
      await assert.rejects(
        bellows("check", ...flags, nowhere),
        /ECONNREFUSED.*until\s+the\s+cloud\s+can\s+be\s+listed/s,
      );
  } finally {
    await aws.stop();
  }
}

const dockerfile = readFileSync(join(ROOT, "examples/deploy/Dockerfile"), "utf8");
const entryPoint = await step("the Dockerfile's steps", () => build(dockerfile));
if (entryPoint) await step("the program that they produce", () => start(entryPoint));
if (process.exitCode || process.argv.includes("--keep")) console.error(`Kept: ${entryPoint?.at(-1) ?? scratch}`);
else rmSync(scratch, { recursive: true });
