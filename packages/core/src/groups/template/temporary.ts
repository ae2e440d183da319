// Well-known marks of one node or one moment. They only speed things up: an unknown one is told by how it behaves.

import type { Taint } from "../../api/cluster.ts";
import type { Settings } from "../../model/settings.ts";
import { isOurs } from "../../model/taints.ts";

const STARTUP =
  /^(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\/|^readiness\.k8s\.io\/|\/(agent-)?not-ready$|\/(uninitialized|unregistered|network-unavailable)$/;
const DISRUPTION =
  /^aws-node-termination-handler\/|^karpenter\.sh\/disrupt|impending-node-termination$|\/(shutdown|out-of-service)$|^weave\.works\/kured/;
const STATUS = /^status-taint\.cluster-autoscaler\.kubernetes\.io\/|^node\.(cloudprovider\.)?kubernetes\.io\//;

export const isStartupTaint = ({ key }: Taint, { templates }: Settings): boolean =>
  STARTUP.test(key) ||
  templates.startupTaints.includes(key) ||
  templates.startupTaintPrefixes.some((prefix) => key.startsWith(prefix));

/** Whether the taint says that someone else is about to empty or end the node. */
export const isDisruptionTaint = ({ key }: Taint): boolean => DISRUPTION.test(key);

export const isTemporaryTaint = (taint: Taint, settings: Settings): boolean =>
  isOurs(taint) ||
  isStartupTaint(taint, settings) ||
  isDisruptionTaint(taint) ||
  STATUS.test(taint.key) ||
  settings.templates.statusTaints.includes(taint.key);

export const sameTaint = (a: Taint, b: Taint): boolean =>
  a.key === b.key && a.effect === b.effect && (a.value ?? "") === (b.value ?? "");

export const isTemporaryLabel = (key: string): boolean =>
  /^aws-node-termination-handler\/|exclude-from-external-load-balancers$|exclude-balancer$|instance-id$/.test(key);

/** Whether the label's value may be expected to differ between zones. */
export const isZonalLabel = (key: string): boolean => /zone|subnet|eniConfig/i.test(key);

export const isSizeLabel = (key: string): boolean => /instance-(type|family|size|cpu|memory|generation)/.test(key);

/** Whether the label is one that Kubernetes's own components set. */
export const isSystemLabel = (key: string): boolean =>
  /^((beta|node|topology|failure-domain\.beta)\.)?kubernetes\.io\/|^topology\./.test(key);
