import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { main } from "../src/main.ts";
import type { Terminal } from "../src/terminal.ts";

/** A terminal that records. `stdin` is text, bytes, or the chunks in which they arrive. */
export function fakeTerminal(stdin: string | Buffer | Iterable<Buffer> = "", env = {}) {
  const seen = { stdout: "", stderr: "" };
  const stop = new AbortController();
  const recordingListeners = [];
  const terminal: Terminal = {
    async *stdin() {
      yield* typeof stdin === "string" || Buffer.isBuffer(stdin) ? [Buffer.from(stdin)] : stdin;
    },
    async write(text) {
      seen.stdout += text;
    },
    stderr: {
      write(text) {
        seen.stderr += text;
      },
    },
    env,
    divertWarnings() {},
    stopSignal: () => stop.signal,
    onRecordingRequest: (listener) => recordingListeners.push(listener),
  };
  const requestRecording = () => {
    for (const listener of recordingListeners) listener();
  };
  return { terminal, seen, stop: () => stop.abort(), requestRecording };
}

/** Runs a command line in this process. */
export async function bellows(args: string[], stdin?: string | Buffer | Iterable<Buffer>, env?) {
  const { terminal, seen } = fakeTerminal(stdin, env);
  return { status: await main(args, terminal), ...seen };
}

/** A folder with these files, removed when the test ends. Anything but text and bytes is written as JSON. */
export function folderWith(files: Record<string, unknown> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "bellows-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isText ? content : JSON.stringify(content));
  }
  return folder;
}

export const fileWith = (content: unknown, name = "input.yaml"): string => join(folderWith({ [name]: content }), name);
