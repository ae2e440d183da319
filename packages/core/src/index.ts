export { createSnapshot, type Snapshot } from "./cluster/snapshot.ts";
export { BellowsError, type ErrorCode } from "./errors.ts";
export type * from "./extensions.ts";
export { parseDuration } from "./model/duration.ts";
export {
  type GroupDocumentContext,
  groupFromDocument,
  groupToDocument,
  type NodeGroupDocument,
} from "./model/group-document.ts";
export { parseQuantity } from "./model/quantity.ts";
export { resolveOptions } from "./options/resolve.ts";
export type * from "./options/types.ts";
export { plan } from "./plan/plan.ts";
export type * from "./plan/reasons.ts";
export type * from "./plan/types.ts";
export { type Clock, systemClock } from "./ports/clock.ts";
export type * from "./ports/cluster.ts";
export type { Logger } from "./ports/logger.ts";
export type * from "./ports/provider.ts";
export { memoryStateStore, type SaveResult, type StateStore } from "./ports/state-store.ts";
export { createFitChecker, type FitChecker } from "./predicates/fit-checker.ts";
export { createAutoscaler } from "./runtime/autoscaler.ts";
export type { AutoscalerEvents, NodeEvent } from "./runtime/events.ts";
export type * from "./runtime/types.ts";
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
