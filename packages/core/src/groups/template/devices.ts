// Device plug-ins report some time after a node is ready, and not always what the provider declared.

import type { Resources } from "../../api/extensions.ts";
import type { Node } from "../../model/node.ts";
import { isAccelerator, isDeviceShare, isExtended } from "../../model/resources.ts";
import { filterRecord, own } from "../../util/collections.ts";
import type { Moment } from "../../util/moment.ts";

/** How long a node gets to offer a resource that it may never offer. */
export const UNCERTAIN_MS = 2 * 60_000;

/** Whether shares that were not expected, such as MIG slices, are offered where the device was. */
const isReplaced = (device: string, expected: Resources, offered: Resources): boolean =>
  isAccelerator(device) && Object.keys(offered).some((name) => isDeviceShare(name) && offered[name] && !expected[name]);

/** The expected resources of plug-ins that the node has not reported, under that name or another. */
export const missingDevices = ({ allocatable }: Node, expected: Resources): string[] =>
  Object.keys(expected).filter(
    (name) => isExtended(name) && expected[name] && !allocatable[name] && !isReplaced(name, expected, allocatable),
  );

/**
 * What healthy nodes show of the declared devices beyond `offered`, their least: zero for one that shares have
 * replaced, and for an uncertain one that no node has come to offer.
 */
export function correctDevices(
  declared: Resources,
  uncertain: readonly string[],
  offered: Resources,
  nodes: readonly Node[],
  time: Moment,
): Record<string, number> {
  const neverCame = (name: string) =>
    uncertain.includes(name) &&
    nodes.every(({ allocatable }) => !allocatable[name]) &&
    nodes.some(({ createdAt }) => time.hasReached(createdAt + UNCERTAIN_MS));
  const absent = filterRecord(
    declared,
    (name) => !own(offered, name) && (isReplaced(name, declared, offered) || neverCame(name)),
  );
  return Object.fromEntries(Object.keys(absent).map((name) => [name, 0]));
}
