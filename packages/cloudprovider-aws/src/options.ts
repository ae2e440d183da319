import type { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import type { EC2Client } from "@aws-sdk/client-ec2";
import type { EKSClient } from "@aws-sdk/client-eks";
import type { SQSClient } from "@aws-sdk/client-sqs";
import { BellowsError, type Clock, type Logger } from "@bellows/core";
import { check, having } from "@bellows/core/internal";
import { z } from "zod";

/** SDK clients to use. One that is left out is made from the SDK's usual region, credential and endpoint settings. */
export interface AwsClients {
  /** For Auto Scaling groups. Whatever its retry settings, a write that may have arrived is not sent again. */
  autoScaling?: Pick<AutoScalingClient, "send">;
  /** For launch templates, images, instance types and zones. */
  ec2?: Pick<EC2Client, "send">;
  /** For managed node groups. */
  eks?: Pick<EKSClient, "send">;
  /** For the `interruptionQueue`. Its library is loaded only if there is one. */
  sqs?: Pick<SQSClient, "send">;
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
  /** The URL of an SQS queue that gets EC2's events, and that nothing else reads. Default: none, and so no notices. */
  interruptionQueue?: string;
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

function refuse(message: string): never {
  throw new BellowsError("invalid-option", `AWS provider: ${message}`);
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

const client = having("send").optional();
const schema = z
  .strictObject({
    discover: z.array(z.string()),
    nodes: z.array(z.string()),
    prices: z.record(z.string(), z.number().min(0)),
    launchInstances: z.boolean(),
    interruptionQueue: z.url({
      protocol: /^https?$/,
      error: "expected the queue's URL, as aws sqs get-queue-url prints it",
    }),
    clients: z.strictObject({ autoScaling: client, ec2: client, eks: client, sqs: client }),
    clock: having("now", "sleep"),
    logger: having("debug", "info", "warn", "error"),
  })
  .partial();

/** Refuses an unknown or impossible option by name, and says which groups the rest select. */
export function checkOptions(options: AwsProviderOptions): Selection {
  const { discover = [], nodes = [] } = check(schema, options, "AWS provider", "invalid-option");
  const tagSets = discover.map(readTags);
  const named = readNames(nodes);
  if (tagSets.length + named.size === 0) refuse("give discover (asg:tag=KEY) or nodes (MIN:MAX:NAME) to select groups");
  return { tagSets, named };
}
