import type { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import type { EC2Client } from "@aws-sdk/client-ec2";
import type { EKSClient } from "@aws-sdk/client-eks";
import { BellowsError, type Clock, type Logger } from "@bellows/core";

/** SDK clients to use. One that is left out is made from the SDK's usual region, credential and endpoint settings. */
export interface AwsClients {
  /** For Auto Scaling groups. Whatever its retry settings, a write that may have arrived is not sent again. */
  autoScaling?: Pick<AutoScalingClient, "send">;
  /** For launch templates, images, instance types and zones. */
  ec2?: Pick<EC2Client, "send">;
  /** For managed node groups. */
  eks?: Pick<EKSClient, "send">;
}

/** What `awsProvider` takes. Give `discover`, `nodes` or both. */
export interface AwsProviderOptions {
  /** Tags, as `asg:tag=KEY[=VALUE],...`. A group is managed if it has every tag of any one entry. Default: none. */
  discover?: readonly string[];
  /** Groups by name, as `MIN:MAX:NAME`. These bounds narrow the group's own. Default: none. */
  nodes?: readonly string[];
  /** Dollars an hour for one node, by group name, instance type (on-demand) or `spot:TYPE`. Default: none. */
  prices?: Readonly<Record<string, number>>;
  /** Whether LaunchInstances is used to put nodes into one zone of a multi-zone group. Default: true. */
  launchInstances?: boolean;
  /** Default: clients made from the SDK's usual settings. */
  clients?: AwsClients;
  /** Default: the system clock. */
  clock?: Clock;
  /** Gets a line for every write to AWS. Default: none. */
  logger?: Logger;
}

/** Which groups are managed. A tag without a value matches any. */
export interface Selection {
  tagSets: { key: string; value?: string }[][];
  named: Map<string, { min: number; max: number }>;
}

const OPTIONS = ["discover", "nodes", "prices", "launchInstances", "clients", "clock", "logger"];

function refuse(message: string): never {
  throw new BellowsError("invalid-option", `AWS provider: ${message}`);
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function requireMethods(name: string, value: unknown, methods: string[]) {
  if (value === undefined || (isObject(value) && methods.every((method) => typeof value[method] === "function")))
    return;
  refuse(`${name} must be an object with ${methods.join(", ")}`);
}

function listOf(name: string, value: unknown = []): string[] {
  if (Array.isArray(value) && value.every((entry) => typeof entry === "string")) return value;
  refuse(`${name} must be a list of strings`);
}

function readTags(spec: string): Selection["tagSets"][number] {
  const entries = /^asg:tag=(.+)$/.exec(spec)?.[1]?.split(",") ?? [""];
  return entries.map((entry) => {
    const [, key, value] = /^([^=]+)(?:=(.*))?$/.exec(entry) ?? [];
    if (!key) refuse(`discover has ${JSON.stringify(spec)}, which is not of the form asg:tag=KEY[=VALUE],...`);
    return { key, value: value || undefined };
  });
}

function readNames(specs: string[]): Selection["named"] {
  const named: Selection["named"] = new Map();
  for (const spec of specs) {
    const [, min, max, name] = /^(\d{1,9}):(\d{1,9}):(.+)$/.exec(spec) ?? [];
    if (!name) refuse(`nodes has ${JSON.stringify(spec)}, which is not of the form MIN:MAX:NAME`);
    if (Number(min) > Number(max)) refuse(`nodes has ${JSON.stringify(spec)}, whose minimum is above its maximum`);
    if (named.has(name)) refuse(`nodes names the group ${name} twice`);
    named.set(name, { min: Number(min), max: Number(max) });
  }
  return named;
}

/** Refuses an unknown or impossible option by name, and says which groups the rest select. */
export function checkOptions(options: AwsProviderOptions): Selection {
  if (!isObject(options as unknown)) refuse("the options must be an object with discover or nodes");
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) refuse(`there is no option ${unknown}; there are ${OPTIONS.join(", ")}`);
  const { prices = {}, clients = {}, launchInstances = true } = options;
  if (typeof launchInstances !== "boolean") refuse("launchInstances must be true or false");
  if (!isObject(prices)) refuse("prices must be an object of dollars an hour");
  for (const [name, price] of Object.entries(prices)) {
    if (!Number.isFinite(price) || price < 0) refuse(`prices[${JSON.stringify(name)}] must be a number, 0 or more`);
  }
  if (!isObject(clients)) refuse("clients must be an object of SDK clients");
  for (const [name, client] of Object.entries(clients)) {
    if (!["autoScaling", "ec2", "eks"].includes(name)) refuse(`clients.${name} is not one of autoScaling, ec2, eks`);
    requireMethods(`clients.${name}`, client, ["send"]);
  }
  requireMethods("clock", options.clock, ["now", "sleep"]);
  requireMethods("logger", options.logger, ["debug", "info", "warn", "error"]);
  const tagSets = listOf("discover", options.discover).map(readTags);
  const named = readNames(listOf("nodes", options.nodes));
  if (tagSets.length + named.size === 0) refuse("give discover (asg:tag=KEY) or nodes (MIN:MAX:NAME) to select groups");
  return { tagSets, named };
}
