import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const BIN = fileURLToPath(new URL("../dist/bin.js", import.meta.url));

/** Starts the built program with nothing in its environment but `env`. It is killed when the test ends. */
export function startProgram(args: string[], env = {}, nodeFlags = []) {
  const child = spawn(process.execPath, [...nodeFlags, BIN, ...args], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  return { child, seen, ended: once(child, "close").then(([status]) => status) };
}
