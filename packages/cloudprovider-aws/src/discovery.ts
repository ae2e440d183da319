import {
  DescribeAutoScalingGroupsCommand,
  type DescribeAutoScalingGroupsCommandInput,
} from "@aws-sdk/client-auto-scaling";
import type { Call } from "./context.ts";
import { type Group, groupOf } from "./group.ts";
import type { Selection } from "./options.ts";
import { allPages, batchesOf } from "./requests.ts";

const PAGE = 100;
const MAX_FILTERS = 5;

// Checked here as well as by AWS's filters: a group that slipped through would have its instances terminated.
const isSelected = ({ name, tags }: Group, { named, tagSets }: Selection) =>
  named.has(name) ||
  tagSets.some((set) => set.every(({ key, value }) => tags.has(key) && (!value || tags.get(key) === value)));

async function describe(call: Call, query: DescribeAutoScalingGroupsCommandInput): Promise<Group[]> {
  const readAt = call.clock.now();
  const listed = await allPages(
    (NextToken) =>
      call.clients.autoScaling.send(new DescribeAutoScalingGroupsCommand({ ...query, MaxRecords: PAGE, NextToken }), {
        abortSignal: call.signal,
      }),
    (page) => {
      if (!page.AutoScalingGroups) throw new Error("the reply has no list of groups");
      return page.AutoScalingGroups;
    },
  );
  return listed
    .map((group) => groupOf(group, call.selection, readAt))
    .filter((group) => isSelected(group, call.selection))
    .map((group) => call.writes.layOver(group));
}

/** Reads every managed group, in order of name. */
export async function readGroups(call: Call): Promise<Group[]> {
  const found = new Map<string, Group>();
  for (const tags of call.selection.tagSets) {
    const Filters = tags
      .map(({ key, value }) => (value ? { Name: `tag:${key}`, Values: [value] } : { Name: "tag-key", Values: [key] }))
      .slice(0, MAX_FILTERS);
    for (const group of await describe(call, { Filters })) found.set(group.name, group);
  }
  const rest = [...call.selection.named.keys()].filter((name) => !found.has(name));
  for (const AutoScalingGroupNames of batchesOf(rest, PAGE)) {
    for (const group of await describe(call, { AutoScalingGroupNames })) found.set(group.name, group);
  }
  return [...found.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Reads one group afresh; `undefined` if it is gone or is not managed. */
export async function readGroup(call: Call, name: string): Promise<Group | undefined> {
  return (await describe(call, { AutoScalingGroupNames: [name] })).find((group) => group.name === name);
}

export const notManaged = (name: string) => `${name} does not exist, or is not one of the managed groups`;
