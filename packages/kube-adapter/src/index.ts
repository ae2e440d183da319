export type { KubeConfigLike } from "./api/credentials.ts";
export { type KubeClusterOptions, kubeCluster } from "./cluster.ts";
export {
  type ConfigMapData,
  type FollowConfigMapOptions,
  followConfigMap,
  type ReadConfigMapOptions,
  readConfigMap,
} from "./config-map.ts";
export { type LeaderOptions, runAsLeader } from "./leader.ts";
export type { ConnectionOptions } from "./options.ts";
export type { Problem, Readiness } from "./readiness/findings.ts";
export { checkReadiness, type ReadinessOptions } from "./readiness/readiness.ts";
export { type ReportOptions, reportToCluster } from "./report/reporter.ts";
export { type DeleteStatusOptions, deleteStatusConfigMap } from "./report/status-config-map.ts";
