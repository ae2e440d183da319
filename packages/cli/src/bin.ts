#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { main } from "./main.ts";
import { processTerminal } from "./terminal.ts";

// Left alone, V8 lets the heap grow to four times what is in use, and a controller would hold that for ever.
if (process.argv[2] === "run") setFlagsFromString("--heap-growing-percent=100");

const status = await main(process.argv.slice(2), processTerminal());
// A client's idle connection must not keep a finished command alive. Standard output is already flushed.
process.stderr.write("", () => process.exit(status));
