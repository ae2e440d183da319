import { defaultOf, helpOf, usageOf } from "../src/flags/help.ts";
import { IGNORED, REFUSED, SECTIONS } from "../src/flags/table.ts";

const code = (text) => (text ? `\`${text.replaceAll("|", "\\|")}\`` : "");
const table = (head, rows) => [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");

/** docs/flags.md, from the flag table. */
export function flagsPage() {
  const sections = Object.entries(SECTIONS).flatMap(([heading, flags]) => {
    const hasOptions = flags.some((flag) => flag.option);
    const row = (flag) => [
      code(usageOf(flag)),
      code(defaultOf(flag)),
      helpOf(flag) + (flag.commands ? ` For ${flag.commands.map(code).join(", ")}.` : ""),
      ...(hasOptions ? [code(flag.option)] : []),
    ];
    return [`## ${heading}`, table(["Flag", "Default", "Meaning", ...(hasOptions ? ["Option"] : [])], flags.map(row))];
  });
  const namesFor = (help) => IGNORED.filter((flag) => flag.help === help).map((flag) => code(`--${flag.name}`));
  const reasons = [...new Set(IGNORED.map((flag) => flag.help))];
  return `${[
    "# Flags",
    "<!-- Written from packages/cli/src/flags/table by: npx vitest run packages/cli/test/flags.test.ts -u -->",
    "Every flag of Cluster Autoscaler 1.31 to 1.37 is honoured, accepted with one warning, or refused by name. Every command takes all flags but those marked for others, so one list of arguments serves `run`, `plan` and the rest.",
    "Spellings are Go's: `--flag=value` or `--flag value`, `--flag` or `--flag=false` for a switch, durations such as `10m0s`, and `_` for `-` in a name. If a flag that takes one value repeats, the last wins. An [options file](cli.md#options) sets what has no flag.",
    ...sections,
    "## Accepted with a warning",
    table(
      ["Flags", "Why they have no effect"],
      reasons.map((help) => [namesFor(help).join(", "), help]),
    ),
    "## Refused",
    "Ignoring these would change what happens to nodes, so the command ends with status 2.",
    table(
      ["Flag", "Accepted value", "Why"],
      REFUSED.map((flag) => [code(`--${flag.name}`), code(flag.harmless) || "empty", flag.help]),
    ),
  ].join("\n\n")}\n`;
}
