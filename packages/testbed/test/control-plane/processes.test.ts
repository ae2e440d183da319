import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { expect, it } from "vitest";
import { waitFor } from "../../src/control-plane/wait.ts";

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(!!socket.destroy())).on("error", () => resolve(false));
  });

it("ends its programs and removes its files when the test's process is killed outright", async () => {
  const server = 'net.createServer().listen(0, "127.0.0.1", function () { console.log(String(this.address().port)); })';
  const script = `
    import { scratchFolder, startDaemon } from "${new URL("../../src/control-plane/processes.ts", import.meta.url)}";
    const { path } = await scratchFolder();
    startDaemon(process.execPath, ["-e", ${JSON.stringify(server)}], path);
    console.log(path);`;
  const owner = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const { value: folder } = await createInterface({ input: owner.stdout })[Symbol.asyncIterator]().next();
    const port = await waitFor("the server", () => Number(readFileSync(`${folder}/node.log`, "utf8")));
    expect(await isListening(port)).toBe(true);
    owner.kill("SIGKILL");
    await waitFor("the clean-up", async () => !existsSync(folder) && !(await isListening(port)));
  } finally {
    owner.kill("SIGKILL");
  }
});
