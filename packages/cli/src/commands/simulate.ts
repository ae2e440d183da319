import { access, constants, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { messageOf } from "@bellows/core/internal";
import { type Progress, renderReport, type SimulationResult, simulate, type TimelineEntry } from "@bellows/simulator";
import { badFlag, badInput, isMistake } from "../errors.ts";
import { type InputObject, isFields } from "../input/objects.ts";
import { type Placed, readInput } from "../input/read.ts";
import type { Command } from "../main.ts";
import { printData } from "../print/data.ts";
import { count, dollars, duration, table, wrap } from "../print/text.ts";
import { harmless, printLines, type Terminal } from "../terminal.ts";

/** Each kind of entry's sign and ANSI style. */
const LOOKS: Record<TimelineEntry["kind"], [sign: string, style: number]> = {
  step: ["●", 1],
  cluster: ["✓", 32],
  "scale-up": ["▲", 32],
  "scale-down": ["▼", 34],
  relocation: ["→", 35],
  renewal: ["↻", 36],
  held: ["■", 33],
  problem: ["!", 31],
};
const DIM = 2;
const WIDTH = 110;
const BAR_WIDTH = 24;
const REDRAW_MS = 50;

function clockOf(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(part).padStart(2, "0")).join(":");
}

function entryText({ elapsedMs, kind, what, why }: TimelineEntry, inColour: boolean): string {
  const paint = (style: number, text: string) => (inColour ? `\x1b[${style}m${harmless(text)}\x1b[0m` : harmless(text));
  const [sign, style] = LOOKS[kind];
  const head = `${kind === "step" ? "\n" : ""}${paint(DIM, clockOf(elapsedMs))}  ${paint(style, `${sign} ${what}`)}`;
  const indent = " ".repeat(12);
  if (!why) return `${head}\n`;
  if (indent.length + what.length + why.length + 3 <= WIDTH) return `${head}${paint(DIM, ` · ${why}`)}\n`;
  return [head, ...wrap(harmless(why), indent).map((line) => paint(DIM, line)), ""].join("\n");
}

function statusLine({ sample, durationMs }: Progress): string {
  const done = Math.round((BAR_WIDTH * sample.elapsedMs) / durationMs);
  const figures = `${count(sample.nodes, "node")}, ${sample.pendingPods} pending, ${dollars(sample.dollarsPerHour)}/h`;
  return `${clockOf(sample.elapsedMs)}  ${"█".repeat(done)}${"░".repeat(BAR_WIDTH - done)}  ${figures}`;
}

/** Prints the timeline as it unfolds. On a terminal it keeps a status line below, and holds the run to its pace. */
function watcher(terminal: Terminal, withTimeline: boolean, paceMs: number) {
  const live = terminal.stderr.isTTY === true && terminal.env.TERM !== "dumb";
  const inColour = live && process.stdout.isTTY && !terminal.env.NO_COLOR;
  const wipe = () => live && terminal.stderr.write("\r\x1b[K");
  let began: number | undefined;
  let drawnAt = -Infinity;

  async function show(progress: Progress): Promise<void> {
    const { name = "cluster", description, durationMs, sample, entries } = progress;
    if (began === undefined && withTimeline) {
      const title = `Simulating ${name} for ${duration(durationMs)}, from ${count(sample.nodes, "node")}`;
      await printLines(terminal, [title, ...wrap(description?.replace(/\s+/g, " ") ?? "", "")]);
    }
    began ??= performance.now();
    if (withTimeline && entries.length > 0) {
      wipe();
      drawnAt = -Infinity;
      await terminal.write(entries.map((entry) => entryText(entry, inColour)).join(""));
    }
    if (!live) return;
    if (performance.now() - drawnAt >= REDRAW_MS) {
      terminal.stderr.write(`\r${statusLine(progress)}\x1b[K`);
      drawnAt = performance.now();
    }
    const ahead = began + (paceMs * sample.elapsedMs) / durationMs - performance.now();
    if (ahead >= 5) await sleep(ahead);
  }
  return { show, wipe };
}

function summary({ durationMs, final, totals }: SimulationResult): string[] {
  const { nodesAdded, nodesRemoved, nodesLost, evictions, outages, podsHarmed } = totals;
  return [
    "",
    `After ${duration(durationMs)}`,
    ...table([
      ["Nodes", `${final.nodes} (${nodesAdded} added, ${nodesRemoved} removed, ${nodesLost} lost to the cloud)`],
      ["Pods", `${final.pendingPods} pending (${evictions} evicted, ${podsHarmed} terminated without a drain)`],
      ["Outages", `${outages} (evictions of a workload's last ready pod)`],
      ["Cost", `${dollars(final.dollarsPerHour)} an hour (${dollars(totals.dollars)} in all)`],
    ]),
  ];
}

/** How the simulator's errors name an object, with its namespace and without. */
function titlesOf({ kind, metadata }: InputObject): string[] {
  const { name = "without a name", namespace = "default" } = isFields(metadata) ? metadata : {};
  return [`${kind} ${namespace}/${name}`, `${kind} ${name}`];
}

/** Puts the file and line in front of a mistake that names an object. */
function located(error: unknown, placed: readonly Placed[]): unknown {
  if (!isMistake(error)) return error;
  const culprit = placed.find(({ object }) => titlesOf(object).some((title) => error.message.startsWith(`${title}: `)));
  return culprit ? badInput(`${culprit.place}: ${error.message}`, error) : error;
}

/** A long run should not end on a mistyped path. */
async function checkWritable(file: string): Promise<void> {
  try {
    const existing = await stat(file).catch(() => undefined);
    if (existing?.isDirectory()) throw new Error("it is a folder");
    await access(existing ? file : dirname(resolve(file)), constants.W_OK);
  } catch (error) {
    throw badFlag(`--report: cannot write ${file}: ${messageOf(error)}`, error);
  }
}

export const simulateCommand: Command = async (flags, terminal) => {
  const [durationMs, paceMs = 0, report] = [flags.number("for"), flags.number("pace"), flags.text("report")];
  if (!flags.has("filename") && !flags.has("add")) throw badFlag("simulate needs a cluster: give it with -f FILE");
  if (durationMs !== undefined && durationMs <= 0) throw badFlag("--for must be longer than 0");
  if (paceMs < 0) throw badFlag("--pace must not be negative");
  if (report) await checkWritable(report);

  const placed: Placed[] = [];
  const { groupDocuments, options, recording } = await readInput(flags, terminal, (object, place) => {
    placed.push({ object, place });
  });
  placed.push(...groupDocuments);
  const redefined = (name: string) =>
    groupDocuments.some(({ object }) => titlesOf(object).includes(`NodeGroup ${name}`));
  const forPeople = flags.text("output") === "text";
  const { show, wipe } = watcher(terminal, forPeople, paceMs);

  const result = await simulate({
    objects: placed.map(({ object }) => object),
    groups: recording?.groups.filter(({ name }) => !redefined(name)),
    options,
    durationMs,
    seed: flags.number("seed"),
    start: flags.number("now") ?? recording?.now ?? Math.ceil(Date.now() / 1000) * 1000,
    onProgress: show,
  })
    .catch((error: unknown) => Promise.reject(located(error, placed)))
    .finally(wipe);

  if (forPeople) await printLines(terminal, summary(result));
  else await printData(terminal, flags.text("output"), result);
  if (!report) return;
  await writeFile(report, await renderReport(result));
  if (forPeople) await printLines(terminal, table([["Report", pathToFileURL(report).href]]));
};
