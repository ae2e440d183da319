import type { Slot } from "../cluster/slot.ts";
import { least } from "../collections.ts";
import { formatDuration } from "../model/duration.ts";
import type { Pod } from "../model/pod.ts";
import { heldBy } from "../plan/memory.ts";
import type { Relocation } from "../plan/types.ts";
import { brakeOn } from "../scale-down/drains.ts";
import type { Stay } from "../scale-down/eviction-rules.ts";
import type { Evictions } from "../scale-down/evictions.ts";
import { type Board, stillWaiting } from "../scale-up/board.ts";
import type { Kind } from "../scale-up/kinds.ts";
import { type Verdict, verdict } from "../scale-up/triage.ts";
import type { Steps } from "../steps.ts";
import { isEvicting, moveFor } from "./move.ts";
import { Remedies, type Remedy } from "./remedies.ts";

/** How many evictions a new node is worth when remedies are compared. */
const NODE_WEIGHT = 2.5;
/** The work that one pass spends on finding remedies. The pods not reached are tried as others are served. */
const BUDGET = 2_000_000;

export interface Relocations {
  readonly relocations: Relocation[];
  /** The nodes that the moves count on. */
  readonly reserved: Set<string>;
  /** What to say of kinds that still wait, in place of the groups' bare refusals. */
  readonly notes: Map<Kind, Verdict>;
}

/** Applies the least disruptive remedy for the kind in the sandbox, or says what stands in the way. */
function* remedyFor(board: Board, remedies: Remedies, kind: Kind): Steps<Remedy | Verdict | undefined> {
  const { pass, shop } = board;
  const tried = [];
  for (const attempt of remedies.attemptsFor(kind)) {
    const bought = shop.purchases.length;
    tried.push(pass.sandbox.trial(() => ({ attempt, result: attempt(), nodes: shop.purchases.length - bought })));
    if (pass.meter.due(50)) yield;
  }
  const brakeFor = ({ key, from }: Remedy): Stay | undefined => {
    const hold = heldBy(pass.memory, key, pass.now);
    const message = hold && `${hold.message}; it is tried again in ${formatDuration(hold.until - pass.now)}`;
    return message ? { code: "drain-failed", message } : brakeOn(pass, from.node.name);
  };
  const workable = tried.flatMap(({ attempt, result, nodes }) =>
    result && "kind" in result ? [{ attempt, result, nodes }] : [],
  );
  const best = least(
    workable.filter(({ result }) => !brakeFor(result)),
    ({ result: { leaders, followers, wanted }, nodes }) =>
      (leaders.length + followers.length + NODE_WEIGHT * nodes) / wanted.length,
  );
  const applied = best?.attempt();
  if (applied && "kind" in applied) return applied;
  const brake = workable[0] && brakeFor(workable[0].result);
  const blocked = brake ?? tried.map(({ result }) => result).find((result) => result !== undefined && "code" in result);
  if (blocked) {
    const reason = {
      ...blocked,
      code: "relocation-blocked",
      message: `moving pods would make room, but ${blocked.message}`,
    } as const;
    return { outcome: brake ? "waiting" : "unhelpable", reason };
  }
  if (tried.length === 0) return undefined;
  return verdict(
    "unhelpable",
    "family-too-large",
    "no node that there is or that could be bought holds it with the pods that it is tied to",
  );
}

const MOVING = verdict("relocation", "relocation", "pods are being moved to make room for it");

function describe({ kind, from, to, leaders, followers }: Remedy, board: Board, moving: boolean): Relocation {
  const known = to[0] && board.pass.sandbox.slot(to[0].node.name);
  const pods = [...leaders, ...followers].map(({ key }) => key);
  return {
    from: from.node.name,
    pods,
    ...(known && { to: known.node.name }),
    kind,
    state: moving ? "moving" : "waiting",
  };
}

/**
 * Plans moves for the pods that only lack room where their affinity points. All are planned together, so that their
 * nodes are ordered at once, but one runs at a time, since the taints that steer it affect every other.
 */
export function* relocate(
  board: Board,
  evictions: Evictions,
  kinds: readonly Kind[],
  verdicts: Map<Pod, Verdict>,
  ready: readonly Slot[],
): Steps<Relocations> {
  const { pass } = board;
  const { memory, settings, sandbox, meter } = pass;
  const result: Relocations = { relocations: [], reserved: new Set(), notes: new Map() };
  const tied = stillWaiting(kinds).filter(({ pod }) => pod.shape.affinity.length > 0);
  const { move } = memory;
  if (move && isEvicting(move)) {
    const pods = [...move.leaders, ...move.followers].map(({ key }) => key);
    result.relocations.push({ from: move.from, pods, to: move.to, kind: move.kind, state: "moving" });
    for (const name of [move.from, move.to, ...move.held]) result.reserved.add(name);
    for (const kind of tied) result.notes.set(kind, MOVING);
    return result;
  }

  const found: Remedy[] = [];
  const remedies = new Remedies(board, evictions, tied);
  const deadline = meter.spent + BUDGET;
  const before = new Map(tied.map((kind) => [kind, [...kind.waiting]]));
  // The bystanders of a move are those that accept its anchor before any move is made.
  const freeBefore =
    tied.length > 0 ? new Map(ready.map((slot) => [slot, { ...slot, free: [...slot.free] }])) : undefined;
  for (const kind of settings.relocation.enabled && settings.scaleDown.enabled ? tied : []) {
    while (kind.waiting.length > 0 && meter.spent < deadline) {
      const remedy = yield* remedyFor(board, remedies, kind);
      if (remedy && !("kind" in remedy)) result.notes.set(kind, remedy);
      if (!remedy || !("kind" in remedy)) break;
      found.push(remedy);
      evictions.budgets.spend([...remedy.leaders, ...remedy.followers]);
      yield* board.fill(tied);
    }
  }
  for (const pods of before.values()) for (const pod of pods) if (board.placements.has(pod)) verdicts.set(pod, MOVING);
  for (const { from, to } of found)
    for (const { node } of [from, ...to]) if (sandbox.slot(node.name)) result.reserved.add(node.name);

  // A later move may count on the room that an earlier one frees, and then waits for it.
  const next = found.find(({ to }, at) =>
    to.every((slot) => !board.future.has(slot) && !found.slice(0, at).some(({ from }) => from === slot)),
  );
  const planned = next && moveFor(pass, next, [...(freeBefore?.values() ?? [])], [...result.reserved]);
  const uids = (of: typeof move) => of && [of.to, ...[...of.leaders, ...of.followers].map(({ uid }) => uid)].join();
  memory.move =
    move && planned && uids(move) === uids(planned) ? { ...move, held: planned.held, wanted: planned.wanted } : planned;
  result.relocations.push(...found.map((remedy) => describe(remedy, board, remedy === next)));
  return result;
}
