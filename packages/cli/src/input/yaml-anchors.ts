import { isFields } from "./objects.ts";
import type { Piece } from "./piece.ts";
import { parseYaml } from "./yaml-parser.ts";

/** Whatever looks like an anchor or an alias. Text inside a string may too, which does no harm. */
const namesAfter = (sign: "&" | "\\*", text: string) =>
  [...text.matchAll(new RegExp(`(?<![^\\s[{,])${sign}([^\\s,[\\]{}]+)`, "g"))].map(([, name]) => name as string);

/**
 * Carries anchors across the pieces of one list, which are parsed apart. A piece gets an entry before it that defines
 * the anchors that it may use, and an entry after it whose aliases fetch those that it may define:
 *
 *     - [&base {"cpu": 1}, &web null]
 *     - &web { <<: *base, name: web }
 *     - [*web]
 */
export class ListAnchors {
  /** Values by name, as JSON. */
  private readonly values = new Map<string, string>();

  constructor(
    private readonly file: string,
    private readonly indent: number,
  ) {}

  /** Parses the document's fields before the list. Its text ends with the list's key. */
  head({ text, line }: Piece): unknown {
    const defined = namesAfter("&", text);
    const parse = (names: string[]) => parseYaml(this.file, { text: text + this.fetching(names), line }).at(-1);
    const head = parse([]);
    // Since the head alone has parsed, a failure means that some of the names are no anchors.
    const fetch = (names: string[]): void => {
      try {
        const fetched = parse(names);
        if (isFields(fetched)) this.keep(names, (fetched.items as unknown[])[0]);
      } catch {
        if (names.length > 1) for (const name of names) fetch([name]);
      }
    };
    if (defined.length > 0) fetch([...new Set(defined)]);
    return head;
  }

  /** Parses a piece of the list. Returns its entries, or nothing if it is no list. */
  entries({ text, line }: Piece): unknown[] | undefined {
    const defined = text.includes("&") ? namesAfter("&", text) : [];
    const before = this.defining([...defined, ...this.usedIn(text)]);
    const piece = {
      text: before + text + this.fetching(defined),
      line: before ? line - 1 : line,
      ownLength: text.length,
    };
    const [entries] = parseYaml(this.file, piece);
    if (!Array.isArray(entries)) return undefined;
    if (defined.length > 0) this.keep(defined, entries.pop());
    return before ? entries.slice(1) : entries;
  }

  /** Parses the document that the list was cut from. */
  rest(piece: Piece): unknown[] {
    const entry = this.defining(this.usedIn(piece.text));
    if (!entry || !piece.gap) return parseYaml(this.file, piece);
    const { after, lines } = piece.gap;
    const text = piece.text
      .split(/(?<=\n)/)
      .toSpliced(after + 1, 0, entry)
      .join("");
    const documents = parseYaml(this.file, {
      ...piece,
      text,
      ownLength: piece.text.length,
      gap: { after, lines: lines - 1 },
    });
    return documents.map((document) => (isFields(document) ? { ...document, items: null } : document));
  }

  private usedIn(text: string): string[] {
    return this.values.size > 0 ? namesAfter("\\*", text).filter((name) => this.values.has(name)) : [];
  }

  private keep(names: string[], values: unknown): void {
    for (const [at, name] of names.entries()) this.values.set(name, JSON.stringify((values as unknown[])[at]));
  }

  private defining(names: string[]): string {
    return this.entry([...new Set(names)].map((name) => `&${name} ${this.values.get(name) ?? null}`));
  }

  private fetching(names: string[]): string {
    return this.entry(names.map((name) => `*${name}`));
  }

  private entry(parts: string[]): string {
    return parts.length > 0 ? `${" ".repeat(this.indent)}- [${parts.join(", ")}]\n` : "";
  }
}
