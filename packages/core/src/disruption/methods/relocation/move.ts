// Follows the one move that is evicting pods. The scheduler makes the placements, so each step is checked.

import type { ClusterView, Journal } from "../../../groups/view.ts";
import { hold, type Move } from "../../../memory/stored.ts";
import { HOSTNAME } from "../../../model/labels.ts";
import type { Pod } from "../../../model/pod.ts";
import type { SimulatedNode } from "../../../scheduler/simulated-node.ts";
import { groupBy } from "../../../util/collections.ts";
import { Evictions } from "../../evictions.ts";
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
  journal.emit("relocationFinished", { from: move.from, outcome, message });
}

/** The marked pods that still exist, terminating or not. */
const present = ({ state }: ClusterView, marks: Marks): Pod[] =>
  marks.flatMap(({ key, uid }) => {
    const pod = state.pods.get(key);
    return pod?.uid === uid ? [pod] : [];
  });

/** The live pods of the marked pods' owners. */
function siblingsOf({ state, meter }: ClusterView, marks: Move["leaders"]): Pod[] {
  const owners = new Set(marks.map(({ owner }) => owner));
  const names = new Set(marks.map(({ owner }) => owner.slice(owner.lastIndexOf("/") + 1)));
  const siblings: Pod[] = [];
  meter.spent += state.pods.size / 4;
  for (const pod of state.pods.values())
    if (names.has(pod.evictionTraits.owner?.name ?? pod.name) && isLive(pod) && owners.has(ownerKey(pod)))
      siblings.push(pod);
  return siblings.sort(byName);
}

/** The pending pods of the owners that the move concerns. Any replica may take the room that was made for another. */
const waitingIn = (view: ClusterView, { leaders, followers, wanted }: Pick<Move, "leaders" | "followers" | "wanted">) =>
  siblingsOf(view, [...leaders, ...followers, ...present(view, wanted).map(markOf)]).filter((pod) => !isBound(pod));

/**
 * The destination, to be closed until the old leaders are gone, if they are tied to each other. Their successors can
 * only land after that, and kube-scheduler retries them when a taint is lifted, but not when their last peer goes.
 */
function gateFor({ sandbox, managedNodes }: ClusterView, leaders: readonly Pod[], to: string): string[] {
  const arePeers = leaders.some(({ shape }) => leaders.some((other) => seeks(sandbox, shape, other)));
  return arePeers && managedNodes.has(to) ? [to] : [];
}

/** The record of a move that is about to start. */
export function moveFor(view: ClusterView, step: Step, ready: readonly SimulatedNode[], held: readonly string[]): Move {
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
  if (kind === "family") closed.push(...gateFor(view, step.leaders, target));
  const grace = Math.max(...pods.map(({ evictionTraits }) => evictionTraits.graceSeconds * 1000));
  return {
    key,
    kind,
    topologyKey,
    from: from.node.name,
    to: target,
    phase: "tainting",
    phaseAt: view.now,
    tries: 1,
    ...marks,
    spare: waitingIn(view, marks).length - marks.wanted.length,
    siblings: siblingsOf(view, marks.leaders).map(({ uid }) => uid),
    graceMs: Math.min(grace, view.settings.drain.maxGracePeriodMs),
    closed,
    avoided: kind === "family" ? bystandersOf(view, step, ready, closed) : [from.node.name],
    held: [...held],
  };
}

/** The pods that replace the evicted leaders. */
const successorsIn = (view: ClusterView, move: Move) =>
  siblingsOf(view, move.leaders).filter(({ uid }) => !move.siblings.includes(uid));

/** The family's pods that are without their anchor in the domains of these nodes, once `leaving` have gone. */
function straysAround(view: ClusterView, move: Move, nodes: readonly string[], members: Pod[], leaving: Pod[]): Pod[] {
  const { sandbox } = view;
  const { topologyKey = HOSTNAME } = move;
  const simNodes = nodes.flatMap((name) => sandbox.node(name) ?? []);
  return [...groupBy(simNodes, (simNode) => domainOf(simNode, topologyKey)).values()].flatMap(([simNode]) =>
    simNode ? new Neighbourhood(sandbox, simNode, topologyKey).straysOf(members, leaving) : [],
  );
}

