export type { ClusterApiProviderOptions } from "./options.ts";
export { clusterApiProvider } from "./provider.ts";
