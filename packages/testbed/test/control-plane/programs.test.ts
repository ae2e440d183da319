import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { findPrograms } from "../../src/programs.ts";

let HOME;
beforeEach(() => {
  HOME = mkdtempSync(join(tmpdir(), "bellows-programs-"));
  mkdirSync(join(HOME, "bin"));
});
afterEach(() => {
  rmSync(HOME, { recursive: true });
  vi.restoreAllMocks();
});
const script = (name, text = "") =>
  writeFileSync(join(HOME, "bin", name), `#!/bin/sh\nPATH=/bin:/usr/bin\n${text}\n`, { mode: 0o755 });

it("takes programs from BELLOWS_PROGRAMS", async () => {
  script("moto_server");
  const found = await findPrograms("moto", { HOME, BELLOWS_PROGRAMS: `/absent:${HOME}/bin` });
  expect(found).toEqual({ moto_server: join(HOME, "bin/moto_server") });
});

it("installs once, from conda-forge alone, for callers that arrive together", async () => {
  script("conda", 'echo "$@" >> "$HOME/calls"; mkdir -p "$5/bin"; sleep 0.1; cp "$0" "$5/bin/moto_server"');
  const found = await Promise.all([1, 2, 3].map(() => findPrograms("moto", { HOME, PATH: join(HOME, "bin") })));
  expect(found).toEqual(Array(3).fill({ moto_server: join(HOME, ".cache/bellows/programs/moto/bin/moto_server") }));
  expect(readFileSync(join(HOME, "calls"), "utf8")).toMatch(/^create .* --override-channels -c conda-forge moto .*\n$/);
});

it("skips loudly, or fails in CI, with the cause", async () => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  expect(await findPrograms("moto", { HOME })).toBeUndefined();
  expect(stderr.mock.calls[0][0]).toMatch(/TESTS SKIPPED.*moto_server.*neither micromamba nor conda/);
  script("micromamba", "echo the disk is full >&2; exit 1");
  await expect(findPrograms("moto", { HOME, PATH: join(HOME, "bin"), CI: "true" })).rejects.toThrow(/the disk is full/);
});
