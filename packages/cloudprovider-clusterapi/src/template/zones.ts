import type { Group } from "../group.ts";
import { machineSpecOf } from "../objects.ts";
import { Annotations, as } from "./annotations.ts";

export const ZONE = "topology.kubernetes.io/zone";

/** Where a failure domain is not what nodes carry as their zone: Azure's `1` is `eastus-1`, and Hetzner's `fsn1` is `fsn1-dc14`. */
const OTHER_NAMES = /^(Azure|HCloud|Hetzner)/;

/** The zone label that the group declares, or else its failure domains. An empty label says that its nodes have none. */
export function zonesOf(group: Group): string[] {
  const declared = new Map(new Annotations(group).many("labels", as.label)).get(ZONE);
  if (declared !== undefined) return declared ? [declared] : [];
  const { failureDomain, infrastructureRef } = machineSpecOf(group.owner);
  if (OTHER_NAMES.test(infrastructureRef?.kind ?? "")) return [];
  const ofPool = group.owner.spec?.failureDomains ?? [];
  return [...new Set(ofPool.length > 0 ? ofPool : [failureDomain ?? ""])].filter(Boolean).sort();
}
