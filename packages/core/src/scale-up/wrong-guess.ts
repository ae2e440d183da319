// A node that does not take the pods that it was bought for is paid for once, and then remembered.
import type { Slot } from "../cluster/slot.ts";
import { groupBy } from "../collections.ts";
import type { Group } from "../groups/group.ts";
import { isDaemon, isMirror } from "../model/pod.ts";
import { addInto, shortColumn } from "../model/resources.ts";
import type { Order } from "../plan/memory.ts";
import type { Pass } from "../plan/pass.ts";
import { isPassingTaint } from "../template/passing.ts";
import type { Kind } from "./kinds.ts";

/** How long the scheduler gets to use a new node. The order is watched for this long. */
export const WATCH_MS = 2 * 60_000;
const FORGET_MS = 30 * 24 * 3600_000;

function whyNot(pass: Pass, kind: Kind, slot: Slot, settledAt: number): string | undefined {
  const { filter } = kind;
  const free = slot.load.others
    .filter((pod) => isDaemon(pod) || isMirror(pod))
    .reduce((room, { shape }) => addInto(room, shape.need, -1), [...slot.node.room]);
  const empty = { ...slot, free };
  if (!filter.suits(empty) || shortColumn(filter.need, free) >= 0) return filter.refusal(empty)?.message;
  if (pass.now - settledAt < WATCH_MS || !filter.accepts(slot)) return undefined;
  return "the scheduler did not use it, for a reason that Bellows does not model";
}

function remember(
  pass: Pass,
  { name, memory }: Group,
  order: Order,
  zone: string,
  shape: string,
  message: string,
): void {
  const before = memory.misfits.find((misfit) => misfit.shape === shape && misfit.zone === zone);
  if (before && before.since >= order.createdAt) return;
  const count = before?.count ?? 0;
  const until = pass.now + pass.settings.templates.blockingFactTtlMs * 4 ** Math.min(count, 5);
  const misfit = { shape, zone, since: order.createdAt, until, count: count + 1, message };
  memory.misfits = [...memory.misfits.filter((other) => other !== before), misfit].slice(-200);
  pass.warnings.push({ code: "wrong-guess", message: `group ${name}: ${message}` });
}

export function noteWrongGuesses(pass: Pass, kinds: readonly Kind[]): void {
  const { sandbox, state, now, settings } = pass;
  const byShape = groupBy(pass.memory.orders.length > 0 ? kinds : [], ({ pod }) => pod.shape.id);
  for (const group of pass.groups.filter(({ stale }) => !stale)) {
    // A pod of that shape on a node of that time shows that the guess was right after all.
    group.memory.misfits = group.memory.misfits.filter(
      ({ shape, since, until }) =>
        now < until + FORGET_MS &&
        !group.members.some(
          ({ node }) =>
            node.createdAt >= since - 5000 && state.load(node.name).pods.some((pod) => pod.shape.id === shape),
        ),
    );
    const members = new Map(group.orders.length > 0 ? group.members.map((member) => [member.instance.id, member]) : []);
    for (const order of group.orders) {
      for (const { instance = "", settledAt, shapes, pinned, zone } of order.nodes) {
        const slot = sandbox.slot(members.get(instance)?.node.name);
        if (settledAt === undefined || !slot || slot.node.cordoned || (pinned && slot.node.zone !== zone)) continue;
        if (slot.node.taints.some((taint) => isPassingTaint(taint, settings))) continue;
        for (const kind of shapes.flatMap(([shape]) => byShape.get(shape) ?? [])) {
          const { id } = kind.pod.shape;
          // A pod that still runs on a leaving node has never been offered to the scheduler.
          const refused = kind.waiting.some((pod) => pod.unschedulable && pod.createdAt <= order.createdAt);
          if (!refused || slot.load.pods.some(({ shape }) => shape.id === id)) continue;
          const why = whyNot(pass, kind, slot, settledAt);
          // A volume or a selector may only have been wrong about this zone.
          const zonal = kind.pod.shape.claims.length > 0 || /zone/i.test(why ?? "");
          if (why)
            remember(
              pass,
              group,
              order,
              zonal ? zone : "",
              id,
              `node ${slot.node.name} was bought for ${kind.pod.key}, but ${why}`,
            );
        }
      }
    }
  }
}
