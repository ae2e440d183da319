import {
  BellowsError,
  type CloudProvider,
  type Logger,
  type NodeGroup,
  type Options,
  resolveOptions,
} from "@bellows/core";
import { at, badFlag } from "../errors.ts";
import type { Flags } from "../flags/parse.ts";
import { READERS } from "../flags/values.ts";
import { duration } from "../print/text.ts";
import type { Terminal } from "../terminal.ts";

/** A provider that may hold a connection. */
export type Provider = CloudProvider & { close?(): Promise<void> };

const AWS_FLAGS = ["node-group-auto-discovery", "nodes", "price", "aws-launch-instances", "aws-interruption-queue"];

function readPrice(text: string): [string, number] {
  const [, key, amount = ""] = /^(.+)=(.*)$/.exec(text) ?? [];
  if (!key) throw badFlag(`${JSON.stringify(text)} is not NAME=DOLLARS`);
  return [key, READERS.number(amount)];
}

async function aws(flags: Flags, { env }: Terminal, logger?: Logger): Promise<Provider> {
  if (flags.text("cloud-config")) {
    throw badFlag(
      "--cloud-config is not read for aws. Set the region and endpoints as for any AWS SDK, by AWS_REGION and AWS_ENDPOINT_URL",
    );
  }
  const [discover, nodes] = [flags.list("node-group-auto-discovery"), flags.list("nodes")];
  if (discover.length + nodes.length === 0) {
    throw badFlag("--cloud-provider=aws needs --node-group-auto-discovery=asg:tag=KEY or --nodes=MIN:MAX:NAME");
  }
  const prices = Object.fromEntries(at("--price", () => flags.list("price").map(readPrice)));
  const { awsProvider } = await import("@bellows/cloudprovider-aws");
  const isProxied = Object.keys(env).some((name) => /^https?_proxy$/i.test(name) && env[name]);
  const interruptionQueue = flags.text("aws-interruption-queue") || undefined;
  const clients = isProxied
    ? await (await import("./aws-clients.ts")).proxiedClients(env, interruptionQueue !== undefined)
    : undefined;
  return at(`--${AWS_FLAGS.filter((name) => flags.has(name)).join(", --")}`, () =>
    awsProvider({
      discover,
      nodes,
      prices,
      launchInstances: flags.bool("aws-launch-instances"),
      interruptionQueue,
      clients,
      logger,
    }),
  );
}

async function externalGrpc(flags: Flags): Promise<Provider> {
  const foreign = AWS_FLAGS.find((name) => flags.has(name));
  if (foreign) throw badFlag(`--${foreign} is for aws. An externalgrpc server chooses and describes its own groups`);
  if (!flags.text("cloud-config")) throw badFlag("--cloud-provider=externalgrpc needs --cloud-config=FILE");
  const { externalGrpcProvider, readCloudConfig } = await import("@bellows/cloudprovider-externalgrpc");
  return externalGrpcProvider(await readCloudConfig(flags.text("cloud-config")));
}

/** The provider that the flags name. Only its own client library is loaded. */
export async function connectProvider(flags: Flags, terminal: Terminal, logger?: Logger): Promise<Provider> {
  if (!flags.has("cloud-provider")) throw badFlag("--cloud-provider is missing: give aws or externalgrpc");
  return flags.text("cloud-provider") === "aws" ? aws(flags, terminal, logger) : externalGrpc(flags);
}

/** Reads the cloud's groups once. */
export async function readCloudGroups(flags: Flags, terminal: Terminal, options: Options): Promise<NodeGroup[]> {
  const provider = await connectProvider(flags, terminal);
  const limitMs = Math.min(Math.ceil(resolveOptions(options).requestTimeoutMs ?? 0), 2 ** 31 - 1);
  const signal = AbortSignal.timeout(limitMs);
  try {
    return await provider.listGroups(signal);
  } catch (cause) {
    if (!signal.aborted) throw cause;
    throw new BellowsError("timeout", `the cloud did not list its node groups within ${duration(limitMs)}`, { cause });
  } finally {
    await provider.close?.();
  }
}
