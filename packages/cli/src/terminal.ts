import { harmless } from "@bellows/core/internal";
/** What a command may use of its process. Tests pass their own. */
export interface Terminal {
  stdin(): AsyncIterable<Buffer>;
  /** Writes to standard output, and resolves once the text is taken. Does nothing once the reader has gone. */
  write(text: string): Promise<void>;
  /** Standard error, for warnings, progress and logs. */
  stderr: { write(text: string): unknown; isTTY?: boolean };
  env: Readonly<Record<string, string | undefined>>;
  /** Aborts on SIGTERM or SIGINT. Until it is first asked for, those end the process at once. */
  stopSignal(): AbortSignal;
  /** Calls the listener on SIGUSR2. */
  onRecordingRequest(listener: () => void): void;
  /** Sends the warnings of Node and of libraries to the listener, in place of standard error. */
  divertWarnings(listener: (warning: Error) => void): void;
}

/** The terminal of this process. */
export function processTerminal(): Terminal {
  let stop: AbortController | undefined;
  let readerGone = false;
  // Failed writes are dealt with in `write`; without listeners they would also crash the process.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  return {
    stdin: () => process.stdin,
    write: (text) =>
      new Promise((resolve, reject) => {
        if (readerGone) return resolve();
        process.stdout.write(text, (error) => {
          readerGone = (error as NodeJS.ErrnoException | null | undefined)?.code === "EPIPE";
          if (error && !readerGone) reject(error);
          else resolve();
        });
      }),
    stderr: process.stderr,
    env: process.env,
    stopSignal() {
      if (!stop) {
        stop = new AbortController();
        for (const name of ["SIGTERM", "SIGINT"]) process.once(name, () => stop?.abort());
      }
      return stop.signal;
    },
    onRecordingRequest: (listener) => void process.on("SIGUSR2", listener),
    divertWarnings: (listener) => void process.removeAllListeners("warning").on("warning", listener),
  };
}

export { harmless };

/** Prints one warning on standard error. */
export function warn(terminal: Terminal, message: string): void {
  terminal.stderr.write(`warning: ${harmless(message)}\n`);
}

/** Lines, each made harmless, joined into batches so that no output has to fit in one string. */
export function* batches(lines: Iterable<string>): Iterable<string> {
  let batch = "";
  for (const line of lines) {
    batch += `${harmless(line)}\n`;
    if (batch.length < 1 << 20) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

/** Prints lines on standard output, each made harmless. */
export async function printLines(terminal: Terminal, lines: Iterable<string>): Promise<void> {
  for (const batch of batches(lines)) await terminal.write(batch);
}
