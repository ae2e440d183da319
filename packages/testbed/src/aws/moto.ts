import { freePorts, scratchFolder, startDaemon } from "../control-plane/processes.ts";
import { waitFor } from "../control-plane/wait.ts";
import type { Programs } from "../programs.ts";
import { clientsFor, environmentFor } from "./clients.ts";

/** Starts moto, an imitation of AWS that others wrote, on loopback. */
export async function startMoto(programs: Programs<"moto"> | undefined) {
  if (!programs) throw new Error("moto is missing; guard the test with describe.skipIf");
  const folder = await scratchFolder();
  const [port] = await freePorts(1);
  const endpoint = `http://127.0.0.1:${port}`;
  const daemon = startDaemon(programs.moto_server, ["-H", "127.0.0.1", "-p", String(port)], folder.path);
  const stop = async () => {
    await daemon.stop();
    await folder.remove();
  };
  try {
    await waitFor("moto", async () => {
      daemon.assertRunning();
      return (await fetch(`${endpoint}/moto-api/`)).ok;
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return { endpoint, clients: () => clientsFor(endpoint), environment: () => environmentFor(endpoint), stop };
}
