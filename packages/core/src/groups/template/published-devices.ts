// The devices that a group's nodes publish in ResourceSlices.

import type { DeviceAttribute, DeviceTemplate } from "../../api/devices.ts";
import type { ClusterState } from "../../cluster/state.ts";
import { type Device, MOST_DEVICES } from "../../model/devices.ts";
import type { Node } from "../../model/node.ts";
import { entry, least, own } from "../../util/collections.ts";
import type { Immutable } from "../../util/immutable.ts";

/** Attributes that tell one piece of hardware from another. */
const IDENTIFYING = /uuid|serial|guid|[/_]mac(address)?$/i;

/** Those of the expected devices whose driver has yet to publish a whole pool on the node. */
export function awaitedDevices(
  { devices, plain }: ClusterState,
  { name }: Node,
  expected: readonly Device[],
): Device[] {
  if (expected.length === 0 || plain.DeviceClass.size === 0) return [];
  const attached = devices.attachedTo(name);
  const drivers = new Set(attached.devices.map(({ driver }) => driver));
  return expected.filter(({ driver }) => !drivers.has(driver) || attached.incomplete.includes(driver));
}

/**
 * A text that is the node's own is replaced with one that no selector asks for. Devices that agreed in it still do,
 * which is what `matchAttribute` needs.
 */
function templatesFrom(devices: readonly Device[], others: readonly (readonly Device[])[]): DeviceTemplate[] {
  const standIns = new Map<DeviceAttribute, string>();
  return devices.slice(0, MOST_DEVICES).map(({ driver, attributes, capacity }, at) => {
    const isOwn = (name: string, value: DeviceAttribute) =>
      typeof value === "string" &&
      (IDENTIFYING.test(name) || others.some((other) => own(other[at]?.attributes, name) !== value));
    const shared = Object.entries(attributes).map(([name, value]) => [
      name,
      isOwn(name, value) ? entry(standIns, value, () => `(not known ${standIns.size})`) : value,
    ]);
    return { driver, attributes: Object.fromEntries(shared), capacity: { ...capacity } };
  });
}

/**
 * What a new node will publish, going by these. A driver withdraws its slices while it restarts, so nodes without any
 * only count once they are all `settled`.
 */
export function learnDevices(
  { devices, plain }: ClusterState,
  nodes: readonly Node[],
  { mixedSizes, settled }: { mixedSizes: boolean; settled: boolean },
  before: Immutable<DeviceTemplate[]> | undefined,
): DeviceTemplate[] | undefined {
  const known = before as DeviceTemplate[] | undefined;
  if (plain.DeviceClass.size === 0) return known;
  const shown = nodes.map(({ name }) => devices.attachedTo(name));
  const whole = shown.filter((each) => each.incomplete.length === 0 && !each.invalid).map((each) => each.devices);
  const equipped = whole.filter(({ length }) => length > 0);
  const model = least(equipped, ({ length }) => (mixedSizes ? length : -length));
  if (!model) return settled && whole.length === shown.length ? undefined : known;
  if (model.some(({ unmodelled }) => unmodelled)) return undefined;
  return templatesFrom(
    model,
    equipped.filter((other) => other !== model && (mixedSizes || other.length === model.length)),
  );
}
