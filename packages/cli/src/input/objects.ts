import { at, badInput } from "../errors.ts";
import { type Terminal, warn } from "../terminal.ts";
import { type Source, sourcesAt } from "./files.ts";
import { JsonReader } from "./json.ts";
import { LIMITS } from "./limits.ts";
import type { PartSink } from "./piece.ts";
import type { YamlReader } from "./yaml.ts";

export type Fields = Record<string, unknown>;

/** An object from a file. Only its `kind` has been checked. */
export interface InputObject extends Fields {
  kind: string;
}

/** Takes each object. A mistake that it throws gets `place`, the file and line, put in front. */
export type Visitor = (object: InputObject, place: string) => void;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isList = (value: Fields) => "items" in value && String(value.kind ?? "List").endsWith("List");

/** The fields that the items of a typed list, such as a PodList, leave out. */
function typeOfItems(list: unknown): Fields | undefined {
  const [, kind] = (isFields(list) && /^(.+)List$/.exec(String(list.kind))) || [];
  return kind ? { apiVersion: (list as Fields).apiVersion, kind } : undefined;
}

/** Turns the parts of one file into objects. */
class ObjectSink implements PartSink {
  documents = 0;
  private objects = 0;
  private type: Fields | undefined;
  /** Items without a kind, kept as text outside the heap until their list says what it holds. */
  private untyped: { json: Buffer; line: number }[] = [];

  constructor(
    private readonly source: Source,
    private readonly visit: Visitor,
    private readonly terminal: Terminal,
  ) {}

  listStart(head: unknown): void {
    this.type = typeOfItems(head);
  }

  item(value: unknown, line: number): void {
    if (this.type || (isFields(value) && value.kind)) this.open(value, line, this.type);
    else if (value !== null) this.untyped.push({ json: Buffer.from(JSON.stringify(value)), line });
  }

  document(value: unknown, line: number): void {
    this.documents++;
    const holdsObjects = !isFields(value) || isList(value);
    for (const item of this.untyped.splice(0)) {
      if (holdsObjects) this.open(JSON.parse(item.json.toString()), item.line, typeOfItems(value));
    }
    this.open(value, line);
  }

  private open(value: unknown, line: number, type?: Fields): void {
    const place = `${this.source.name}:${line}`;
    if (value === null) return;
    if (Array.isArray(value)) {
      for (const item of value) this.open(item, line, type);
    } else if (isFields(value) && isList(value)) {
      if (!Array.isArray(value.items ?? [])) throw badInput(`${place}: ${value.kind}: items must be a list`);
      this.open(value.items, line, typeOfItems(value));
    } else if (isFields(value) && typeof (value.kind || type?.kind) === "string") {
      if (++this.objects > LIMITS.objects) {
        throw badInput(`${place}: more than the limit of ${LIMITS.objects.toLocaleString("en-US")} objects`);
      }
      at(place, () => this.visit((value.kind ? value : Object.assign(value, type)) as InputObject, place));
    } else {
      const name = isFields(value) && isFields(value.metadata) ? value.metadata.name : undefined;
      const problem = isFields(value)
        ? `${name ? `the object ${name}` : "an object"} has no kind`
        : "expected Kubernetes objects, as kubectl get prints them with -o json or -o yaml";
      if (this.source.inFolder && !name) warn(this.terminal, `${place}: skipped: ${problem}`);
      else throw badInput(`${place}: ${problem}`);
    }
  }
}

async function readSource(source: Source, sink: PartSink): Promise<void> {
  const json = new JsonReader(source.name, sink);
  let yaml: YamlReader | undefined;
  let isJson: boolean | undefined;
  for await (const chunk of source.chunks()) {
    isJson ??= /^[\s[]*(\{\s*["}]|\]|$)/.test(chunk.toString("latin1", 0, 4096));
    // YAML may follow JSON, as when a dump and a file of groups share a pipe.
    const rest = isJson && !yaml ? json.push(chunk) : chunk;
    if (!rest) continue;
    yaml ??= new (await import("./yaml.ts")).YamlReader(source.name, sink, json.line);
    yaml.push(rest);
  }
  (yaml ?? json).end();
}

/** Reads files, folders and `-` (standard input), and hands over each object as it is parsed. Lists are opened. */
export async function readObjects(paths: readonly string[], terminal: Terminal, visit: Visitor): Promise<void> {
  // A mistyped last path should not wait for the first gigabyte.
  const sources: Source[] = [];
  for (const path of paths) sources.push(...(await sourcesAt(path, terminal)));
  for (const source of sources) {
    const sink = new ObjectSink(source, visit, terminal);
    await readSource(source, sink);
    if (sink.documents === 0 && !source.inFolder) throw badInput(`${source.name}: is empty`);
  }
}
