/** An error that the stand-in answers with. */
export class AwsError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message: string, status = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export const invalid = (message: string) => new AwsError("ValidationError", message);

/** The parameters of a request in AWS's query protocols. */
export class Query extends URLSearchParams {
  text = (name: string) => this.get(name) ?? "";

  /** The prefixes of a list's entries: `NAME.member.N` for Auto Scaling, `NAME.N` for EC2. */
  entriesOf(name: string): string[] {
    const entry = new RegExp(`^${name.replaceAll(".", "\\.")}(\\.member)?\\.\\d+`);
    return [...new Set([...this.keys()].flatMap((key) => entry.exec(key)?.[0] ?? []))];
  }

  list = (name: string) => this.entriesOf(name).map(this.text);

  /** One page of `items`, and the token of the next. */
  page<Item>(items: Item[], size: number): [Item[], string | undefined] {
    const start = Number(this.get("NextToken") ?? 0);
    return [items.slice(start, start + size), start + size < items.length ? String(start + size) : undefined];
  }
}

/** Writes a value as XML, with `entry` as the element of a list's entries. */
export function xmlOf(value: unknown, entry: "member" | "item"): string {
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map((item) => `<${entry}>${xmlOf(item, entry)}</${entry}>`).join("");
  if (typeof value !== "object" || value === null)
    return String(value).replace(/[<>&"]/g, (c) => `&#${c.charCodeAt(0)};`);
  return Object.entries(value)
    .map(([name, inner]) => (inner === undefined ? "" : `<${name}>${xmlOf(inner, entry)}</${name}>`))
    .join("");
}