/** Whether the rest of the family could join the leaders that have landed. */
function canJoin(view: ClusterView, move: Move, successors: readonly Pod[], open: readonly SimulatedNode[]): boolean {
  const { sandbox } = view;
  const { topologyKey = HOSTNAME } = move;
  const domain = (name: string | undefined) => {
    const simNode = sandbox.node(name);
    return simNode && domainOf(simNode, topologyKey);
  };
  const landed = new Set(successors.filter(isBound).map(({ nodeName }) => domain(nodeName)));
  const near = topologyKey === HOSTNAME ? open : open.filter((simNode) => landed.has(domainOf(simNode, topologyKey)));
  const unbound = [...successors, ...present(view, move.wanted)].filter((pod) => !isBound(pod));
  const moving = [...present(view, move.followers), ...unbound].filter(isLive);
  return sandbox.trial(() => {
    for (const pod of moving) {
      const simNode = sandbox.node(pod.nodeName);
      if (simNode) sandbox.remove(pod, simNode);
    }
    const isStranded = (pod: Pod) => {
      const simNode = near.find((each) => sandbox.filter(pod).accepts(each));
      if (simNode) sandbox.add(pod, simNode);
      return !simNode;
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
function tryAgain(view: ClusterView, move: Move, successors: Pod[], open: readonly SimulatedNode[]): boolean {
  const { sandbox, settings } = view;
  const landed = successors.filter(isBound);
  const nodes = [...new Set(landed.flatMap(({ nodeName }) => nodeName ?? []))];
  const isOpen = open.some(({ node }) => node.name === move.to) && !nodes.includes(move.to);
  if (move.tries >= settings.relocation.maxTries || !isOpen) return false;
  const joined = straysAround(view, move, nodes, landed, landed);
  if (fixture(view, new Evictions(view), [...landed, ...joined])) return false;
  const peers = joined.filter((pod) => landed.some((leader) => follows(sandbox, leader, pod)));
  const known = new Set(move.followers.map(({ uid }) => uid));
  move.followers.push(...joined.filter((pod) => !peers.includes(pod) && !known.has(pod.uid)).map(markOf));
  move.leaders = [...landed, ...peers].map(markOf);
  move.siblings.push(...move.leaders.map(({ uid }) => uid));
  move.closed = [...new Set([...move.closed, ...nodes, ...joined.flatMap(({ nodeName }) => nodeName ?? [])])];
  move.closed.push(...gateFor(view, [...landed, ...peers], move.to));
  move.avoided = move.avoided.filter((name) => !move.closed.includes(name));
  move.tries++;
  enter(move, "leading", view.now);
  return true;
}

/** Marks the pods that are now without their anchor for eviction, late arrivals too. Returns whether there are any. */
function sendStrays(view: ClusterView, move: Move): boolean {
  const { sandbox } = view;
  const marked = new Set(move.followers.map(({ uid }) => uid));
  const isNew = ({ uid, nodeName }: Pod) => !marked.has(uid) && !move.closed.includes(nodeName ?? "");
  const members = [...successorsIn(view, move), ...siblingsOf(view, move.followers).filter(isNew)];
  const evictions = new Evictions(view);
  const strays = straysAround(view, move, move.closed, members, []).filter((pod) => !fixture(view, evictions, [pod]));
  // Only a host can be closed whole. In a wider domain, a chain goes link by link, or its old pods would hold it there.
  const isHost = (move.topologyKey ?? HOSTNAME) === HOSTNAME;
  const waits = waitsForOneOf(sandbox, strays);
  const next = strays.filter((pod) => isHost || !waits(pod));
  const isOver = (mark: Marks[number]) => !present(view, [mark]).some(isLive);
  move.followers = [...move.followers.filter(isOver), ...next.map(markOf)];
  if (next.length > 0 || move.phase === "leading") enter(move, "following", view.now);
  return next.length > 0;
}

/** Sees where the leaders' successors landed, and goes on, tries again or gives up. */
function checkLeaders(view: ClusterView, move: Move, open: readonly SimulatedNode[]): void {
  const successors = successorsIn(view, move);
  const landed = successors.filter(isBound);
  if (landed.length === 0 || move.closed.includes(move.to)) return;
  if (canJoin(view, move, successors, open)) {
    if (landed.length < Math.max(move.leaders.length, successors.length)) return;
  } else if (tryAgain(view, move, successors, open)) return;
  else {
    const outside = landed.find(({ nodeName }) => !view.managedNodes.has(nodeName ?? ""));
    // No later move could fetch the anchor from there, so its followers would wait for good.
    const message = `pod ${outside?.key} landed on ${outside?.nodeName}, which is not managed and cannot hold its family`;
    if (outside) return void endMove(view, move, "given-up", message);
  }
  // An old anchor that is still terminating would draw its followers back to any node of its domain that is open.
  if ((move.topologyKey ?? HOSTNAME) === HOSTNAME || present(view, move.leaders).length === 0) sendStrays(view, move);
}

/** Ends the move once the old pods are gone and the scheduler has placed all that it can. */
function checkOutcome(view: ClusterView, move: Move, open: readonly SimulatedNode[]): void {
  if (present(view, [...move.leaders, ...move.followers]).length > 0) return;
  if (move.kind === "family" && sendStrays(view, move)) return;
  const waiting = waitingIn(view, move);
  const missing = waiting.length - (move.spare ?? 0);
  if (missing <= 0) return void endMove(view, move, "done", "the pods that waited have a node");
  if (waiting.some((pod) => open.some((simNode) => view.sandbox.filter(pod).accepts(simNode)))) return;
  // Replicas that were added meanwhile are no failure of this move.
  const arrived = move.kind === "make-room" || successorsIn(view, move).some(({ nodeName }) => nodeName === move.to);
  if (arrived && present(view, move.wanted).every(isBound))
    return void endMove(view, move, "done", "the pods that waited have a node, and others wait now");
  const tries = `${move.tries} ${move.tries > 1 ? "tries" : "try"}`;
  endMove(
    view,
    move,
    "given-up",
    `after ${tries}, ${missing} of the pods, such as ${waiting[0]?.key}, still lack room`,
  );
}

/** Takes a move that has begun to evict one step further, by what the cluster shows. Call it before any placement. */
export function followMove(view: ClusterView, destinations: readonly SimulatedNode[]): void {
  const { memory, now, settings } = view;
  const { move } = memory;
  if (!move || !isEvicting(move)) return;
  if (!settings.relocation.enabled || !settings.scaleDown.enabled)
    return void endMove(view, move, "given-up", "relocation was switched off or paused");
  const { phase } = move;
  if (!view.stale && present(view, move.leaders).length === 0)
    move.closed = move.closed.filter((name) => name !== move.to);
  const open = destinations.filter(({ node }) => !move.closed.includes(node.name));
  // The cluster is looked at before the clock, so that a move resumes however long its process was down.
  if (!view.stale && !present(view, phase === "leading" ? move.leaders : move.followers).some(isLive)) {
    if (phase === "leading" && move.kind === "family") checkLeaders(view, move, open);
    else if (phase === "leading") enter(move, "following", now);
    if (memory.move && move.phase === "following") checkOutcome(view, move, open);
  }
  const limit = settings.relocation.stepTimeoutMs + move.graceMs;
  // Time in which no pass ran does not count against a step.
  if (now - memory.plannedAt > Math.max(limit / 2, 2 * settings.scanIntervalMs)) move.phaseAt = now;
  if (memory.move && now - move.phaseAt > limit)
    endMove(view, move, "given-up", `the ${move.phase === "leading" ? "first" : "last"} pods did not land in time`);
}
