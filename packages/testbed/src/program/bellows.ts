import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { waitFor } from "../control-plane/wait.ts";

/** `BELLOWS_BIN` names another build, to compare it with this one. */
const BIN = process.env.BELLOWS_BIN ?? fileURLToPath(new URL("../../../cli/dist/bin.js", import.meta.url));
/** Ends the program when its input closes, which happens even if this process is killed outright. */
const TETHER = "data:text/javascript,process.stdin.on('end',()=>process.exit(1)).resume()";

/** A line of the log. One that is not JSON has the level `plain`. */
export interface LogLine extends Record<string, unknown> {
  level: string;
  msg: string;
}

function readLine(line: string): LogLine {
  try {
    return JSON.parse(line);
  } catch {
    return { level: "plain", msg: line };
  }
}

/** Starts the built `bellows` as a child process, with nothing in its environment but `env`. */
export function startBellows(args: string[], env: Record<string, string> = {}, nodeFlags: string[] = []) {
  const child = spawn(process.execPath, ["--import", TETHER, ...nodeFlags, BIN, ...args], { env });
  const log: LogLine[] = [];
  createInterface({ input: child.stderr }).on("line", (line) => log.push(readLine(line)));
  const ended = Promise.all([once(child, "close"), text(child.stdout)]).then(([[status], stdout]) => ({
    status: status as number | null,
    stdout,
  }));
  const said = (start: string) => log.filter(({ msg }) => msg.startsWith(start));
  const logged = (start: string, also: (line: LogLine) => unknown = () => true) =>
    waitFor(`the log line "${start}"`, () => said(start).find(also));
  async function get(path: string) {
    const { port } = await logged("Listening", ({ paths }) => (paths as string[]).includes(path));
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    return { status: response.status, text: await response.text() };
  }
  return {
    log,
    /** Resolves with its exit status and standard output. */
    ended,
    /** The lines so far whose message starts in this way. */
    said,
    /** Waits for such a line. */
    logged,
    /** Asks one of its endpoints. */
    get,
    /** Every series of `/metrics`, by its name and labels as printed. */
    async metrics(): Promise<Record<string, number>> {
      const series = (await get("/metrics")).text.matchAll(/^([^#].*) (\S+)$/gm);
      return Object.fromEntries([...series].map(([, name, value]) => [name, Number(value)]));
    },
    signal: (name: NodeJS.Signals) => void child.kill(name),
    /** Sends a signal, and waits for its end. */
    stop(name: NodeJS.Signals = "SIGTERM") {
      child.kill(name);
      return ended;
    },
  };
}

export type Bellows = ReturnType<typeof startBellows>;
