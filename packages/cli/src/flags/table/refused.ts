import type { Flag } from "../types.ts";

/** Flags that cannot be ignored without changing what happens to nodes. Only their `harmless` value is accepted. */
// biome-ignore format: one flag a line
export const REFUSED: readonly Flag[] = [
  { name: "async-node-groups", type: "bool", harmless: "false", help: "Bellows does not create or delete node groups." },
  { name: "node-autoprovisioning-enabled", type: "bool", harmless: "false", help: "Bellows does not create or delete node groups." },
  { name: "balancing-label", type: "list", help: "Groups are balanced by size, price and the pods that they suit, not by chosen labels." },
  { name: "bypassed-scheduler-names", type: "csv", help: "A pod gets a node only after its scheduler has marked it unschedulable." },
  { name: "capacity-quotas-enabled", type: "bool", harmless: "false", help: "CapacityQuota objects are not read. Use the cluster's limits." },
  { name: "drain-priority-config", type: "text", help: "Pods are not evicted in order of priority. `--max-graceful-termination-sec` sets one limit for all." },
  { name: "enable-proactive-scaleup", type: "bool", harmless: "false", help: "Nodes are ordered only for pods that exist." },
  { name: "force-delete-failed-nodes", type: "bool", harmless: "false", help: "A group is never taken below its minimum size." },
  { name: "force-delete-unregistered-nodes", type: "bool", harmless: "false", help: "A group is never taken below its minimum size." },
  { name: "force-ds", type: "bool", harmless: "false", help: "Room is kept for DaemonSet pods, but a group is not ruled out because one of them would not fit." },
  { name: "grpc-expander-url", type: "text", help: "There is no gRPC expander. Embed Bellows and pass an `expander` function." },
  { name: "leader-elect-resource-lock", type: "text", harmless: "leases", help: "Only a Lease can be the lock." },
  { name: "min-replica-count", type: "int", harmless: "0", help: "Replica counts are not read. Protect small workloads with a PodDisruptionBudget." },
  { name: "scale-up-from-zero", type: "bool", harmless: "true", help: "A cluster with no ready nodes is always grown." },
  { name: "scheduler-config-file", type: "text", help: "The filters are kube-scheduler's default ones. Embed Bellows to add a `Predicate`." },
];
