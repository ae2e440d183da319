export type { AwsClients, AwsPool, AwsProviderOptions } from "./options.ts";
export { awsProvider } from "./provider.ts";
