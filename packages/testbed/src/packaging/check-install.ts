// Proves that the working tree installs by every route in docs/installing.md, and could be released. Publishes nothing.
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { tryInProject } from "./project.ts";
import { run, step } from "./shell.ts";
import { lintTarball, packAll, rehearseRelease } from "./tarballs.ts";
import { ROOT } from "./workspace.ts";

const MANAGERS = ["npm", "pnpm"] as const;
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "bellows-install-")));
const repository = join(scratch, "repository");

/** Commits a copy of the working tree, less what git ignores, and returns its URL. */
async function commitCopy(): Promise<string> {
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
  }
  const settings = ["user.name=check", "user.email=", "commit.gpgSign=false"].flatMap((each) => ["-c", each]);
  const git = (...args: string[]) => run(repository, "git", ...settings, ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-verify", "-m", "Copy the working tree");
  return `git+${pathToFileURL(repository)}#${(await git("rev-parse", "HEAD")).trim()}`;
}

async function fromGit(url: string): Promise<void> {
  // Each builds every package again, which takes most of the check's time.
  for (const manager of process.argv.includes("--short") ? MANAGERS.slice(0, 1) : MANAGERS) {
    await step(`${manager}, from git`, () =>
      tryInProject(join(scratch, `${manager}-git`), { manager, sources: [url] }),
    );
  }
}

async function fromTarballs(): Promise<void> {
  const sources = await step("build and pack", () => packAll(repository, join(scratch, "tarballs")));
  if (!sources) return;
  for (const manager of MANAGERS) {
    await step(`${manager}, from tarballs`, () => tryInProject(join(scratch, manager), { manager, sources }));
  }
  await step("licence, publint and attw", async () => {
    for (const tarball of sources) await lintTarball(tarball);
  });
  await step("dry run of a release", () => rehearseRelease(repository));
}

const url = await commitCopy();
await Promise.all([fromGit(url), fromTarballs()]);
if (process.exitCode) console.error(`The projects are kept in ${scratch}`);
else rmSync(scratch, { recursive: true });
