import { messageOf } from "@bellows/core/internal";
import { badInput } from "../errors.ts";
import { LIMITS, nestedTooDeep } from "./limits.ts";
import { lineInFile, type PartSink, type Piece, PieceBytes } from "./piece.ts";

const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];

/** The text before a top-level array that may be too large to parse whole: a List's items, or a Recording's. */
const LIST_HEAD = /"items"\s*:\s*\[$|^\[$|"kind"\s*:\s*"Recording"\s*,\s*"objects"\s*:\s*\[$/;

/**
 * Cuts a stream of JSON documents at the commas between list items, and leaves the parsing of each piece to
 * `JSON.parse`. A streaming parser would be many times slower, and a whole dump does not fit in one string.
 */
export class JsonReader {
  /** The line that has been reached. */
  line = 1;
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** The depth of the open list's items, or 0. */
  private listDepth = 0;
  private itemCount = 0;
  private gap: Piece["gap"];
  private readonly document: PieceBytes;
  private readonly item: PieceBytes;

  constructor(
    private readonly file: string,
    private readonly sink: PartSink,
  ) {
    this.document = new PieceBytes(file);
    this.item = new PieceBytes(file);
  }

  /** Reads a chunk. If something other than JSON follows a document, returns the bytes from there on. */
  push(chunk: Buffer): Buffer | undefined {
    let start = 0;
    for (let i = this.inString ? this.skipString(chunk, 0) + 1 : 0; i < chunk.length; i++) {
      const byte = chunk[i] as number;
      if (byte <= SPACE) {
        if (byte === NEWLINE) this.line++;
      } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
        if (this.depth === 0) [start, this.document.line] = [i, this.line];
        if (++this.depth > LIMITS.depth) throw nestedTooDeep(`${this.file}:${this.line}`);
        if (byte === OPEN_LIST && this.depth <= 2 && !this.listDepth && !this.gap) {
          this.document.add(chunk.subarray(start, i + 1));
          start = i + 1;
          this.openList();
        }
      } else if (this.depth === 0) {
        return chunk.subarray(i);
      } else if (byte === QUOTE) {
        i = this.skipString(chunk, i + 1);
      } else if (byte === COMMA) {
        if (this.depth !== this.listDepth) continue;
        this.endItem(chunk.subarray(start, i), false);
        start = i + 1;
      } else if (byte === CLOSE_MAP || byte === CLOSE_LIST) {
        if (this.depth === this.listDepth) {
          this.endItem(chunk.subarray(start, i), true);
          start = i;
        }
        if (--this.depth === 0) this.endDocument(chunk.subarray(start, i + 1));
      }
    }
    if (this.depth > 0) (this.listDepth ? this.item : this.document).add(chunk.subarray(start));
    return undefined;
  }

  end(): void {
    if (this.depth === 0) return;
    const piece = this.listDepth ? this.item.take() : { ...this.document.take(), gap: this.gap };
    const cutOff = `${this.file}:${this.line}: the JSON ends before it is complete. Was the file cut off?`;
    try {
      JSON.parse(piece.text);
    } catch (error) {
      // A lost quote or bracket looks the same from here, but the parser stops at it, before the end.
      if ((positionOf(error) ?? Infinity) < piece.text.trimEnd().length) this.parse(piece);
    }
    throw badInput(cutOff);
  }

  /** Returns the index of the closing quote, or the chunk's length if the string goes on. */
  private skipString(chunk: Buffer, from: number): number {
    let i = this.escaped ? from + 1 : from;
    while (i < chunk.length && chunk[i] !== QUOTE) i += chunk[i] === BACKSLASH ? 2 : 1;
    this.escaped = i > chunk.length;
    this.inString = i >= chunk.length;
    return i;
  }

  private openList(): void {
    // A list's head is short. Without this bound, each array of a long document would copy all before it.
    if (this.document.size > 1 << 16) return;
    const text = this.document.peek();
    if (!LIST_HEAD.test(text)) return;
    this.sink.listStart(this.parse({ text: text === "[" ? "[]" : `${text}]}`, line: this.document.line }));
    this.listDepth = this.depth;
    this.itemCount = 0;
    this.item.line = this.line;
    this.gap = { after: this.line - this.document.line, lines: 0 };
  }

  private endItem(tail: Buffer, isLast: boolean): void {
    this.item.add(tail);
    const piece = this.item.take();
    this.item.line = this.line;
    const first = piece.text.search(/\S/);
    if (first >= 0) this.sink.item(this.parse(piece), piece.line + newlinesIn(piece.text, first));
    else if (!isLast || this.itemCount > 0) throw badInput(`${this.file}:${piece.line}: not valid JSON: a stray comma`);
    this.itemCount++;
    if (!isLast) return;
    this.listDepth = 0;
    if (this.gap) this.gap.lines = this.line - this.document.line - this.gap.after;
  }

  private endDocument(tail: Buffer): void {
    this.document.add(tail);
    const piece = { ...this.document.take(), gap: this.gap };
    this.gap = undefined;
    this.sink.document(this.parse(piece), piece.line);
  }

  private parse(piece: Piece): unknown {
    try {
      return JSON.parse(piece.text);
    } catch (error) {
      const line = lineInFile(piece, newlinesIn(piece.text, positionOf(error) ?? piece.text.search(/\S/)));
      const problem = messageOf(error).replace(/( in JSON)? at position.*| is not valid JSON$/s, "");
      throw badInput(`${this.file}:${line}: not valid JSON: ${problem.replace(/\s+/g, " ")}`, error);
    }
  }
}

function positionOf(error: unknown): number | undefined {
  const [, position] = /at position (\d+)/.exec(messageOf(error)) ?? [];
  return position === undefined ? undefined : Number(position);
}

function newlinesIn(text: string, end: number): number {
  let count = 0;
  for (let i = text.indexOf("\n"); i >= 0 && i < end; i = text.indexOf("\n", i + 1)) count++;
  return count;
}
