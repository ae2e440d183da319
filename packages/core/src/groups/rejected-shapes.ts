// A node that does not take the pods that it was bought for is paid for once, and then remembered.

import type { Order } from "../memory/stored.ts";
import { isDaemon, isMirror } from "../model/pod.ts";
import { addInto, shortColumn } from "../model/resources.ts";
import type { PodEquivalenceGroup } from "../scale-up/pod-groups.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { groupBy } from "../util/collections.ts";
import type { Group } from "./group.ts";
import { isTemporaryTaint } from "./template/temporary.ts";
import type { ClusterView } from "./view.ts";

/** How long the scheduler gets to use a new node. The order is watched for this long. */
export const WATCH_MS = 2 * 60_000;
const FORGET_MS = 30 * 24 * 3600_000;

function whyNot(
  view: ClusterView,
  podGroup: PodEquivalenceGroup,
  simNode: SimulatedNode,
  settledAt: number,
): string | undefined {
  const { filter } = podGroup;
  const free = simNode.load.others
    .filter((pod) => isDaemon(pod) || isMirror(pod))
    .reduce((room, { shape }) => addInto(room, shape.need, -1), [...simNode.node.room]);
  const empty = { ...simNode, free };
  if (!filter.suits(empty) || shortColumn(filter.need, free) >= 0) return filter.refusal(empty)?.message;
  if (view.now - settledAt < WATCH_MS || !filter.accepts(simNode)) return undefined;
  return "the scheduler did not use it, for a reason that Bellows does not model";
}

function remember(
  view: ClusterView,
  { name, memory }: Group,
  order: Order,
  zone: string,
  shape: string,
  message: string,
): void {
  const before = memory.rejectedShapes.find(
    (rejectedShape) => rejectedShape.shape === shape && rejectedShape.zone === zone,
  );
  if (before && before.since >= order.createdAt) return;
  const count = before?.count ?? 0;
  const until = view.now + view.settings.templates.blockingFactTtlMs * 4 ** Math.min(count, 5);
  const rejectedShape = { shape, zone, since: order.createdAt, until, count: count + 1, message };
  memory.rejectedShapes = [...memory.rejectedShapes.filter((other) => other !== before), rejectedShape].slice(-200);
  view.warnings.push({ code: "wrong-guess", message: `group ${name}: ${message}` });
}

export function noteWrongGuesses(view: ClusterView, podGroups: readonly PodEquivalenceGroup[]): void {
  const { sandbox, state, now, settings } = view;
  const byShape = groupBy(view.memory.orders.length > 0 ? podGroups : [], ({ pod }) => pod.shape.id);
  for (const group of view.groups.filter(({ stale }) => !stale)) {
    // A pod of that shape on a node of that time shows that the guess was right after all.
    group.memory.rejectedShapes = group.memory.rejectedShapes.filter(
      ({ shape, since, until }) =>
        now < until + FORGET_MS &&
        !group.managedNodes.some(
          ({ node }) =>
            node.createdAt >= since - 5000 && state.load(node.name).pods.some((pod) => pod.shape.id === shape),
        ),
    );
    const managedNodes = new Map(
      group.orders.length > 0 ? group.managedNodes.map((managed) => [managed.instance.id, managed]) : [],
    );
    for (const order of group.orders) {
      for (const { instance = "", settledAt, shapes, pinned, zone } of order.nodes) {
        const simNode = sandbox.node(managedNodes.get(instance)?.node.name);
        if (settledAt === undefined || !simNode || simNode.node.cordoned || (pinned && simNode.node.zone !== zone))
          continue;
        if (simNode.node.taints.some((taint) => isTemporaryTaint(taint, settings))) continue;
        for (const podGroup of shapes.flatMap(([shape]) => byShape.get(shape) ?? [])) {
          const { id } = podGroup.pod.shape;
          // A pod that still runs on a leaving node has never been offered to the scheduler.
          const refused = podGroup.waiting.some((pod) => pod.unschedulable && pod.createdAt <= order.createdAt);
          if (!refused || simNode.load.pods.some(({ shape }) => shape.id === id)) continue;
          const why = whyNot(view, podGroup, simNode, settledAt);
          // A volume or a selector may only have been wrong about this zone.
          const zonal = podGroup.pod.shape.claims.length > 0 || /zone/i.test(why ?? "");
          if (why)
            remember(
              view,
              group,
              order,
              zonal ? zone : "",
              id,
              `node ${simNode.node.name} was bought for ${podGroup.pod.key}, but ${why}`,
            );
        }
      }
    }
  }
}
