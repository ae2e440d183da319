import { messageOf, patternOf } from "@bellows/core/internal";
import { at, badInput } from "../errors.ts";
import { isFields } from "./objects.ts";

/** The name of the ConfigMap that Cluster Autoscaler's priority expander reads. */
export const PRIORITY_CONFIG_MAP = "cluster-autoscaler-priority-expander";

/** Reads that ConfigMap's `data` as core's `scaleUp.priorities`. */
export async function readPriorities(data: unknown, place: string): Promise<Record<string, string[]>> {
  const { parseYaml } = await import("./yaml-parser.ts");
  return at(`${place}: ConfigMap ${PRIORITY_CONFIG_MAP}`, () => {
    const text = isFields(data) ? data.priorities : undefined;
    if (typeof text !== "string") throw badInput("data.priorities is missing, or is not text");
    const [levels] = parseYaml("data.priorities", { text, line: 1 });
    if (!isFields(levels)) throw badInput("data.priorities must map priorities to lists of regular expressions");
    const read = ([level, patterns]: [string, unknown]): [string, string[]] => {
      if (!/^-?\d+$/.test(level)) throw badInput(`data.priorities: ${level} is not a whole number`);
      if (!Array.isArray(patterns ?? [])) throw badInput(`data.priorities: ${level} must have a list of patterns`);
      return [level, ((patterns ?? []) as unknown[]).map((pattern) => checked(pattern, level))];
    };
    return Object.fromEntries(Object.entries(levels).map(read));
  });
}

function checked(pattern: unknown, level: string): string {
  try {
    if (typeof pattern === "object") throw new Error("a pattern must be text; put it in quotes");
    patternOf(String(pattern));
    return String(pattern);
  } catch (error) {
    throw badInput(`data.priorities: ${level}: ${messageOf(error)}`, error);
  }
}
