import type { Pod } from "../model/pod.ts";
import type { Move } from "../plan/memory.ts";
import { endMove } from "../relocation/move.ts";
import type { Stay } from "../scale-down/eviction-rules.ts";
import type { Act } from "./act.ts";
import { askHook, evictAll, holdNow, podsNowOn } from "./evicting.ts";

/** The live pods, from the API server, on the nodes of the marked pods. */
async function podsBeside(act: Act, marks: Move["leaders"]): Promise<Pod[] | Stay> {
  const cached = marks.flatMap(({ key, uid }) => {
    const pod = act.snapshot.state.pods.get(key);
    return pod?.uid === uid && pod.deletionAt === undefined ? (pod.nodeName ?? []) : [];
  });
  const live: Pod[] = [];
  for (const node of new Set(cached)) {
    const pods = await podsNowOn(act, node);
    if ("code" in pods) return pods;
    live.push(...pods.filter(({ deletionAt }) => deletionAt === undefined));
  }
  return live;
}

const among = (pods: readonly Pod[], marks: Move["leaders"]) =>
  marks.flatMap(({ uid }) => pods.find((pod) => pod.uid === uid) ?? []);

/** The last look before a try's first eviction: whether it may begin, or why the move must end. */
async function mayBegin(act: Act, move: Move): Promise<boolean | Stay> {
  // The scheduler must have seen the taints.
  if (act.now - move.phaseAt < act.settings.drain.settleMs) return false;
  const marks = [...move.leaders, ...move.followers];
  const fresh = await podsBeside(act, marks);
  if ("code" in fresh) return fresh;
  const pods = among(fresh, marks);
  // A tied pod that the cache has yet to show may belong to the family, and the plan must judge it first.
  const isUnseen = ({ key, nodeName, shape }: Pod) =>
    shape.affinity.length > 0 && act.snapshot.state.pods.get(key)?.nodeName !== nodeName;
  if (move.phase === "settling" && (pods.length < marks.length || fresh.some(isUnseen))) return false;
  const node = pods[0]?.nodeName ?? move.from;
  const request = { node, group: act.decision.members.get(node)?.group.name, purpose: "relocation" } as const;
  const verdict = holdNow(act, pods) ?? (await askHook(act, move, request, pods));
  if (verdict !== true || move.phase !== "settling") return verdict;
  Object.assign(move, { phase: "leading", phaseAt: act.now });
  await act.save();
  act.notify("relocationStarted", { from: move.from, to: move.to, pods: pods.map(({ key }) => key) });
  return true;
}

async function advance(act: Act, move: Move): Promise<Stay | undefined> {
  if (move.phase === "tainting") Object.assign(move, { phase: "settling", phaseAt: act.now });
  const isRetry = move.phase === "leading" && move.tries > 1 && (move.evictedAt ?? move.blockedSince) === undefined;
  if (move.phase === "settling" || isRetry) {
    const verdict = await mayBegin(act, move);
    if (verdict !== true) return verdict || undefined;
  }
  const marks = move.phase === "leading" ? move.leaders : move.followers;
  const fresh = await podsBeside(act, marks);
  if ("code" in fresh) return fresh;
  const pods = among(fresh, marks);
  return holdNow(act, pods) ?? evictAll(act, move, pods, "relocation");
}

/** Evicts what the move's present step calls for, once the taints that steer it are in place. */
export async function advanceMove(act: Act, unmarked: ReadonlySet<string>): Promise<void> {
  const { move } = act.memory;
  if (!move || act.paused() || [move.to, ...move.closed, ...move.avoided].some((node) => unmarked.has(node))) return;
  if (act.decision.members.get(move.from)?.group.stale) return;
  const reason = await act.attempt(() => advance(act, move));
  if (reason) endMove(act, move, "given-up", reason.message);
}
