// Ways to serve a pod with the nodes that there are, other than free room.
import { isLeavingInTime } from "../cluster/load.ts";
import type { Slot } from "../cluster/slot.ts";
import { compareText } from "../collections.ts";
import { isWorkload, type Pod } from "../model/pod.ts";
import { addInto, shortColumn } from "../model/resources.ts";
import { DRAIN_TAINT } from "../model/taints.ts";
import { abortDrain, canAbort } from "../scale-down/drains.ts";
import type { Steps } from "../steps.ts";
import { type Board, stillWaiting } from "./board.ts";
import type { Kind } from "./kinds.ts";
import { isExpendable } from "./triage.ts";

/** Places pods where the scheduler would preempt expendable pods for them. Returns the pods so placed. */
export function* preemptExpendable(board: Board, kinds: readonly Kind[]): Steps<Set<Pod>> {
  const { pass } = board;
  const { sandbox } = pass;
  const preempting = new Set<Pod>();
  let victims = board.room.slots
    .filter(({ load }) => load.lowestPriority < pass.settings.expendablePriorityCutoff)
    .map((slot): [Slot, Pod[]] => [
      slot,
      slot.load.pods
        .filter((pod) => isWorkload(pod) && isExpendable(pod, pass))
        .sort((a, b) => compareText(a.key, b.key)),
    ]);
  for (const kind of stillWaiting(kinds).filter(({ pod }) => pod.shape.mayPreempt)) {
    for (const [slot, pods] of victims) {
      if (kind.waiting.length === 0) break;
      const mark = sandbox.mark();
      for (const pod of pods) if (!slot.removed?.has(pod)) sandbox.remove(pod, slot);
      const next = kind.waiting.slice(-500);
      const placed = board.mayUse(kind, slot) ? board.placeOn(kind, slot, next.length) : 0;
      if (placed === 0) sandbox.rollback(mark);
      for (const pod of next.slice(next.length - placed)) preempting.add(pod);
      // Only as many go as must.
      for (const pod of placed > 0 ? pods : []) if (sandbox.filter(pod).accepts(slot)) sandbox.add(pod, slot);
      if (pass.meter.due(pods.length)) yield;
    }
    victims = victims.filter(([slot, pods]) => pods.some((pod) => !slot.removed?.has(pod)));
  }
  return preempting;
}

/** How long a node is taken to need from order to ready, until one has been timed. */
const USUAL_BOOT_MS = 2 * 60_000;

/** Places pods in the room that terminating pods will free before a new node could boot. Returns the pods so placed. */
export function* awaitTerminating(board: Board, kinds: readonly Kind[]): Steps<Set<Pod>> {
  const { sandbox, now, groups } = board.pass;
  if (stillWaiting(kinds).length === 0) return new Set();
  const timed = groups.flatMap(({ memory }) => memory.bootMs ?? []);
  const horizon = now + (timed.length > 0 ? Math.min(...timed) : USUAL_BOOT_MS);
  const leaving = new Map<Pod, Slot>();
  for (const slot of board.room.slots) {
    for (const pod of slot.load.others)
      if (isLeavingInTime(pod, now) && (pod.deletionAt ?? 0) <= horizon) leaving.set(pod, slot);
  }
  if (leaving.size === 0) return new Set();
  const before = board.placements.size;
  for (const [pod, slot] of leaving) sandbox.remove(pod, slot);
  yield* board.fill(kinds);
  // Nothing else counts on that room: an evicted pod must not have to wait.
  for (const [pod, slot] of leaving) sandbox.add(pod, slot);
  return new Set([...board.placements.keys()].slice(before));
}

/** Calls off the drain of any node that a pod would otherwise buy a new node for. */
export function reclaimDraining(board: Board, kinds: readonly Kind[]): void {
  const { pass } = board;
  const { sandbox } = pass;
  for (const drain of pass.memory.drains.filter(canAbort)) {
    const slot = sandbox.slot(drain.node);
    const left = stillWaiting(kinds);
    if (!slot || left.length === 0 || pass.members.get(drain.node)?.status !== "ready") continue;
    const mark = sandbox.mark();
    sandbox.setTaints(
      slot,
      slot.node.taints.filter(({ key }) => key !== DRAIN_TAINT),
    );
    // Its terminating pods are as good as gone, and their replacements are the likeliest to need it.
    const free = slot.load.others.reduce(
      (room, pod) => (pod.deletionAt === undefined ? room : addInto(room, pod.shape.need)),
      [...slot.free],
    );
    const fitting = left.filter(
      (kind) => board.mayUse(kind, slot) && kind.filter.suits(slot) && shortColumn(kind.filter.need, free) < 0,
    );
    const wanted = fitting.find(({ filter }) => !filter.failingButForRoom(slot));
    if (!wanted) {
      sandbox.rollback(mark);
      continue;
    }
    const pod = wanted.waiting.at(-1)?.key;
    abortDrain(
      pass,
      drain,
      { code: "no-room", message: `pending pod ${pod} has room nowhere else`, pod },
      drain.evictedAt !== undefined,
    );
    board.room.push(slot);
    for (const kind of fitting) {
      while (
        kind.waiting.length > 0 &&
        shortColumn(kind.filter.need, free) < 0 &&
        !kind.filter.failingButForRoom(slot)
      ) {
        board.place(kind, slot);
        addInto(free, kind.filter.need, -1);
      }
    }
  }
}
