import yaml, { type LoadOptions, type Type } from "js-yaml";
import { badInput } from "../errors.ts";
import { LIMITS, nestedTooDeep } from "./limits.ts";
import { lineInFile, type Piece } from "./piece.ts";

// Kubernetes keeps times as text, so YAML's timestamp type is left out.
const schema = yaml.CORE_SCHEMA.extend({ implicit: [(yaml as unknown as { types: { merge: Type } }).types.merge] });

/** Common slips that the parser's own words do not point to. */
const HINTS: [where: "text" | "reason", sign: RegExp, hint: string][] = [
  ["reason", /duplicated/, ". Is a --- missing between two objects?"],
  ["text", /^\s*```/, ". Remove the Markdown fence"],
  ["text", /^\s*\/[/*]/, ". Neither JSON nor YAML has // or /* comments"],
  ["text", /\u00a0/, ". Is a no-break space in place of a space?"],
];

/** Parses the documents in a piece of YAML, within the limits. */
export function parseYaml(file: string, piece: Piece): unknown[] {
  const options: LoadOptions & { maxDepth: number; maxTotalMergeKeys: number } = {
    schema,
    maxDepth: LIMITS.depth,
    maxTotalMergeKeys: LIMITS.aliasGrowth,
  };
  let documents: unknown[];
  try {
    documents = yaml.loadAll(piece.text, null, options);
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const place = `${file}:${lineInFile(piece, error.mark?.line ?? 0)}`;
    if (error.reason.includes("maxDepth")) throw nestedTooDeep(place);
    const [, , hint = ""] =
      HINTS.find(([where, sign]) => sign.test(where === "text" ? piece.text : error.reason)) ?? [];
    throw badInput(`${place}: not valid YAML: ${error.reason}${hint}`, error);
  }
  if (piece.text.includes("*"))
    checkAliases(documents, (piece.ownLength ?? piece.text.length) * 2, `${file}:${piece.line}`);
  // The parser's strings are slices of the text. One name kept from each pod would keep the whole dump in memory.
  return structuredClone(documents);
}

/** Aliases cost nothing to parse, but everything after the parser sees them written out. */
function checkAliases(root: unknown, ownSize: number, place: string): void {
  let room = ownSize + LIMITS.aliasGrowth;
  const measure = (value: unknown, depth: number): void => {
    room -= 1 + (typeof value === "string" ? value.length : 0);
    if (room < 0) {
      const limit = LIMITS.aliasGrowth.toLocaleString("en-US");
      throw badInput(`${place}: aliases grow one object by more than the limit of ${limit} values and characters`);
    }
    if (depth > LIMITS.depth) throw nestedTooDeep(place);
    if (typeof value === "object" && value) for (const inner of Object.values(value)) measure(inner, depth + 1);
  };
  measure(root, 0);
}
