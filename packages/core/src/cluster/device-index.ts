import type { DeviceStatus } from "../api/devices.ts";
import type { ResourceClaim, Slice } from "../model/device-objects.ts";
import { type Device, deviceId, devicesIn } from "../model/devices.ts";
import type { Node } from "../model/node.ts";
import { matchesAnyTerm } from "../model/selector.ts";
import { addTo, compareText, entry, groupBy, removeFrom } from "../util/collections.ts";

/** The devices that one node can use. */
export interface NodeDevices {
  readonly devices: readonly Device[];
  /** The drivers that have yet to publish all of a pool's slices. */
  readonly incomplete: readonly string[];
  /** A pool that lists a device twice, which stops the scheduler. */
  readonly invalid?: string;
}

const NO_DEVICES: NodeDevices = { devices: [], incomplete: [] };

/** Of each pool, only the slices of the highest generation count. */
function gather(slices: readonly Slice[]): NodeDevices {
  if (slices.length === 0) return NO_DEVICES;
  const sorted = slices.toSorted((a, b) => compareText(a.metadata.name, b.metadata.name));
  const pools = [...groupBy(sorted, ({ spec }) => `${spec.driver}/${spec.pool.name}`)].map(([name, all]) => {
    const latest = all.reduce((most, { spec }) => Math.max(most, spec.pool.generation ?? 0), -Infinity);
    const current = all.filter(({ spec }) => (spec.pool.generation ?? 0) === latest);
    const short = current.find(({ spec }) => (spec.pool.resourceSliceCount ?? 1) !== current.length);
    return { name, devices: current.flatMap(devicesIn), incomplete: short?.spec.driver ?? [] };
  });
  return {
    devices: pools.flatMap(({ devices }) => devices),
    incomplete: pools.flatMap(({ incomplete }) => incomplete),
    invalid: pools.find(({ devices }) => new Set(devices.map(({ name }) => name)).size < devices.length)?.name,
  };
}

export const reaches = (
  { nodeName, nodeSelector }: Pick<Slice["spec"], "nodeName" | "nodeSelector">,
  { name, labels }: Node,
): boolean => (nodeName ? nodeName === name : !nodeSelector || matchesAnyTerm(nodeSelector, labels, name));

/** A device that is allocated for an administrator's access stays free for others. */
const heldBy = (claim: ResourceClaim | undefined): string[] =>
  (claim?.status?.allocation?.devices?.results ?? []).flatMap(({ driver, pool, device, adminAccess }) =>
    adminAccess ? [] : deviceId(driver, pool, device),
  );

/** ResourceSlices by node, and the claims that hold each device. */
export class DeviceIndex {
  /** The keys of the claims that hold each device, by its id. */
  readonly holders = new Map<string, Set<string>>();
  /** Replaced whenever a slice or a class changes, so that what depends on them can be kept under it. */
  edition: object = {};
  private readonly byNode = new Map<string, Set<Slice>>();
  /** Slices of devices that are not attached to one node. */
  private readonly networked = new Set<Slice>();
  private readonly gathered = new Map<string, NodeDevices>();
  private reachable = new WeakMap<Node, NodeDevices>();

  sliceChanged(old: Slice | undefined, slice: Slice | undefined): void {
    for (const each of [old, slice]) {
      if (!each) continue;
      const { nodeName } = each.spec;
      if (nodeName) (each === slice ? addTo : removeFrom)(this.byNode, nodeName, each);
      else if (each === slice) this.networked.add(each);
      else this.networked.delete(each);
      if (nodeName) this.gathered.delete(nodeName);
    }
    this.edition = {};
    this.reachable = new WeakMap();
  }

  claimChanged(key: string, old: ResourceClaim | undefined, claim: ResourceClaim | undefined): void {
    for (const id of heldBy(old)) removeFrom(this.holders, id, key);
    for (const id of heldBy(claim)) addTo(this.holders, id, key);
  }

  hasNetworked(): boolean {
    return this.networked.size > 0;
  }

  /** The devices that are attached to the node. */
  attachedTo(nodeName: string): NodeDevices {
    const slices = this.byNode.get(nodeName);
    return slices ? entry(this.gathered, nodeName, () => gather([...slices])) : NO_DEVICES;
  }

  /** All that the node can use. Those that it is expected to publish stand in for what their drivers have so far. */
  on(node: Node): NodeDevices {
    const { name, expectedDevices: expected } = node;
    if (this.networked.size === 0 && !expected?.length) return this.attachedTo(name);
    let found = this.reachable.get(node);
    if (!found) {
      const own = [...(this.byNode.get(name) ?? [])].filter(
        ({ spec }) => !expected?.some(({ driver }) => driver === spec.driver),
      );
      const real = gather([...own, ...[...this.networked].filter(({ spec }) => reaches(spec, node))]);
      found = expected
        ? { ...real, devices: real.devices.length > 0 ? [...expected, ...real.devices] : expected }
        : real;
      this.reachable.set(node, found);
    }
    return found;
  }

  /** Every published device. */
  *all(): Generator<Device> {
    for (const name of this.byNode.keys()) yield* this.attachedTo(name).devices;
    yield* gather([...this.networked]).devices;
  }

  /** By driver. */
  count(devices: Iterable<Device>): DeviceStatus[] {
    const counts = new Map<string, DeviceStatus>();
    for (const { driver, id } of devices) {
      const count = entry(counts, driver, () => ({ driver, devices: 0, allocated: 0 }));
      count.devices++;
      if (this.holders.has(id)) count.allocated++;
    }
    return [...counts.values()].sort((a, b) => compareText(a.driver, b.driver));
  }
}
