import { compareText } from "../collections.ts";
import { ownerOf, type Pod } from "../model/pod.ts";
import type { FitChecker } from "../predicates/fit-checker.ts";
import { type Board, stillWaiting } from "../scale-up/board.ts";
import { explain } from "../scale-up/explain.ts";
import type { Kind } from "../scale-up/kinds.ts";
import type { Served } from "../scale-up/serve.ts";
import { type Verdict, verdict } from "../scale-up/triage.ts";
import { probeFor } from "../scale-up/unprompted.ts";
import type { Steps } from "../steps.ts";
import type { PendingPod } from "./types.ts";

/** Gives the pods that got no place their reasons, and lists every pending pod. `notes` come from relocation. */
export function* reportPending(
  board: Board,
  { kinds, verdicts }: Served,
  notes: ReadonlyMap<Kind, Verdict>,
  checker?: FitChecker,
): Steps<PendingPod[]> {
  const { meter } = board.pass;
  for (const kind of stillWaiting(kinds)) {
    const note = notes.get(kind);
    const probed = note ? undefined : probeFor(board, kind)?.name;
    let outcome = note;
    if (probed)
      outcome = {
        ...verdict("waiting", "probe", `a node of ${probed} is being launched to learn what it is like`),
        group: probed,
      };
    else if (note?.outcome !== "relocation") outcome = { ...explain(board, kind), ...note };
    for (const pod of kind.waiting) if (outcome) verdicts.set(pod, outcome);
    if (meter.due(kind.waiting.length)) yield;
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
