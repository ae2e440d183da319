import { RE2JS } from "re2js";
import { Interner } from "./interner.ts";

/** Tells whether a text has a match. It throws if it is too slow to give one. */
export type Pattern = (text: string) => boolean;

/** A pattern that may backtrack gets this long for one text. */
const LIMIT_MS = 50;

/** Lookarounds and backreferences, which Go's patterns lack, cannot run in linear time. */
function backtracking(source: string): Pattern {
  const { Script, createContext } = process.getBuiltinModule("node:vm");
  const context = createContext({ pattern: new RegExp(source), text: "" });
  const script = new Script("pattern.test(text)");
  let isTooSlow = false;
  return (text) => {
    try {
      if (!isTooSlow) return script.runInContext(Object.assign(context, { text }), { timeout: LIMIT_MS }) === true;
    } catch {
      isTooSlow = true;
    }
    throw new Error(
      `it took more than ${LIMIT_MS} ms, and matches nothing; write it without lookarounds and backreferences`,
    );
  };
}

function compile(source: string): Pattern {
  try {
    const linear = RE2JS.compile(source);
    return (text) => linear.test(text);
  } catch {
    return backtracking(source);
  }
}

const patterns = new Interner<Pattern>();

/** Compiles a regular expression in Go's syntax, or else in JavaScript's. Throws if it is neither. */
export const patternOf = (source: string): Pattern => patterns.share(source, () => compile(source));
