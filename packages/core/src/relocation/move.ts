// Follows the one move that is evicting pods. The scheduler makes the placements, so each step is checked.
import type { Slot } from "../cluster/slot.ts";
import { HOSTNAME } from "../model/labels.ts";
import { ownerOf, type Pod } from "../model/pod.ts";
import { hold, type Move } from "../plan/memory.ts";
import type { Journal, Pass } from "../plan/pass.ts";
import { schedulerScore } from "../scale-down/rehearsal.ts";
import type { Remedy } from "./remedies.ts";

/** How long a family is left alone after its first move; it doubles with each further one. */
const REST_MS = 5 * 60_000;

const ownerKey = (pod: Pod) => `${pod.namespace}/${ownerOf(pod)}`;
const markOf = (pod: Pod) => ({ key: pod.key, uid: pod.uid, owner: ownerKey(pod) });

export const isEvicting = (move: Move | undefined): boolean => move?.phase === "leading" || move?.phase === "following";

export function endMove(journal: Journal, move: Move, outcome: "done" | "given-up", message: string): void {
  const { memory, now } = journal;
  memory.move = undefined;
  // A family that was moved rests too, so that no mistake can move it round and round.
  const rest = outcome === "done" ? REST_MS / 10 : REST_MS;
  hold(memory, move.key, now, rest, outcome === "done" ? "it was moved a short while ago" : message);
  journal.notify("relocationFinished", { from: move.from, outcome, message });
}

