export { readCloudConfig } from "./cloud-config.ts";
export type { ExternalGrpcOptions } from "./options.ts";
export { type ExternalGrpcProvider, externalGrpcProvider } from "./provider.ts";
