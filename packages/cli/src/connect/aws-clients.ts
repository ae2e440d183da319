import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { EC2Client } from "@aws-sdk/client-ec2";
import { EKSClient } from "@aws-sdk/client-eks";
import type { AwsClients } from "@bellows/cloudprovider-aws";
import { ProxyAgent } from "proxy-agent";
import type { Terminal } from "../terminal.ts";
import { proxyFor } from "./proxy.ts";

/** SDK clients that go through the environment's proxy, which the SDK does not do by itself. */
export async function proxiedClients(env: Terminal["env"], hasQueue: boolean): Promise<AwsClients> {
  const agent = new ProxyAgent({ keepAlive: true, getProxyForUrl: (url) => proxyFor(url, env) });
  const config = () => ({ requestHandler: { httpAgent: agent, httpsAgent: agent } });
  const sqs = hasQueue ? new (await import("@aws-sdk/client-sqs")).SQSClient(config()) : undefined;
  return {
    sqs,
    autoScaling: new AutoScalingClient(config()),
    ec2: new EC2Client(config()),
    eks: new EKSClient(config()),
  };
}
