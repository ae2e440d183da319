import { EC2Client } from "@aws-sdk/client-ec2";
import { lazyClient } from "@bellows/core/internal";
import type { AwsClients } from "./options.ts";

export type Clients = Required<Pick<AwsClients, "autoScaling" | "ec2" | "eks">>;

export const clientsOf = (given: AwsClients): Clients => ({
  ec2: given.ec2 ?? new EC2Client({}),
  autoScaling:
    given.autoScaling ??
    lazyClient(async () => new (await import("@aws-sdk/client-auto-scaling")).AutoScalingClient({})),
  eks: given.eks ?? lazyClient(async () => new (await import("@aws-sdk/client-eks")).EKSClient({})),
});
