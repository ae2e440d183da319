import type { Flag } from "../types.ts";

const commands = ["simulate"] as const;

/** The flags that only `simulate` takes. */
export const SIMULATE: readonly Flag[] = [
  { name: "for", type: "duration", commands, help: "How much simulated time to run: the scenario's, or 1h." },
  { name: "pace", type: "duration", commands, help: "Spreads the run over this much real time, on a terminal." },
  {
    name: "compare",
    type: "list",
    shape: "FILE",
    commands,
    help: "Runs again with each of these `Options` documents on top, and compares the runs.",
  },
  { name: "report", type: "text", shape: "FILE", commands, help: "Writes the run as one HTML page with charts." },
];
