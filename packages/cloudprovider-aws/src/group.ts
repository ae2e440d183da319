import type { AutoScalingGroup, Instance as AwsInstance } from "@aws-sdk/client-auto-scaling";
import type { Instance } from "@bellows/core";
import type { Selection } from "./options.ts";

/** An instance of a group. */
export interface Member {
  id: string;
  zone: string | undefined;
  /** AWS's lifecycle state. */
  lifecycle: string;
  state: Instance["state"];
  /** Whether it has scale-in protection. */
  protected: boolean;
  /** Absent for an instance that AWS does not list yet. */
  listed?: AwsInstance;
}

/** An Auto Scaling group, with the provider's own recent writes laid over what was read. */
export interface Group {
  name: string;
  readAt: number;
  listed: AutoScalingGroup;
  tags: Map<string, string>;
  zones: string[];
  minSize: number;
  maxSize: number;
  desired: number;
  /** The most that the desired capacity can be, going by the provider's recent writes, if that is above `desired`. */
  perhapsDesired?: number;
  members: Member[];
}

function stateOf(lifecycle: string): Instance["state"] {
  if (lifecycle === "InService") return "running";
  if (/^Pending(:Wait|:Proceed)?$/.test(lifecycle)) return "starting";
  return /^(Terminating(:Wait|:Proceed)?|Terminated)$/.test(lifecycle) ? "stopping" : "parked";
}

export function memberOf(listed: AwsInstance): Member {
  const lifecycle = listed.LifecycleState ?? "Unknown";
  return {
    id: listed.InstanceId ?? "",
    zone: listed.AvailabilityZone,
    lifecycle,
    state: stateOf(lifecycle),
    protected: listed.ProtectedFromScaleIn === true,
    listed,
  };
}

export function groupOf(listed: AutoScalingGroup, selection: Selection, readAt: number): Group {
  const name = listed.AutoScalingGroupName ?? "";
  const { MinSize: min = 0, MaxSize: max = 0, DesiredCapacity: desired } = listed;
  if (desired === undefined) throw new Error(`AWS gave no desired capacity for ${name}`);
  const bounds = selection.named.get(name) ?? { min, max };
  const within = (size: number) => Math.min(max, Math.max(min, size));
  return {
    name,
    readAt,
    listed,
    tags: new Map(listed.Tags?.map(({ Key = "", Value = "" }) => [Key, Value])),
    zones: [...(listed.AvailabilityZones ?? [])].sort(),
    minSize: within(bounds.min),
    maxSize: within(bounds.max),
    desired,
    members: (listed.Instances ?? []).map(memberOf),
  };
}

export const isCounted = ({ state }: Member) => state === "starting" || state === "running";

/** The number of instances that count toward the desired capacity. */
export const sizeOf = (group: Group) => group.members.filter(isCounted).length;

export const isSuspended = (group: Group, process: string) =>
  group.listed.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === process) ?? false;

/** Whether the group's sizes are in units other than instances. */
export function isWeighted({ listed }: Group): boolean {
  const weighted = [...(listed.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []), ...(listed.Instances ?? [])];
  return (
    (listed.DesiredCapacityType ?? "units") !== "units" ||
    weighted.some(({ WeightedCapacity }) => Number(WeightedCapacity || 1) !== 1)
  );
}

function whySetAside(group: Group): string | undefined {
  if (group.listed.Status) return `its status is "${group.listed.Status}"`;
  return isWeighted(group) ? "it uses weighted capacity, so its size is not a number of nodes" : undefined;
}

export const whyNotGrow = (group: Group) =>
  whySetAside(group) ?? (isSuspended(group, "Launch") ? "its Launch process is suspended" : undefined);

export const whyNotShrink = (group: Group) =>
  whySetAside(group) ?? (isSuspended(group, "Terminate") ? "its Terminate process is suspended" : undefined);

/** What share of new instances is spot. */
export function spotShare({ listed }: Group): "all" | "some" | "none" {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } =
    listed.MixedInstancesPolicy?.InstancesDistribution ?? {};
  if (percent === 100) return "none";
  return percent === 0 && base === 0 ? "all" : "some";
}

export const inDoubt = ({ name, desired, perhapsDesired }: Group) =>
  `AWS shows a desired capacity of ${desired} for ${name}, but after a recent write it may be ${perhapsDesired}`;
