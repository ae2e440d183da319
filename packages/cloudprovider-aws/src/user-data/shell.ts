import { type Assignment, type Command, forEachChild, parse, type SyntaxNode, type Word, type WordPart } from "unbash";
import { noteMentions, readKubeletFlags } from "./kubelet.ts";
import { type KubeletSettings, UNKNOWN } from "./settings.ts";

const DECLARERS = ["export", "declare", "readonly", "local", "typeset"];
/** Commands after which no variable can be trusted. */
const OPAQUE = ["source", ".", "eval", "read", "unset", "mapfile", "readarray"];
const WRAPPERS = ["sudo", "exec", "bash", "sh", "env"];
/** User data is 16 KB at most; this stops variables that double one another. */
const MAX_VALUE = 65_536;

/** Follows a script as far as its text alone decides. Nothing is run. */
class Script {
  readonly #variables = new Map<string, string>();
  readonly #exported = new Set<string>();
  /** Variables that a function sets, which may happen at any point. */
  readonly #volatile = new Set<string>();
  /** The arguments of each call of bootstrap.sh, and the kubelet flags in its environment. */
  readonly bootstraps: { args: string[]; inherited: string }[] = [];
  /** The text of every other command that runs. */
  readonly others: string[] = [];

  /** `certain`: the node runs exactly once, in this shell. */
  visit(node: SyntaxNode, certain: boolean, inFunction = false) {
    if (node.type === "Command") return this.#run(node, certain, inFunction);
    if (node.type === "For") this.#variables.clear();
    if (node.type === "HereDoc") this.others.push(node.body.text);
    const straight = certain && (node.type === "Script" || (node.type === "Statement" && !node.background));
    forEachChild(node, (child) => this.visit(child, straight, inFunction || node.type === "Function"));
  }

  #run(command: Command, certain: boolean, inFunction: boolean) {
    const assignments = command.prefix.filter((item) => item.type === "Assignment");
    const assign = (assignment: Assignment) => {
      if (inFunction) this.#volatile.add(assignment.name);
      this.#variables.set(assignment.name, certain ? this.#assigned(assignment) : UNKNOWN);
    };
    if (!command.name) return assignments.forEach(assign);
    const words = [command.name, ...command.args].map((arg) => (arg.type === "Word" ? this.#expand(arg) : arg.text));
    const [name = ""] = words;
    if (DECLARERS.includes(name)) {
      for (const arg of command.args) {
        if (arg.type === "Assignment") assign(arg);
        if (name === "export") this.#exported.add(arg.type === "Word" ? arg.value : arg.name);
      }
      return;
    }
    if (OPAQUE.includes(name)) {
      this.#variables.clear();
      this.#exported.add("KUBELET_EXTRA_ARGS");
    }
    const start = words.findIndex((word) => !WRAPPERS.includes(word.replace(/^.*\//, "")) && !word.startsWith("-"));
    if (/^(\/etc\/eks\/)?bootstrap\.sh$/.test(words[start] ?? "")) {
      const own = assignments.find((assignment) => assignment.name === "KUBELET_EXTRA_ARGS");
      const exported = this.#exported.has("KUBELET_EXTRA_ARGS") ? this.#value("KUBELET_EXTRA_ARGS") : "";
      this.bootstraps.push({ args: words.slice(start + 1), inherited: own ? this.#assigned(own) : exported });
      return;
    }
    this.others.push(words.join(" "), ...command.args.map(({ text }) => text));
    for (const redirect of command.redirects) this.visit(redirect, false, inFunction);
  }

  #assigned({ name, value, append, index }: Assignment): string {
    if (value.type !== "Word" || index) return UNKNOWN;
    const text = (append ? this.#value(name) : "") + this.#expand(value);
    return text.length > MAX_VALUE ? UNKNOWN : text;
  }

  #value = (name: string) => (this.#volatile.has(name) ? UNKNOWN : (this.#variables.get(name) ?? UNKNOWN));

  #expand = (word: Word) => word.parts?.map((part) => this.#part(part)).join("") ?? word.value;

  #part(part: WordPart): string {
    if (part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted") return part.value;
    if (part.type === "DoubleQuoted") return part.parts.map((inner) => this.#part(inner)).join("");
    const [, bare, braced] = /^\$(?:(\w+)|\{(\w+)\})$/.exec(part.text) ?? [];
    const name = bare ?? braced;
    return name ? this.#value(name) : UNKNOWN;
  }
}

/** Reads a shell script for a call of Amazon Linux 2's bootstrap.sh. */
export function readShell(text: string, settings: KubeletSettings) {
  const tree = parse(text);
  if (tree.errors?.length) return settings.missed("both", "a shell script has a syntax error");
  const script = new Script();
  script.visit(tree, true);
  noteMentions(script.others.join("\n"), "a shell script", settings);
  const [bootstrap, second] = script.bootstraps;
  if (!bootstrap) return;
  settings.found("bootstrap.sh", "al2");
  if (second) return settings.missed("both", "bootstrap.sh is called in more than one way");

  // Every option takes a value, and the one argument that is not an option is the cluster's name.
  const options = new Map<string, string>();
  const args = [...bootstrap.args];
  let named = false;
  for (let arg = args.shift(); arg !== undefined; arg = args.shift()) {
    if (/^--[\w-]+$/.test(arg)) options.set(arg, args.shift() ?? "");
    else if (!named) named = true;
    else if (arg.includes(UNKNOWN) || arg.includes("--")) {
      settings.missed("both", "some arguments of bootstrap.sh are computed at boot");
    }
  }
  if (options.get("--use-max-pods") === "false") settings.maxPods = 110;
  settings.instanceStore ||= options.get("--local-disks") === "raid0";
  readKubeletFlags(options.get("--kubelet-extra-args") ?? bootstrap.inherited, settings);
}
