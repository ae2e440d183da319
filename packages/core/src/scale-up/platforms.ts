// A pod's image may exist for one operating system and architecture only, and nothing in the pod says so.
import { addTo, bump, entry, least } from "../collections.ts";
import { platformOf } from "../model/labels.ts";
import type { Conduct, Pod } from "../model/pod.ts";
import { shortColumn } from "../model/resources.ts";
import type { Pass } from "../plan/pass.ts";
import type { Kind } from "./kinds.ts";
import type { Offer } from "./offer.ts";

/** The same for a Deployment's ReplicaSets, and for a CronJob's Jobs. */
function workloadOf({ owner }: Conduct): string {
  if (!owner) return "";
  const suffix = owner.kind === "ReplicaSet" ? /-[^-]{5,10}$/ : /-\d{8,}$/;
  return `${owner.kind}/${owner.name.replace(suffix, "")}`;
}

/**
 * For each pod, the platforms that its workload runs on, or else the cluster's commonest. `undefined` if the groups
 * leave no choice.
 */
export function provenPlatforms({ groups, state, meter }: Pass): ((pod: Pod) => readonly string[]) | undefined {
  const offered = new Set(groups.flatMap(({ templates }) => templates.map(({ labels }) => platformOf(labels))));
  if (offered.size < 2) return undefined;
  const counts = new Map<string, number>();
  for (const { labels } of state.sortedNodes()) bump(counts, platformOf(labels));
  const commonest = [least([...counts.keys()].sort(), (platform) => -(counts.get(platform) ?? 0)) ?? platformOf({})];
  if (counts.size < 2) return () => commonest;

  const workloads = new Map<Conduct, string>();
  const keyOf = ({ namespace, conduct }: Pod) => `${namespace} ${entry(workloads, conduct, () => workloadOf(conduct))}`;
  const running = new Map<string, Set<string>>();
  for (const { name, labels } of state.sortedNodes()) {
    const platform = platformOf(labels);
    const { pods } = state.load(name);
    for (const pod of pods) if (pod.conduct.owner && pod.phase === "Running") addTo(running, keyOf(pod), platform);
    meter.spent += pods.length;
  }
  return (pod) => [...(running.get(keyOf(pod)) ?? commonest)].sort();
}

export const isProven = ({ platforms }: Kind, { platform }: Offer): boolean => platforms?.includes(platform) ?? true;

/** Scales a cost by so little that it only breaks ties, toward a platform that the pods are known to run on. */
export const platformPenalty = (kind: Kind, offer: Offer): number => (isProven(kind, offer) ? 1 : 1 + 1e-6);

/** Drops each offer of another platform that a proven one matches in price and room. */
export function withoutNeedlessPlatforms(kind: Kind, offers: Offer[]): Offer[] {
  if (!kind.platforms) return offers;
  const proven = offers.filter((offer) => isProven(kind, offer));
  const matches = (ours: Offer, theirs: Offer) =>
    ours.group.price <= theirs.group.price && shortColumn(theirs.sample.free, ours.sample.free) < 0;
  return offers.filter((offer) => proven.includes(offer) || !proven.some((ours) => matches(ours, offer)));
}
