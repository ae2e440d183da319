import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { EC2Client } from "@aws-sdk/client-ec2";
import { EKSClient } from "@aws-sdk/client-eks";
import { PricingClient } from "@aws-sdk/client-pricing";
import { REGION } from "./catalog.ts";

/** The SDK's usual settings, pointed at a loopback endpoint and away from any real account or metadata service. */
export const environmentFor = (endpoint: string) => ({
  AWS_ENDPOINT_URL: endpoint,
  AWS_REGION: REGION,
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
});

/** Real SDK clients for a loopback endpoint, by default with their usual retries. */
export function clientsFor(endpoint: string, maxAttempts = 3) {
  // The SDK has no other switch for it.
  process.env.AWS_EC2_METADATA_DISABLED = "true";
  const config = {
    endpoint,
    region: REGION,
    credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
    defaultsMode: "standard" as const,
    maxAttempts,
  };
  return {
    autoScaling: new AutoScalingClient(config),
    ec2: new EC2Client(config),
    eks: new EKSClient(config),
    pricing: new PricingClient(config),
  };
}
