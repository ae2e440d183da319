// Follows the one move that is evicting pods. The scheduler makes the placements, so each step is checked.
import type { Slot } from "../cluster/slot.ts";
import { groupBy } from "../collections.ts";
import { HOSTNAME } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import { hold, type Move } from "../plan/memory.ts";
import type { Journal, Pass } from "../plan/pass.ts";
import { Evictions } from "../scale-down/evictions.ts";
import { fixture } from "./movable.ts";
import { evictedBy, ownerKey, type Step } from "./search.ts";
import { bystandersOf } from "./steering.ts";
import { byName, domainOf, follows, Neighbourhood, seeks, tieOf, waitsForOneOf } from "./ties.ts";

/** How long a family is left alone after a failed move; it doubles with each further move. */
const REST_MS = 5 * 60_000;

type Marks = Move["wanted"];

const markOf = (pod: Pod) => ({ key: pod.key, uid: pod.uid, owner: ownerKey(pod) });
const isLive = (pod: Pod) => pod.deletionAt === undefined;
const isBound = (pod: Pod) => pod.nodeName !== undefined;

export const isEvicting = (move: Move | undefined): boolean => move?.phase === "leading" || move?.phase === "following";

export function endMove(journal: Journal, move: Move, outcome: "done" | "given-up", message: string): void {
  const { memory, now } = journal;
  memory.move = undefined;
  // A family that was moved rests too, so that no mistake can move it round and round.
  if (outcome === "done") hold(memory, move.key, now, REST_MS / 10, "they were moved a short while ago");
  else hold(memory, move.key, now, REST_MS, `the last move was given up (${message})`);
  journal.notify("relocationFinished", { from: move.from, outcome, message });
}

/** The marked pods that still exist, terminating or not. */
const present = ({ state }: Pass, marks: Marks): Pod[] =>
  marks.flatMap(({ key, uid }) => {
    const pod = state.pods.get(key);
    return pod?.uid === uid ? [pod] : [];
  });

/** The live pods of the marked pods' owners. */
function siblingsOf({ state, meter }: Pass, marks: Move["leaders"]): Pod[] {
  const owners = new Set(marks.map(({ owner }) => owner));
  const names = new Set(marks.map(({ owner }) => owner.slice(owner.lastIndexOf("/") + 1)));
  const siblings: Pod[] = [];
  meter.spent += state.pods.size / 4;
  for (const pod of state.pods.values())
    if (names.has(pod.conduct.owner?.name ?? pod.name) && isLive(pod) && owners.has(ownerKey(pod))) siblings.push(pod);
  return siblings.sort(byName);
}

/** The pending pods of the owners that the move concerns. Any replica may take the room that was made for another. */
const waitingIn = (pass: Pass, { leaders, followers, wanted }: Pick<Move, "leaders" | "followers" | "wanted">) =>
  siblingsOf(pass, [...leaders, ...followers, ...present(pass, wanted).map(markOf)]).filter((pod) => !isBound(pod));

/**
 * The destination, to be closed until the old leaders are gone, if they are tied to each other. Their successors can
 * only land after that, and kube-scheduler retries them when a taint is lifted, but not when their last peer goes.
 */
function gateFor({ sandbox, members }: Pass, leaders: readonly Pod[], to: string): string[] {
  const arePeers = leaders.some(({ shape }) => leaders.some((other) => seeks(sandbox, shape, other)));
  return arePeers && members.has(to) ? [to] : [];
}

/** The record of a move that is about to start. */
export function moveFor(pass: Pass, step: Step, ready: readonly Slot[], held: readonly string[]): Move {
  const { kind, key, topologyKey, from, to } = step;
  const pods = evictedBy(step);
  const marks = {
    leaders: step.leaders.map(markOf),
    followers: step.followers.map(markOf),
    wanted: step.wanted.map(({ key, uid }) => ({ key, uid })),
  };
  // The wanted pods must still be able to land on a node that is being cleared for them.
  const closed = kind === "family" ? [...new Set(pods.flatMap(({ nodeName }) => nodeName ?? []))] : [];
  const target = (to[0] ?? from).node.name;
  if (kind === "family") closed.push(...gateFor(pass, step.leaders, target));
  const grace = Math.max(...pods.map(({ conduct }) => conduct.graceSeconds * 1000));
  return {
    key,
    kind,
    topologyKey,
    from: from.node.name,
    to: target,
    phase: "tainting",
    phaseAt: pass.now,
    tries: 1,
    ...marks,
    spare: waitingIn(pass, marks).length - marks.wanted.length,
    siblings: siblingsOf(pass, marks.leaders).map(({ uid }) => uid),
    graceMs: Math.min(grace, pass.settings.drain.maxGracePeriodMs),
    closed,
    avoided: kind === "family" ? bystandersOf(pass, step, ready, closed) : [from.node.name],
    held: [...held],
  };
}

