import type { Options } from "../api/options.ts";
import type { Memory } from "../api/plan.ts";
import type { NodeGroup } from "../api/provider.ts";
import type { Snapshot } from "../api/snapshot.ts";
import { createSnapshot } from "../cluster/snapshot.ts";
import type { GroupTemplate } from "../groups/template/build.ts";
import { finish, Meter } from "../util/steps.ts";
import { observe } from "./observe.ts";
import { situationOf } from "./plan.ts";

/** What a group's templates are built from. */
export interface TemplateInput {
  /** The group, as its provider lists it. */
  group: NodeGroup;
  /** Real nodes to learn from. Default: none. */
  snapshot?: Snapshot;
  /** For the overrides in `groups`. Default: none. */
  options?: Options;
  /** A plan's memory, for what earlier nodes showed. Default: none. */
  memory?: Memory;
  /** In epoch milliseconds. Default: when the group was read. */
  now?: number;
}

/** The group's next node in each of its zones, and for a pool of each type, as the planner sees it, with the source of each value. */
export function buildTemplates({
  group,
  snapshot = createSnapshot(),
  now = group?.readAt ?? 0,
  ...rest
}: TemplateInput): GroupTemplate[] {
  const situation = situationOf({ ...rest, snapshot, groups: [group], now });
  const { groups } = finish(observe(situation, new Meter()));
  return groups
    .flatMap(({ templates }) => templates)
    .map(({ capacity, nameKeys, assumed, features, storage, published, price, priced, spot, ...template }) => template);
}
