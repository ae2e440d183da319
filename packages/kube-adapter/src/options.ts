import { BellowsError, type Clock } from "@bellows/core";

/** What every function that talks to the API server takes. */
export interface ConnectionOptions {
  /** How long one request may take, in milliseconds. Default: 30,000. */
  requestTimeoutMs?: number;
  /** Default: the system clock. */
  clock?: Clock;
}

/** What an option must be. */
export interface Rule {
  must: string;
  holds(value: unknown): boolean;
  required?: boolean;
}

const hasMethods = (value: unknown, ...names: string[]) =>
  names.every((name) => typeof (value as Record<string, unknown> | null)?.[name] === "function");
const matching = (pattern: RegExp, must: string): Rule => ({
  must,
  holds: (value) => typeof value === "string" && pattern.test(value),
});

export const is = {
  atLeast: (least: number): Rule => ({
    must: `a whole number from ${least} to ${2 ** 31 - 1}`,
    holds: (value) => Number.isInteger(value) && Number(value) >= least && Number(value) < 2 ** 31,
  }),
  namespace: matching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "a namespace's name"),
  name: matching(/^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/, "an object's name"),
  text: matching(/\S/, "a text that is not empty"),
  boolean: { must: "true or false", holds: (value) => typeof value === "boolean" },
  function: { must: "a function", holds: (value) => typeof value === "function" },
  signal: { must: "an AbortSignal", holds: (value) => hasMethods(value, "throwIfAborted", "addEventListener") },
  logger: { must: "a Logger", holds: (value) => hasMethods(value, "debug", "info", "warn", "error") },
} satisfies Record<string, Rule | ((least: number) => Rule)>;

export const required = (rule: Rule): Rule => ({ ...rule, required: true });

const CONNECTION: Record<keyof ConnectionOptions, Rule> = {
  requestTimeoutMs: is.atLeast(1),
  clock: { must: "a Clock", holds: (value) => hasMethods(value, "now", "sleep") },
};

/** Refuses unknown, missing and impossible options by name. */
export function checkOptions<Options extends ConnectionOptions>(
  caller: string,
  options: Options,
  own: Record<Exclude<keyof Options, keyof ConnectionOptions>, Rule>,
): void {
  const refuse = (problem: string) => new BellowsError("invalid-option", `${caller}: ${problem}`);
  if (typeof options !== "object" || options === null) throw refuse("options must be an object");
  const rules: Record<string, Rule> = { ...own, ...CONNECTION };
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(rules, name));
  if (unknown) throw refuse(`unknown option ${unknown}; the options are ${Object.keys(rules).join(", ")}`);
  for (const [name, rule] of Object.entries(rules)) {
    const value = options[name as keyof Options];
    if (value === undefined ? rule.required : !rule.holds(value)) {
      throw refuse(`${name} must be ${rule.must}, not ${typeof value === "object" ? "this object" : String(value)}`);
    }
  }
}
