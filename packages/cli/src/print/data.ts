import { harmlessYaml } from "@bellows/core/internal";
import { printLines, type Terminal } from "../terminal.ts";

/** One line for each item of a top-level list, so that no string has to hold a whole plan. */
export function* jsonLines(data: object): Iterable<string> {
  const fields = Object.entries(data).filter(([, value]) => value !== undefined);
  yield "{";
  for (const [i, [key, value]] of fields.entries()) {
    const comma = i < fields.length - 1 ? "," : "";
    if (Array.isArray(value) && value.length > 0) {
      yield `  ${JSON.stringify(key)}: [`;
      for (const [j, item] of value.entries()) yield `    ${JSON.stringify(item)}${j < value.length - 1 ? "," : ""}`;
      yield `  ]${comma}`;
    } else {
      yield `  ${JSON.stringify(key)}: ${JSON.stringify(value)}${comma}`;
    }
  }
  yield "}";
}

/** Prints data for programs: as YAML if `format` is `yaml`, otherwise as JSON. */
export async function printData(terminal: Terminal, format: string, data: object): Promise<void> {
  if (format !== "yaml") return printLines(terminal, jsonLines(data));
  const { dump } = await import("js-yaml");
  return terminal.write(harmlessYaml(data, (value) => dump(value, { noRefs: true, skipInvalid: true, lineWidth: -1 })));
}
