import type { AwsClients } from "@bellows/cloudprovider-aws";
import { lazyClient } from "@bellows/core/internal";
import { ProxyAgent } from "proxy-agent";
import type { Terminal } from "../terminal.ts";
import { proxyFor } from "./proxy.ts";

/** SDK clients that go through the environment's proxy, which the SDK does not do by itself. Each is loaded when first used. */
export function proxiedClients(env: Terminal["env"]): AwsClients {
  const agent = new ProxyAgent({ keepAlive: true, getProxyForUrl: (url) => proxyFor(url, env) });
  const config = () => ({ requestHandler: { httpAgent: agent, httpsAgent: agent } });
  return {
    autoScaling: lazyClient(async () => new (await import("@aws-sdk/client-auto-scaling")).AutoScalingClient(config())),
    ec2: lazyClient(async () => new (await import("@aws-sdk/client-ec2")).EC2Client(config())),
    eks: lazyClient(async () => new (await import("@aws-sdk/client-eks")).EKSClient(config())),
    sqs: lazyClient(async () => new (await import("@aws-sdk/client-sqs")).SQSClient(config())),
    // Every region's prices are served from there.
    pricing: lazyClient(
      async () => new (await import("@aws-sdk/client-pricing")).PricingClient({ ...config(), region: "us-east-1" }),
    ),
  };
}
