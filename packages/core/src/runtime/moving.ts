import { groupBy } from "../collections.ts";
import type { Pod } from "../model/pod.ts";
import type { Move } from "../plan/memory.ts";
import { endMove } from "../relocation/move.ts";
import type { Stay } from "../scale-down/eviction-rules.ts";
import type { Act } from "./act.ts";
import { askHook, evictAll, holdNow, podsNowOn } from "./evicting.ts";

/** The marked pods that are still to be evicted, from the API server, or why they may not be. */
async function remaining(act: Act, marks: Move["leaders"]): Promise<Pod[] | Stay> {
  const cached = marks.flatMap(({ key }) => act.snapshot.state.pods.get(key) ?? []);
  const fresh = new Map<string, Pod>();
  for (const node of groupBy(cached, (pod) => pod.nodeName).keys()) {
    const pods = node === undefined ? [] : await podsNowOn(act, node);
    if ("code" in pods) return pods;
    for (const pod of pods) if (pod.deletionAt === undefined) fresh.set(pod.uid, pod);
  }
  const pods = marks.flatMap(({ uid }) => fresh.get(uid) ?? []);
  return holdNow(act, pods) ?? pods;
}

async function advance(act: Act, move: Move): Promise<Stay | undefined> {
  if (move.phase === "tainting") Object.assign(move, { phase: "settling", phaseAt: act.now });
  if (move.phase === "settling") {
    if (act.now - move.phaseAt < act.settings.drain.settleMs) return undefined;
    const pods = await remaining(act, [...move.leaders, ...move.followers]);
    if ("code" in pods) return pods;
    const request = {
      node: move.from,
      group: act.decision.members.get(move.from)?.group.name,
      purpose: "relocation",
    } as const;
    const verdict = await askHook(act, move, request, pods);
    if (verdict !== true) return verdict || undefined;
    Object.assign(move, { phase: "leading", phaseAt: act.now });
    await act.save();
    act.notify("relocationStarted", { from: move.from, to: move.to, pods: pods.map(({ key }) => key) });
  }
  const pods = await remaining(act, move.phase === "leading" ? move.leaders : move.followers);
  return "code" in pods ? pods : evictAll(act, move, pods, "relocation");
}

/** Evicts what the move's present step calls for, once the taints that steer it are in place. */
export async function advanceMove(act: Act, unmarked: ReadonlySet<string>): Promise<void> {
  const { move } = act.memory;
  if (!move || act.paused() || [move.to, ...move.closed, ...move.avoided].some((node) => unmarked.has(node))) return;
  if (act.decision.members.get(move.from)?.group.stale) return;
  const reason = await act.attempt(() => advance(act, move));
  if (reason) endMove(act, move, "given-up", reason.message);
}
