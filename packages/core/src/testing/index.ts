export { type NodeGroupOptions, type NodeOptions, node, nodeGroup, type PodOptions, pod } from "./builders.ts";
export { providerContract } from "./contract/suite.ts";
export type { ContractCheck, ContractHarness, ContractResult } from "./contract/types.ts";
export { type ManualClock, manualClock } from "./manual-clock.ts";
