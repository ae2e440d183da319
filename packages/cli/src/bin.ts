#!/usr/bin/env node
import { main } from "./main.ts";
import { processTerminal } from "./terminal.ts";

const status = await main(process.argv.slice(2), processTerminal());
// A client's idle connection must not keep a finished command alive. Standard output is already flushed.
process.stderr.write("", () => process.exit(status));
