import { parseDuration } from "@bellows/core";
import { badFlag } from "../errors.ts";

function expect<T>(value: T | undefined, text: string, what: string): T {
  if (value === undefined) throw badFlag(`${JSON.stringify(text)} is not ${what}`);
  return value;
}

const boolOf = (text: string) =>
  /^(1|t|T|true|TRUE|True)$/.test(text) ? true : /^(0|f|F|false|FALSE|False)$/.test(text) ? false : undefined;

const numberOf = (text: string, form: RegExp) => (form.test(text) ? Number(text) : undefined);

function durationOf(text: string): number | undefined {
  try {
    return parseDuration(text);
  } catch {
    return undefined;
  }
}

// Without a zone, the same command would mean different times on different machines.
const timeOf = (text: string) =>
  /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text) && !Number.isNaN(Date.parse(text)) ? Date.parse(text) : undefined;

/** How each type of value is read, in Go's spellings. A `list` flag may repeat; so may `csv`, which also splits. */
export const READERS = {
  bool: (text: string) => expect(boolOf(text), text, "true or false"),
  int: (text: string) => expect(numberOf(text, /^[+-]?\d+$/), text, "a whole number"),
  number: (text: string) => expect(numberOf(text, /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i), text, "a number"),
  duration: (text: string) => expect(durationOf(text), text, "a duration such as 30s, 10m or 1h30m"),
  time: (text: string) => expect(timeOf(text), text, "a time such as 2026-01-01T00:00:00Z"),
  text: (text: string) => text,
  list: (text: string) => text,
  csv: (text: string) => text,
};

export type ValueType = keyof typeof READERS;

/** Reads `MIN:MAX`. */
export function readRange(text: string): [number, number] {
  const [, min, max] = /^(\d+):(\d+)$/.exec(text) ?? [];
  const range: [number, number] = [Number(min), Number(max)];
  return expect(range[0] <= range[1] ? range : undefined, text, "MIN:MAX, with MIN at most MAX");
}
