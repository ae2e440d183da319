export type { AwsClients, AwsProviderOptions } from "./options.ts";
export { awsProvider } from "./provider.ts";
