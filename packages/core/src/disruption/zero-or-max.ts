// A group that has all its nodes or none. Its provider may take the removal of one instance for that of them all.

import { type Group, isActive } from "../groups/group.ts";
import { suspectsIn } from "../groups/unregistered.ts";
import type { ClusterView } from "../groups/view.ts";
import type { Blocker } from "./blocker.ts";

/** Why the group cannot go, if only the nodes that `goes` names do. Its instances that never registered go with it. */
export function partialBlocker(view: ClusterView, group: Group, goes: (name: string) => boolean): Blocker | undefined {
  if (!group.source.zeroOrMax) return undefined;
  const blocker = (why: string): Blocker => ({
    code: "zero-or-max",
    message: `its group goes only as a whole, and ${why}`,
  });
  const staying = group.managedNodes.find((managed) => isActive(managed) && !goes(managed.node.name));
  if (staying) return blocker(`${staying.node.name} stays`);
  if (group.upcoming.length > 0) return blocker("has nodes on their way");
  const [suspect] = group.overdue.length > 0 ? suspectsIn(view)(group.overdue) : [];
  return suspect === undefined ? undefined : blocker(`${suspect} might be one of its instances`);
}

export const NEVER_REPLACED: Blocker = {
  code: "zero-or-max",
  message: "its group goes only as a whole, so its nodes are not replaced one by one",
};