/** The pods that replace the evicted leaders. */
const successorsIn = (pass: Pass, move: Move) =>
  siblingsOf(pass, move.leaders).filter(({ uid }) => !move.siblings.includes(uid));

/** The family's pods that are without their anchor in the domains of these nodes, once `leaving` have gone. */
function straysAround(pass: Pass, move: Move, nodes: readonly string[], members: Pod[], leaving: Pod[]): Pod[] {
  const { sandbox } = pass;
  const { topologyKey = HOSTNAME } = move;
  const slots = nodes.flatMap((name) => sandbox.slot(name) ?? []);
  return [...groupBy(slots, (slot) => domainOf(slot, topologyKey)).values()].flatMap(([slot]) =>
    slot ? new Neighbourhood(sandbox, slot, topologyKey).straysOf(members, leaving) : [],
  );
}

/** Whether the rest of the family could join the leaders that have landed. */
function canJoin(pass: Pass, move: Move, successors: readonly Pod[], open: readonly Slot[]): boolean {
  const { sandbox } = pass;
  const { topologyKey = HOSTNAME } = move;
  const domain = (name: string | undefined) => {
    const slot = sandbox.slot(name);
    return slot && domainOf(slot, topologyKey);
  };
  const landed = new Set(successors.filter(isBound).map(({ nodeName }) => domain(nodeName)));
  const near = topologyKey === HOSTNAME ? open : open.filter((slot) => landed.has(domainOf(slot, topologyKey)));
  const unbound = [...successors, ...present(pass, move.wanted)].filter((pod) => !isBound(pod));
  const moving = [...present(pass, move.followers), ...unbound].filter(isLive);
  return sandbox.trial(() => {
    for (const pod of moving) {
      const slot = sandbox.slot(pod.nodeName);
      if (slot) sandbox.remove(pod, slot);
    }
    const isStranded = (pod: Pod) => {
      const slot = near.find((each) => sandbox.filter(pod).accepts(each));
      if (slot) sandbox.add(pod, slot);
      return !slot;
    };
    let left = moving;
    for (let before = Infinity; left.length < before; left = left.filter(isStranded)) before = left.length;
    // In the domain that was chosen, scale-up can buy what the followers lack.
    return left.every((pod) => tieOf(pod) !== HOSTNAME && landed.has(domain(move.to)));
  });
}

function enter(move: Move, phase: Move["phase"], now: number): void {
  Object.assign(move, { phase, phaseAt: now, askAgainAt: undefined, blockedSince: undefined, evictedAt: undefined });
}

/** Evicts the leaders again from where they landed, which is closed too. Returns whether it may. */
function tryAgain(pass: Pass, move: Move, successors: Pod[], open: readonly Slot[]): boolean {
  const { sandbox, settings } = pass;
  const landed = successors.filter(isBound);
  const nodes = [...new Set(landed.flatMap(({ nodeName }) => nodeName ?? []))];
  const isOpen = open.some(({ node }) => node.name === move.to) && !nodes.includes(move.to);
  if (move.tries >= settings.relocation.maxTries || !isOpen) return false;
  const joined = straysAround(pass, move, nodes, landed, landed);
  if (fixture(pass, new Evictions(pass), [...landed, ...joined])) return false;
  const peers = joined.filter((pod) => landed.some((leader) => follows(sandbox, leader, pod)));
  const known = new Set(move.followers.map(({ uid }) => uid));
  move.followers.push(...joined.filter((pod) => !peers.includes(pod) && !known.has(pod.uid)).map(markOf));
  move.leaders = [...landed, ...peers].map(markOf);
  move.siblings.push(...move.leaders.map(({ uid }) => uid));
  move.closed = [...new Set([...move.closed, ...nodes, ...joined.flatMap(({ nodeName }) => nodeName ?? [])])];
  move.closed.push(...gateFor(pass, [...landed, ...peers], move.to));
  move.avoided = move.avoided.filter((name) => !move.closed.includes(name));
  move.tries++;
  enter(move, "leading", pass.now);
  return true;
}