/** The pods that are there, and not terminating, of the owners of the marked pods. */
function siblingsOf({ state, meter }: Pass, marks: Move["leaders"]): Pod[] {
  const owners = new Set(marks.map(({ owner }) => owner));
  const names = new Set(marks.map(({ owner }) => owner.slice(owner.lastIndexOf("/") + 1)));
  const siblings: Pod[] = [];
  meter.spent += state.pods.size / 4;
  for (const pod of state.pods.values()) {
    if (names.has(pod.conduct.owner?.name ?? "") && pod.deletionAt === undefined && owners.has(ownerKey(pod)))
      siblings.push(pod);
  }
  return siblings.sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** The nodes to steer the scheduler away from: those that it would like best among all that accept a leader. */
function bystandersOf(pass: Pass, remedy: Remedy, destinations: readonly Slot[]): string[] {
  const { sandbox, members, settings } = pass;
  const [leader] = remedy.leaders;
  if (!leader || remedy.kind === "make-room") return [];
  const filter = sandbox.filter(leader);
  return destinations
    .filter(
      (slot) =>
        ![remedy.from, ...remedy.to].some(({ index }) => index === slot.index) &&
        members.has(slot.node.name) &&
        filter.accepts(slot),
    )
    .sort((a, b) => schedulerScore(leader, b) - schedulerScore(leader, a))
    .slice(0, settings.relocation.maxBystanders)
    .map(({ node }) => node.name);
}

/** The record of a move that is about to start. `destinations` have the room that there is before any move. */
export function moveFor(pass: Pass, remedy: Remedy, destinations: readonly Slot[], held: readonly string[]): Move {
  const { kind, key, from, to } = remedy;
  const leaders = remedy.leaders.map(markOf);
  const grace = Math.max(...[...remedy.leaders, ...remedy.followers].map(({ conduct }) => conduct.graceSeconds * 1000));
  return {
    key,
    kind,
    from: from.node.name,
    to: (to[0] ?? from).node.name,
    phase: "tainting",
    phaseAt: pass.now,
    tries: 1,
    leaders,
    followers: remedy.followers.map(markOf),
    wanted: remedy.wanted.map(({ key, uid }) => ({ key, uid })),
    siblings: siblingsOf(pass, leaders).map(({ uid }) => uid),
    graceMs: Math.min(grace, pass.settings.drain.maxGracePeriodMs),
    // The wanted pods must still be able to land on a node that is being cleared for them.
    closed: kind === "family" ? [from.node.name] : [],
    avoided: kind === "family" ? bystandersOf(pass, remedy, destinations) : [from.node.name],
    held: [...held],
  };
}

/** Whether the followers and the wanted pods could join the leaders where those are now. */
function canFollow({ sandbox, state }: Pass, move: Move, destinations: readonly Slot[]): boolean {
  const open = destinations.filter(({ node }) => !move.closed.includes(node.name));
  const pods = [...move.followers, ...move.wanted].flatMap(({ key }) => state.pods.get(key) ?? []);
  const moving = pods.filter(
    (pod) => pod.deletionAt === undefined && (!pod.nodeName || move.followers.some(({ uid }) => uid === pod.uid)),
  );
  return sandbox.trial(() => {
    for (const pod of moving) {
      const slot = sandbox.slot(pod.nodeName);
      if (slot) sandbox.remove(pod, slot);
    }
    const stranded = (pod: Pod) => {
      const slot = open.find((each) => sandbox.filter(pod).accepts(each));
      if (slot) sandbox.add(pod, slot);
      // In a zone, scale-up can buy what the followers lack.
      return !slot && pod.shape.affinity.some(({ topologyKey }) => topologyKey === HOSTNAME);
    };
    return moving.filter(stranded).filter(stranded).length === 0;
  });
}

/** Takes a move that has begun to evict one step further, by what the cluster shows. Call it before any placement. */
export function followMove(pass: Pass, destinations: readonly Slot[]): void {
  const { memory, state, now, settings } = pass;
  const { move } = memory;
  if (!move || !isEvicting(move)) return;
  if (!settings.relocation.enabled || !settings.scaleDown.enabled)
    return void endMove(pass, move, "given-up", "relocation was switched off or paused");
  if (now - move.phaseAt > settings.relocation.stepTimeoutMs + move.graceMs) {
    return void endMove(
      pass,
      move,
      "given-up",
      `the pods did not land in time while ${move.phase === "leading" ? "the first" : "the last"} were moved`,
    );
  }
  const present = ({ key, uid }: Move["wanted"][number]) =>
    state.pods.get(key)?.uid === uid ? state.pods.get(key) : undefined;
  const remains = (marks: Move["wanted"]) =>
    marks.some((mark) => present(mark) && present(mark)?.deletionAt === undefined);
  if (pass.stale || remains(move.phase === "leading" ? move.leaders : move.followers)) return;
  const enter = (phase: Move["phase"]) => Object.assign(move, { phase, phaseAt: now, blockedSince: undefined });

  if (move.phase === "leading" && move.kind === "family") {
    const successors = siblingsOf(pass, move.leaders).filter(({ uid }) => !move.siblings.includes(uid));
    if (successors.length < move.leaders.length || successors.some(({ nodeName }) => !nodeName)) return;
    if (canFollow(pass, move, destinations)) return void enter("following");
    const landed = [...new Set(successors.map(({ nodeName }) => nodeName ?? ""))];
    if (
      move.tries >= settings.relocation.maxTries ||
      landed.includes(move.to) ||
      landed.some((name) => !pass.members.has(name))
    ) {
      return void endMove(
        pass,
        move,
        "given-up",
        `after ${move.tries} tries the anchor is on ${landed.join(", ")}, where its family does not fit`,
      );
    }
    // The node that it went to is now one that it leaves.
    Object.assign(move, {
      tries: move.tries + 1,
      leaders: successors.map(markOf),
      closed: [...move.closed, ...landed],
    });
    move.siblings.push(...successors.map(({ uid }) => uid));
    return void enter("leading");
  }
  if (move.phase === "leading") enter("following");
  // An old anchor that is still terminating would draw its followers back.
  if (
    [...move.leaders, ...move.followers].some(present) ||
    move.wanted.some((mark) => present(mark) && !present(mark)?.nodeName)
  )
    return;
  const homeless = siblingsOf(pass, move.followers).some(({ nodeName }) => !nodeName);
  if (!homeless || now - move.phaseAt > move.graceMs + REST_MS / 10)
    endMove(pass, move, "done", "the pods that waited have a node");
}
