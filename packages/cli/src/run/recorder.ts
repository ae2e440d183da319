import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Autoscaler, Logger } from "@bellows/core";
import { jsonLines } from "../print/data.ts";
import { batches } from "../terminal.ts";
import type { Answer } from "./http.ts";

const NOTHING_YET = "There is nothing to record: this process is a standby, or has not made a pass yet";

async function recordingText(autoscaler: Pick<Autoscaler, "record">): Promise<Iterable<string> | undefined> {
  const recording = await autoscaler.record();
  if (!recording) return undefined;
  // In this order, `plan` can read the objects one by one.
  const { apiVersion, kind, objects, ...rest } = recording;
  return batches(jsonLines({ apiVersion, kind, objects, ...rest }));
}

/** The last pass's inputs, as an HTTP answer. */
export async function answerWithRecording(autoscaler: Pick<Autoscaler, "record">): Promise<Answer> {
  const body = await recordingText(autoscaler);
  return body ? { type: "application/json", body } : { status: 503, body: `${NOTHING_YET}\n` };
}

/** Writes the last pass's inputs to a new file that only its owner can read. Logs the outcome and never rejects. */
export async function saveRecording(autoscaler: Pick<Autoscaler, "record">, folder: string, logger: Logger) {
  try {
    const text = await recordingText(autoscaler);
    if (!text) return logger.warn({}, NOTHING_YET);
    const file = join(folder, `bellows-recording-${new Date().toISOString().replaceAll(":", "")}.json`);
    await writeFile(file, text, { flag: "wx", mode: 0o600 });
    logger.info({ file }, "Wrote a recording");
  } catch (error) {
    logger.error({ error, folder }, "Could not write a recording; --recording-dir must be writable");
  }
}
