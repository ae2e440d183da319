// Device selectors: CEL with Kubernetes's quantities and versions.

import type * as Cel from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import type { DeviceAttribute } from "../../api/devices.ts";
import type { Device } from "../../model/devices.ts";
import { entry } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { Interner } from "../../util/interner.ts";
import { defineValues, Quantity, Semver } from "./cel-values.ts";

/** A compiled expression. It answers with text where the scheduler would fail. */
export interface DeviceSelector {
  /** Why it cannot be evaluated on any device. */
  readonly problem?: string;
  test(device: Device): boolean | string;
}

/** Loops within loops multiply their cost, which the API server bounds and a file does not. */
const MOST_NESTED_LOOPS = 2;
const LOOPS = new Set(["all", "exists", "exists_one", "map", "filter"]);
/** The library's `matches` is JavaScript's, which backtracks and differs from Go's. Calls to it are given this name. */
const MATCHES = "matchesRe2";

let environment: Cel.Environment | undefined;

/** Planning is synchronous, so the library is required rather than imported. */
function load(): Cel.Environment {
  const cel: typeof Cel = process.getBuiltinModule("node:module").createRequire(import.meta.url)(
    "@marcbachmann/cel-js",
  );
  const patterns = new Interner<RE2JS>();
  const matches = (text: string, pattern: string) => patterns.share(pattern, () => RE2JS.compile(pattern)).test(text);
  return defineValues(new cel.Environment({ enableOptionalTypes: true }))
    .registerVariable("device", "map<string, dyn>")
    .registerFunction(`string.${MATCHES}(string): bool`, matches)
    .registerFunction(`${MATCHES}(string, string): bool`, matches);
}

type Visit = (node: Cel.ASTNode, loops: number) => void;

function walk(part: unknown, visit: Visit, loops = 0): void {
  if (Array.isArray(part)) for (const each of part) walk(each, visit, loops);
  if (typeof part !== "object" || part === null || !("op" in part)) return;
  const node = part as Cel.ASTNode;
  visit(node, loops);
  if (node.op !== "rcall") walk(node.args, visit, loops);
  else {
    walk(node.args[1], visit, loops);
    walk(node.args[2], visit, loops + Number(LOOPS.has(node.args[0])));
  }
}

/** The library's `has` takes no index, and nearly every selector has one. `has(a[b].c)` becomes `(a[b].?c).hasValue()`. */
function withoutHas(cel: Cel.Environment, expression: string): string {
  const text = expression.split("");
  walk(cel.parse(expression).ast, (node) => {
    const [field] = node.op === "call" && node.args[0] === "has" ? node.args[1] : [];
    if (field?.op !== ".") return;
    text.fill("", node.start, node.start + "has".length);
    text[expression.lastIndexOf(".", field.end - 1)] += "?";
    text[node.end - 1] += ".hasValue()";
  });
  return text.join("");
}

function adapt(node: Cel.ASTNode, loops: number): void {
  if (loops > MOST_NESTED_LOOPS) throw new Error(`loops are nested more than ${MOST_NESTED_LOOPS} deep`);
  if ((node.op === "call" || node.op === "rcall") && node.args[0] === "matches") node.args[0] = MATCHES;
}

/** Values by domain and name. A domain that the device lacks is empty, and no error. */
function byDomain<Value>(values: Readonly<Record<string, Value>>, convert: (value: Value) => unknown) {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [qualified, value] of Object.entries(values)) {
    const [domain = "", name = ""] = qualified.split("/");
    entry(domains, domain, () => new Map()).set(name, convert(value));
  }
  return Object.assign(new Map(domains), { get: (domain: string) => domains.get(domain) ?? new Map() });
}

function attributeValue(value: DeviceAttribute): unknown {
  if (typeof value === "object") return new Semver(value.version);
  return typeof value === "number" ? BigInt(value) : value;
}

const variablesOf = ({ driver, attributes, capacity }: Device) => ({
  device: {
    driver,
    attributes: byDomain(attributes, attributeValue),
    capacity: byDomain(capacity, (amount) => Quantity.of(amount)),
  },
});

const firstLine = (error: unknown) => messageOf(error).split("\n")[0] ?? "";

function compile(expression: string): DeviceSelector {
  try {
    environment ??= load();
    const evaluate = environment.parse(withoutHas(environment, expression));
    walk(evaluate.ast, adapt);
    const { error } = evaluate.check();
    if (error) throw error;
    const answerFor = (device: Device) => {
      try {
        const answer: unknown = evaluate(variablesOf(device));
        return typeof answer === "boolean" ? answer : "it gives neither true nor false";
      } catch (error) {
        return firstLine(error);
      }
    };
    const answers = new WeakMap<Device, boolean | string>();
    return { test: (device) => entry(answers, device, () => answerFor(device)) };
  } catch (error) {
    return { problem: firstLine(error), test: () => firstLine(error) };
  }
}

const selectors = new Interner<DeviceSelector>();

/** It remembers its answers for as long as something holds it. */
export const selectorFor = (expression: string): DeviceSelector =>
  selectors.share(expression, () => compile(expression));
