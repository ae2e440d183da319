import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

/** A program that the testbed started. */
export interface Daemon {
  /** Throws, with the end of its log, if it has exited. */
  assertRunning(): void;
  log(): string;
  stop(): Promise<void>;
}

/** Kills the program when its input closes, which happens even if this process is killed outright. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@" 3<&- </dev/null';

export function startDaemon(program: string, args: string[], folder: string): Daemon {
  const logFile = join(folder, `${basename(program)}.log`);
  const output = openSync(logFile, "a");
  // An empty environment keeps proxy settings and a developer's own cluster out of reach.
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", program, ...args], {
    stdio: ["pipe", output, output],
    detached: true,
    env: { PATH: process.env.PATH, HOME: folder },
  });
  closeSync(output);
  let ended = false;
  const exit = new Promise<void>((resolve) => child.on("exit", () => resolve()).on("error", () => resolve())).then(
    () => {
      ended = true;
    },
  );
  const log = () => readFileSync(logFile, "utf8");
  return {
    log,
    assertRunning() {
      if (ended) throw new Error(`${basename(program)} exited:\n${log().slice(-2000)}`);
    },
    stop() {
      child.stdin?.destroy();
      return exit;
    },
  };
}

/** A temporary folder that goes when this process does, however it ends. */
export async function scratchFolder(): Promise<{ path: string; remove(): Promise<void> }> {
  const path = await mkdtemp(join(tmpdir(), "bellows-testbed-"));
  const janitor = spawn("/bin/sh", ["-c", 'read _; sleep 1; rm -rf "$0"', path], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return {
    path,
    async remove() {
      janitor.kill();
      await rm(path, { recursive: true, force: true });
    },
  };
}

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  await Promise.all(servers.map((server) => new Promise<void>((done) => server.listen(0, "127.0.0.1", done))));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((done) => server.close(done))));
  return ports;
}
