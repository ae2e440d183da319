import type { PendingPod } from "../api/plan.ts";
import { ownerOf, type Pod } from "../model/pod.ts";
import { type Verdict, verdict } from "../scale-up/demand/pending.ts";
import { explain } from "../scale-up/explain.ts";
import { type Placements, stillWaiting } from "../scale-up/placements.ts";
import type { PodEquivalenceGroup } from "../scale-up/pod-groups.ts";
import type { Served } from "../scale-up/provision.ts";
import { probeFor } from "../scale-up/unprompted.ts";
import type { FitChecker } from "../scheduler/fit-checker.ts";
import { compareText } from "../util/collections.ts";
import type { Steps } from "../util/steps.ts";

/** Gives the pods that got no place their reasons, and lists every pending pod. `notes` come from relocation. */
export function* reportPending(
  placements: Placements,
  { podGroups, verdicts }: Served,
  notes: ReadonlyMap<PodEquivalenceGroup, Verdict>,
  checker?: FitChecker,
): Steps<PendingPod[]> {
  const { meter } = placements.view;
  for (const podGroup of stillWaiting(podGroups)) {
    const note = notes.get(podGroup);
    const probed = note ? undefined : probeFor(placements, podGroup)?.name;
    let outcome = note;
    if (probed)
      outcome = {
        ...verdict("waiting", "probe", `a node of ${probed} is being launched to learn what it is like`),
        group: probed,
      };
    else if (note?.outcome !== "relocation") outcome = { ...explain(placements, podGroup), ...note };
    for (const pod of podGroup.waiting) if (outcome) verdicts.set(pod, outcome);
    if (meter.due(podGroup.waiting.length)) yield;
  }
  const pods = [...verdicts.keys()]
    .filter(({ nodeName }) => nodeName === undefined)
    .sort((a: Pod, b: Pod) => compareText(a.key, b.key));
  const pending: PendingPod[] = [];
  for (const pod of pods) {
    const entry: PendingPod = { pod: pod.key, uid: pod.uid, owner: ownerOf(pod), ...(verdicts.get(pod) as Verdict) };
    if (checker) entry.fitsOn = checker.fitsOn(pod.key);
    pending.push(entry);
    if (meter.due(5)) yield;
  }
  return pending;
}
