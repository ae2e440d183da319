import { BellowsError, type CloudProvider } from "@bellows/core";
import { type AwsProviderOptions, checkOptions } from "./options.ts";

/** Makes a provider for EC2 Auto Scaling groups. It checks its options at once, and calls AWS only when used. */
export function awsProvider(options: AwsProviderOptions): Required<CloudProvider> {
  checkOptions(options);
  throw new BellowsError("internal", "The AWS provider has only its options so far");
}
