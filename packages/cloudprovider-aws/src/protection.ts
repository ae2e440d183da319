import { randomUUID } from "node:crypto";
import {
  CreateOrUpdateTagsCommand,
  DeleteTagsCommand,
  SetInstanceProtectionCommand,
} from "@aws-sdk/client-auto-scaling";
import type { Call } from "./context.ts";
import { type Group, type Member, sizeOf } from "./group.ts";
import { STALE_READ_MS } from "./recent-writes.ts";
import { batchesOf, isDenied } from "./requests.ts";
import { setDesired } from "./resize.ts";

/**
 * Scale-in protection that the provider sets is first recorded on the group, so that any later process can tell it
 * from a person's. Tags `bellows/protected/SECONDS-RANDOM` hold `v1 SIZE ID...`: when it was set, the desired capacity
 * about to be written, and the last 8 characters of each instance id.
 */
const PREFIX = "bellows/protected/";
const KEY = /^bellows\/protected\/(\d+)-\w+$/;
const VALUE = /^v1 (\d+)((?: \S+)*)$/;
/** Fits a tag value's 256 characters. */
const IDS_PER_TAG = 27;
const IDS_PER_REQUEST = 50;
/** Long enough for a launch that was under way to appear in a read. */
const HOLD_MS = 2 * STALE_READ_MS;

interface Mark {
  key: string;
  at: number;
  size: number;
  suffixes: string[];
}

const suffixOf = ({ id }: Member) => id.slice(-8);
const tagOf = (group: Group, Key: string) => ({ ResourceId: group.name, ResourceType: "auto-scaling-group", Key });

function marksOf(group: Group): Mark[] {
  return [...group.tags].flatMap(([key, value]) => {
    const [, seconds] = KEY.exec(key) ?? [];
    const [, size, ids = ""] = VALUE.exec(value) ?? [];
    return seconds && size ? [{ key, at: Number(seconds) * 1000, size: Number(size), suffixes: ids.split(" ") }] : [];
  });
}

async function setProtection(call: Call, group: Group, members: Member[], ProtectedFromScaleIn: boolean) {
  for (const batch of batchesOf(members, IDS_PER_REQUEST)) {
    const InstanceIds = batch.map(({ id }) => id);
    await call.clients.autoScaling.send(
      new SetInstanceProtectionCommand({ AutoScalingGroupName: group.name, InstanceIds, ProtectedFromScaleIn }),
      { abortSignal: call.signal },
    );
    const done = ProtectedFromScaleIn ? "Set" : "Lifted";
    call.logger?.info({ group: group.name, instances: InstanceIds }, `${done} scale-in protection`);
  }
}

/** Protects every running instance that a person has not, ahead of lowering the desired capacity to `size`. */
export async function protect(call: Call, group: Group, size: number): Promise<void> {
  const marked = new Set(marksOf(group).flatMap(({ suffixes }) => suffixes));
  const ours = group.members.filter(
    (member) => member.state === "running" && (!member.protected || marked.has(suffixOf(member))),
  );
  if (ours.length === 0) return;
  const seconds = Math.floor(call.clock.now() / 1000);
  const Tags = batchesOf(ours, IDS_PER_TAG).map((batch) => ({
    ...tagOf(group, `${PREFIX}${seconds}-${randomUUID().slice(0, 8)}`),
    Value: `v1 ${size} ${batch.map(suffixOf).join(" ")}`,
    PropagateAtLaunch: false,
  }));
  await call.clients.autoScaling.send(new CreateOrUpdateTagsCommand({ Tags }), { abortSignal: call.signal });
  try {
    await setProtection(call, group, ours, true);
  } catch (error) {
    if (isDenied(error))
      await deleteTags(
        call,
        group,
        Tags.map(({ Key }) => Key),
      );
    throw error;
  }
  // The new tags cover all that the old ones did, and a group has room for only 50.
  const outdated = marksOf(group).filter((mark) => !heldBack(group, [mark]));
  await deleteTags(
    call,
    group,
    outdated.map(({ key }) => key),
  );
}

async function deleteTags(call: Call, group: Group, keys: string[]) {
  if (keys.length === 0) return;
  const Tags = keys.map((key) => tagOf(group, key));
  await call.clients.autoScaling.send(new DeleteTagsCommand({ Tags }), { abortSignal: call.signal });
}

const membersOf = (group: Group, marks: Mark[]) => {
  const marked = new Set(marks.flatMap(({ suffixes }) => suffixes));
  return group.members.filter((member) => marked.has(suffixOf(member)));
};

/** AWS changes the protection of instances in these states only. */
const canChange = ({ lifecycle }: Member) => ["InService", "Standby", "EnteringStandby"].includes(lifecycle);

const heldBack = (group: Group, marks: Mark[]) => membersOf(group, marks).some(({ state }) => state === "parked");

/** Takes back as much of a cancellation as instances have launched since, so that AWS has none to terminate. */
export async function keepLateLaunches(call: Call, group: Group, written: number): Promise<number> {
  const size = Math.min(sizeOf(group), group.listed.MaxSize ?? 0);
  if (group.desired !== written || size <= written || size < (group.perhapsDesired ?? 0)) return written;
  await setDesired(call, group.name, written, size);
  group.desired = size;
  return size;
}

/** Lifts the provider's protection from a group and deletes its record. Describes what it did. */
export async function lift(call: Call, group: Group, when: "overdue" | "now"): Promise<string[]> {
  const marks = marksOf(group);
  const overdue = isOverdue(group, call.clock.now());
  if (marks.length === 0 || (when === "overdue" && !overdue)) return [];
  for (const { size } of marks) await keepLateLaunches(call, group, size);
  if (when === "overdue" && sizeOf(group) > group.desired) {
    throw new Error("it has more instances than its desired capacity, so AWS would terminate one without a drain");
  }
  // A read may not show young protection yet.
  const ours = membersOf(group, marks).filter((member) => canChange(member) && (member.protected || !overdue));
  await setProtection(call, group, ours, false);
  const done = marks.filter((mark) =>
    membersOf(group, [mark]).every((one) => one.state === "stopping" || canChange(one)),
  );
  await deleteTags(
    call,
    group,
    done.map(({ key }) => key),
  );
  return [
    ...ours.map(({ id }) => `Lifted scale-in protection from ${id} in ${group.name}`),
    ...done.map(({ key }) => `Deleted the tag ${key} from ${group.name}`),
  ];
}

export const hasProtection = (group: Group) => marksOf(group).length > 0;

/** Whether the provider's protection on a group has served its time. */
export function isOverdue(group: Group, now: number): boolean {
  const marks = marksOf(group);
  return marks.length > 0 && marks.every(({ at }) => now - at >= HOLD_MS);
}

/** Tags that look like the provider's own but that this release cannot read. They are left as they are. */
export function unreadableMarks(group: Group): string[] {
  const read = new Set(marksOf(group).map(({ key }) => key));
  return [...group.tags.keys()].filter((key) => key.startsWith(PREFIX) && !read.has(key));
}
