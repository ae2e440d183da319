import type { GroupBlockCode, Reason } from "../api/reasons.ts";
import { NO_LOAD } from "../cluster/load.ts";
import { platformOf } from "../model/labels.ts";
import type { Pod } from "../model/pod.ts";
import { addInto } from "../model/resources.ts";
import type { Sandbox } from "../scheduler/sandbox.ts";
import type { SimulatedNode } from "../scheduler/simulated-node.ts";
import { addTo } from "../util/collections.ts";
import { formatDuration } from "../util/duration.ts";
import { failuresIn } from "./backoff.ts";
import { type Group, hasUncancelledCapacity, scopeOf } from "./group.ts";
import { hasOrderInDoubt } from "./orders.ts";
import { nodeFrom, type Template } from "./template/build.ts";
import { Daemons } from "./template/daemons.ts";
import type { ClusterView } from "./view.ts";

export type Block = Reason<GroupBlockCode>;

/** A node that could be bought: one group in one zone. */
export interface Offering {
  readonly group: Group;
  readonly zone: string;
  readonly template: Template;
  readonly platform: string;
  readonly daemons: readonly Pod[];
  /** Such a node with its daemons' room taken. It is in no sandbox, so only its kind and size may be checked. */
  readonly sample: SimulatedNode;
  /** Why it cannot be ordered in this pass, limits aside. */
  readonly block: Block | undefined;
  /** When it last failed, if that is still remembered. */
  readonly failedAt: number | undefined;
  /** Its group's place in the expanders' ranking; lower is better. */
  rank: number;
  /** Whether it is being saved for the pods that can go nowhere else. */
  scarce: boolean;
}

function blockOf(
  { now, settings, health }: ClusterView,
  group: Group,
  { zone, allocatable }: Template,
): Block | undefined {
  const backoff = failuresIn(group.memory, zone).find(({ until }) => until > now);
  if (group.source.malformed !== undefined) return { code: "malformed-group", message: group.source.malformed };
  if (!settings.scaleUp.enabled) return { code: "scale-up-disabled", message: "scale-up is switched off" };
  if (group.source.cannotGrow !== undefined) return { code: "group-cannot-grow", message: group.source.cannotGrow };
  if (group.stale)
    return { code: "stale-view", message: "the view of the cluster or of the group is too old to act on" };
  if (health.outages.has(zone)) return { code: "zone-outage", message: "too many nodes in the zone are unready" };
  if (health.failing.get(group)?.some((each) => each === zone || !zone)) {
    return { code: "group-unhealthy", message: "too many of the group's nodes are unready" };
  }
  if (backoff) {
    const message = `backed off for ${formatDuration(backoff.until - backoff.failedAt)} after a ${backoff.kind} failure: ${backoff.message}`;
    return { code: "backoff", message };
  }
  if (hasUncancelledCapacity(group))
    return { code: "uncancelled-capacity", message: "instances that never came could not be cancelled" };
  if (hasOrderInDoubt(group)) return { code: "order-in-doubt", message: "the reply to an earlier order was lost" };
  if (allocatable.cpu && allocatable.memory) return undefined;
  return { code: "template-unknown", message: "the size of the group's nodes is not known" };
}

export function offeringsOf(view: ClusterView): Offering[] {
  const coming = new Daemons(view.sandbox);
  const reclaimed = new Map<Group, Set<string>>();
  for (const [name, { kind }] of view.notices) {
    const managed = view.managedNodes.get(name);
    if (managed && kind === "reclaim") addTo(reclaimed, managed.group, scopeOf(managed.group, managed.node.zone));
  }
  return view.groups.flatMap((group) =>
    group.templates.map((template): Offering => {
      const node = nodeFrom(template, `(a new node of ${group.name})`, view.sandbox.columns);
      const daemons = coming.on(node, group.memory.learned?.nodePods);
      const free = [...node.room];
      for (const { shape } of daemons) addInto(free, shape.need, -1);
      const { volumeLimits, zone } = template;
      const failures = failuresIn(group.memory, zone).map(({ failedAt }) => failedAt);
      // Capacity that is being taken back is bought only if nothing else will do.
      if (["", zone].some((scope) => reclaimed.get(group)?.has(scope)) || (!zone && reclaimed.has(group)))
        failures.push(view.now);
      return {
        group,
        zone,
        template,
        platform: platformOf(template.labels),
        daemons,
        sample: { index: -1, node, load: NO_LOAD, free, added: [], removed: undefined, attached: [], volumeLimits },
        block: blockOf(view, group, template),
        failedAt: failures.length > 0 ? Math.max(...failures) : undefined,
        rank: 0,
        scarce: false,
      };
    }),
  );
}

/** Adds a node of the offering, with its DaemonSet pods, to the sandbox. Its name is one that no real node can have. */
export function addNodeOf({ template, daemons }: Offering, sandbox: Sandbox): SimulatedNode {
  const name = `(new node ${sandbox.nodes.length})`;
  const simNode = sandbox.addNode(nodeFrom(template, name, sandbox.columns), template.volumeLimits);
  for (const daemon of daemons) sandbox.add(daemon, simNode);
  sandbox.meter.spent += 20;
  return simNode;
}

/** Whether new nodes are dealt evenly over the two, rather than going to the cheaper. */
export function areSimilar(a: Offering, b: Offering, { settings: { scaleUp } }: ClusterView): boolean {
  if (a.group === b.group) return true;
  if (!scaleUp.balanceSimilarGroups || a.group.spot !== b.group.spot || a.rank !== b.rank) return false;
  if (a.platform !== b.platform) return false;
  const near = (x = 0, y = 0) => Math.abs(x - y) <= scaleUp.similarityTolerance * Math.max(x, y);
  const [ours, theirs] = [a.template.allocatable, b.template.allocatable];
  // Disk and uncertain resources are often known for a group with nodes and not for its empty twin.
  const compared = (name: string) =>
    name === "ephemeral-storage"
      ? name in ours && name in theirs
      : !a.group.source.template.uncertainResources?.includes(name);
  return (
    Object.keys({ ...ours, ...theirs }).every((name) => !compared(name) || near(ours[name], theirs[name])) &&
    (!(a.group.priced || b.group.priced) || near(a.group.price, b.group.price))
  );
}