/** Marks the pods that are now without their anchor for eviction, late arrivals too. Returns whether there are any. */
function sendStrays(pass: Pass, move: Move): boolean {
  const { sandbox } = pass;
  const marked = new Set(move.followers.map(({ uid }) => uid));
  const isNew = ({ uid, nodeName }: Pod) => !marked.has(uid) && !move.closed.includes(nodeName ?? "");
  const members = [...successorsIn(pass, move), ...siblingsOf(pass, move.followers).filter(isNew)];
  const evictions = new Evictions(pass);
  const strays = straysAround(pass, move, move.closed, members, []).filter((pod) => !fixture(pass, evictions, [pod]));
  // Only a host can be closed whole. In a wider domain, a chain goes link by link, or its old pods would hold it there.
  const isHost = (move.topologyKey ?? HOSTNAME) === HOSTNAME;
  const waits = waitsForOneOf(sandbox, strays);
  const next = strays.filter((pod) => isHost || !waits(pod));
  const isOver = (mark: Marks[number]) => !present(pass, [mark]).some(isLive);
  move.followers = [...move.followers.filter(isOver), ...next.map(markOf)];
  if (next.length > 0 || move.phase === "leading") enter(move, "following", pass.now);
  return next.length > 0;
}

/** Sees where the leaders' successors landed, and goes on, tries again or gives up. */
function checkLeaders(pass: Pass, move: Move, open: readonly Slot[]): void {
  const successors = successorsIn(pass, move);
  const landed = successors.filter(isBound);
  if (landed.length === 0 || move.closed.includes(move.to)) return;
  if (canJoin(pass, move, successors, open)) {
    if (landed.length < Math.max(move.leaders.length, successors.length)) return;
  } else if (tryAgain(pass, move, successors, open)) return;
  else {
    const outside = landed.find(({ nodeName }) => !pass.members.has(nodeName ?? ""));
    // No later move could fetch the anchor from there, so its followers would wait for good.
    const message = `pod ${outside?.key} landed on ${outside?.nodeName}, which is not managed and cannot hold its family`;
    if (outside) return void endMove(pass, move, "given-up", message);
  }
  // An old anchor that is still terminating would draw its followers back to any node of its domain that is open.
  if ((move.topologyKey ?? HOSTNAME) === HOSTNAME || present(pass, move.leaders).length === 0) sendStrays(pass, move);
}

/** Ends the move once the old pods are gone and the scheduler has placed all that it can. */
function checkOutcome(pass: Pass, move: Move, open: readonly Slot[]): void {
  if (present(pass, [...move.leaders, ...move.followers]).length > 0) return;
  if (move.kind === "family" && sendStrays(pass, move)) return;
  const waiting = waitingIn(pass, move);
  const missing = waiting.length - (move.spare ?? 0);
  if (missing <= 0) return void endMove(pass, move, "done", "the pods that waited have a node");
  if (waiting.some((pod) => open.some((slot) => pass.sandbox.filter(pod).accepts(slot)))) return;
  // Replicas that were added meanwhile are no failure of this move.
  const arrived = move.kind === "make-room" || successorsIn(pass, move).some(({ nodeName }) => nodeName === move.to);
  if (arrived && present(pass, move.wanted).every(isBound))
    return void endMove(pass, move, "done", "the pods that waited have a node, and others wait now");
  const tries = `${move.tries} ${move.tries > 1 ? "tries" : "try"}`;
  endMove(
    pass,
    move,
    "given-up",
    `after ${tries}, ${missing} of the pods, such as ${waiting[0]?.key}, still lack room`,
  );
}

/** Takes a move that has begun to evict one step further, by what the cluster shows. Call it before any placement. */
export function followMove(pass: Pass, destinations: readonly Slot[]): void {
  const { memory, now, settings } = pass;
  const { move } = memory;
  if (!move || !isEvicting(move)) return;
  if (!settings.relocation.enabled || !settings.scaleDown.enabled)
    return void endMove(pass, move, "given-up", "relocation was switched off or paused");
  const { phase } = move;
  if (!pass.stale && present(pass, move.leaders).length === 0)
    move.closed = move.closed.filter((name) => name !== move.to);
  const open = destinations.filter(({ node }) => !move.closed.includes(node.name));
  // The cluster is looked at before the clock, so that a move resumes however long its process was down.
  if (!pass.stale && !present(pass, phase === "leading" ? move.leaders : move.followers).some(isLive)) {
    if (phase === "leading" && move.kind === "family") checkLeaders(pass, move, open);
    else if (phase === "leading") enter(move, "following", now);
    if (memory.move && move.phase === "following") checkOutcome(pass, move, open);
  }
  const limit = settings.relocation.stepTimeoutMs + move.graceMs;
  // Time in which no pass ran does not count against a step.
  if (now - memory.plannedAt > Math.max(limit / 2, 2 * settings.scanIntervalMs)) move.phaseAt = now;
  if (memory.move && now - move.phaseAt > limit)
    endMove(pass, move, "given-up", `the ${move.phase === "leading" ? "first" : "last"} pods did not land in time`);
}
