import type { Blocker } from "../disruption/eviction-rules.ts";
import { endMove } from "../disruption/methods/relocation/move.ts";
import type { Move } from "../memory/stored.ts";
import type { Pod } from "../model/pod.ts";
import type { ExecutionContext } from "./context.ts";
import { askHook, evictAll, holdNow, podsNowOn } from "./evicting.ts";

/** The live pods, from the API server, on the nodes of the marked pods. */
async function podsBeside(context: ExecutionContext, marks: Move["leaders"]): Promise<Pod[] | Blocker> {
  const cached = marks.flatMap(({ key, uid }) => {
    const pod = context.snapshot.state.pods.get(key);
    return pod?.uid === uid && pod.deletionAt === undefined ? (pod.nodeName ?? []) : [];
  });
  const live: Pod[] = [];
  for (const node of new Set(cached)) {
    const pods = await podsNowOn(context, node);
    if ("code" in pods) return pods;
    live.push(...pods.filter(({ deletionAt }) => deletionAt === undefined));
  }
  return live;
}

const among = (pods: readonly Pod[], marks: Move["leaders"]) =>
  marks.flatMap(({ uid }) => pods.find((pod) => pod.uid === uid) ?? []);

/** The last look before a try's first eviction: whether it may begin, or why the move must end. */
async function mayBegin(context: ExecutionContext, move: Move): Promise<boolean | Blocker> {
  // The scheduler must have seen the taints.
  if (context.now - move.phaseAt < context.settings.drain.settleMs) return false;
  const marks = [...move.leaders, ...move.followers];
  const fresh = await podsBeside(context, marks);
  if ("code" in fresh) return fresh;
  const pods = among(fresh, marks);
  // A tied pod that the cache has yet to show may belong to the family, and the plan must judge it first.
  const isUnseen = ({ key, nodeName, shape }: Pod) =>
    shape.affinity.length > 0 && context.snapshot.state.pods.get(key)?.nodeName !== nodeName;
  if (move.phase === "settling" && (pods.length < marks.length || fresh.some(isUnseen))) return false;
  const node = pods[0]?.nodeName ?? move.from;
  const request = { node, group: context.decision.managedNodes.get(node)?.group.name, purpose: "relocation" } as const;
  const verdict = holdNow(context, pods) ?? (await askHook(context, move, request, pods));
  if (verdict !== true || move.phase !== "settling") return verdict;
  Object.assign(move, { phase: "leading", phaseAt: context.now });
  await context.save();
  context.emit("relocationStarted", { from: move.from, to: move.to, pods: pods.map(({ key }) => key) });
  return true;
}

async function advance(context: ExecutionContext, move: Move): Promise<Blocker | undefined> {
  if (move.phase === "tainting") Object.assign(move, { phase: "settling", phaseAt: context.now });
  const isRetry = move.phase === "leading" && move.tries > 1 && (move.evictedAt ?? move.blockedSince) === undefined;
  if (move.phase === "settling" || isRetry) {
    const verdict = await mayBegin(context, move);
    if (verdict !== true) return verdict || undefined;
  }
  const marks = move.phase === "leading" ? move.leaders : move.followers;
  const fresh = await podsBeside(context, marks);
  if ("code" in fresh) return fresh;
  const pods = among(fresh, marks);
  return holdNow(context, pods) ?? evictAll(context, move, pods, "relocation");
}

/** Evicts what the move's present step calls for, once the taints that steer it are in place. */
export async function advanceMove(context: ExecutionContext, unmarked: ReadonlySet<string>): Promise<void> {
  const { move } = context.memory;
  if (!move || context.paused() || [move.to, ...move.closed, ...move.avoided].some((node) => unmarked.has(node)))
    return;
  if (context.decision.managedNodes.get(move.from)?.group.stale) return;
  const reason = await context.attempt(() => advance(context, move));
  if (reason) endMove(context, move, "given-up", reason.message);
}
