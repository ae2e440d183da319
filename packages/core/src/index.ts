export { createSnapshot, type Snapshot } from "./cluster/snapshot.ts";
export { BellowsError, type ErrorCode } from "./errors.ts";
export type {
  DrainHook,
  DrainRequest,
  DrainVerdict,
  EvictionRule,
  Expander,
  Expansion,
  Extensions,
  NodeInfo,
  PendingPodFilter,
  PodInfo,
  PodTraits,
  Predicate,
  Price,
  Reads,
  Resources,
} from "./extensions.ts";
export { parseDuration } from "./model/duration.ts";
export {
  type GroupDocumentContext,
  groupFromDocument,
  groupToDocument,
  type NodeGroupDocument,
} from "./model/group-document.ts";
export { parseQuantity } from "./model/quantity.ts";
export { resolveOptions } from "./options/resolve.ts";
export type {
  DrainOptions,
  ExpanderName,
  GroupOptions,
  HealthOptions,
  LimitOptions,
  Options,
  RelocationOptions,
  ReplacementOptions,
  ScaleDownOptions,
  ScaleDownThresholds,
  ScaleUpOptions,
  TemplateOptions,
} from "./options/types.ts";
export { plan } from "./plan/plan.ts";
export type {
  GroupBlockCode,
  GroupRefusal,
  PendingCode,
  Reason,
  Refusal,
  RefusalCode,
  StayCode,
} from "./plan/reasons.ts";
export type {
  ClusterStatus,
  GroupStatus,
  Memory,
  NodeCounts,
  OrderPurpose,
  PendingOutcome,
  PendingPod,
  Plan,
  PlanInput,
  Relocation,
  RemovalPurpose,
  ScaleUp,
  UnneededNode,
  Warning,
} from "./plan/types.ts";
export { type Clock, systemClock } from "./ports/clock.ts";
export type {
  Cluster,
  ClusterFeed,
  ClusterWatch,
  EvictionResult,
  KubeObject,
  NodePatch,
  ObjectKind,
  PodRef,
  Taint,
} from "./ports/cluster.ts";
export type { Logger } from "./ports/logger.ts";
export type {
  Cancellation,
  CancelResult,
  CloudProvider,
  FailureKind,
  Instance,
  InstanceRemoval,
  LaunchFailure,
  NodeGroup,
  NodeOrder,
  NodeTemplate,
  OrderResult,
  RemovalResult,
} from "./ports/provider.ts";
export { memoryStateStore, type SaveResult, type StateStore } from "./ports/state-store.ts";
export { createFitChecker, type FitChecker } from "./predicates/fit-checker.ts";
export { createAutoscaler } from "./runtime/autoscaler.ts";
export type { AutoscalerEvents, NodeEvent } from "./runtime/events.ts";
export type { Autoscaler, AutoscalerConfig, Recording } from "./runtime/types.ts";
export {
  createUnneededTimers,
  createUsageTracker,
  type Reservation,
  type UnneededTimer,
  type UnneededTimers,
  type UsageTracker,
} from "./scale-down/standalone.ts";
export type { GroupTemplate } from "./template/build.ts";
export { buildTemplates, type TemplateInput } from "./template/standalone.ts";
