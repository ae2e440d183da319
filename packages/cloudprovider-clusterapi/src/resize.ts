import { type Context, MOST_TRIES } from "./context.ts";
import type { Group } from "./group.ts";
import { annotationOf, type Machine, type Scalable } from "./objects.ts";
import { isHeld, RECORD, recordText } from "./record.ts";

/** Bellows has one unanswered order for a group at a time, so a few keys are plenty. */
const ORDERS_KEPT = 8;

/** Whether only the status has changed. */
const isUnchanged = (before: Scalable, after: Scalable) =>
  after.metadata.uid === before.metadata.uid &&
  after.metadata.generation === before.metadata.generation &&
  Object.keys({ ...before.metadata.annotations, ...after.metadata.annotations }).every(
    (key) => annotationOf(before, key) === annotationOf(after, key),
  );

/**
 * Changes the group's replicas and records what for, in one write. It resolves to `false`, having written nothing, if
 * the object's spec or annotations have changed since the group was read.
 */
export async function resize(
  { management, clock }: Context,
  { kind, owner, machines, replicas: before, record }: Group,
  { by, order, counting = [] }: { by: number; order?: string; counting?: readonly Machine[] },
  signal: AbortSignal,
): Promise<boolean> {
  const replicas = before + by;
  const stillCounted = machines.filter((machine) => isHeld(machine) && record?.counted.includes(machine.metadata.uid));
  const text = recordText({
    uid: owner.metadata.uid,
    at: clock.now(),
    replicas,
    orders: [...(record?.orders ?? []), ...(order ? [order] : [])].slice(-ORDERS_KEPT),
    counted: [...stillCounted, ...counting].map(({ metadata }) => metadata.uid),
    resetTo: record && record.replicas !== before ? before : record?.resetTo,
  });
  const change = { metadata: { annotations: { [RECORD]: text } }, spec: { replicas } };
  let latest: Scalable | undefined = owner;
  for (let tries = 0; tries < MOST_TRIES && latest && isUnchanged(owner, latest); tries++) {
    const answer = await management.patch(kind, latest, change, signal);
    if (answer !== "conflict") return answer !== "gone";
    latest = await management.read(kind, owner.metadata, signal);
  }
  return false;
}
