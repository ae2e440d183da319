import type { FailureKind, InstanceChoice } from "@bellows/core";

/** A stockout or quota. `available` falls with each launch; `limit` bounds the live instances. */
export interface Limit extends Partial<InstanceChoice> {
  zone: string | undefined;
  kind: FailureKind;
  report: "at-once" | "later" | "silent";
  until: number;
  available: number;
  limit: number;
}

/** Whether it is for only some of a pool's choices. */
export const isNarrow = ({ instanceType, capacityType }: Limit): boolean => Boolean(instanceType ?? capacityType);

export const covers = (limit: Limit, zone: string | undefined, choice: Partial<InstanceChoice> = {}): boolean =>
  (limit.zone ?? zone) === zone &&
  (limit.instanceType ?? choice.instanceType) === choice.instanceType &&
  (limit.capacityType ?? choice.capacityType) === choice.capacityType;

export function describeLimit({ capacityType, instanceType, zone, kind }: Limit): string {
  const which = [capacityType, "launches", instanceType && `of ${instanceType}`, zone && `in ${zone}`];
  return `${which.filter(Boolean).join(" ")} fail for reasons of ${kind}`;
}
