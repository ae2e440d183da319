import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const DOOMED = fileURLToPath(new URL("doomed.mjs", import.meta.url));

/** Loads an autoscaler in a child process. It runs once `start` is called, until `isFatal` picks a write. */
export function spawnAutoscaler(bed) {
  const child = fork(DOOMED, { execArgv: [], env: {} });
  const ended = once(child, "exit").then(([, signal]) => signal);
  const kill = () => child.kill("SIGKILL") && ended;
  onTestFinished(kill);
  let begin;
  const begun = new Promise((resolve) => {
    begin = resolve;
  });
  child.on("message", async ({ id, method, request, ...write }) => {
    const { options, isFatal } = await begun;
    if (!method && isFatal?.(write)) return void kill();
    if (method === "planned") return void bed.seen.planned.push(request);
    if (method === "fault") return void bed.seen.fault.push({ error: new Error(request) });
    const args = [request, AbortSignal.timeout(60_000)].filter(Boolean);
    const start = { server: bed.plane.server, ca: bed.plane.tls.cert, token: bed.plane.token, options };
    child.send({ id, answer: method === "start" ? start : await bed.cloud?.[method]?.(...args) }, () => {});
  });
  return { ended, kill, start: (options, isFatal = undefined) => begin({ options, isFatal }) };
}
