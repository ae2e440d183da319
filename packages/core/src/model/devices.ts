// One form for the devices that slices publish and for those that a node to come will have.
import { z } from "zod";
import type { Taint } from "../api/cluster.ts";
import type { DeviceAttribute, DeviceTemplate } from "../api/devices.ts";
import type { Slice } from "./device-objects.ts";
import { quantity } from "./fields.ts";

export interface Device {
  readonly driver: string;
  readonly pool: string;
  readonly name: string;
  /** As `deviceId` gives it. A template's devices have the same on every node. */
  readonly id: string;
  /** By `domain/name`, as is `capacity`. */
  readonly attributes: Readonly<Record<string, DeviceAttribute>>;
  readonly capacity: Readonly<Record<string, string | number>>;
  readonly taints: readonly Taint[];
  /** The slice that publishes it. Absent on a node to come. */
  readonly slice?: Slice["spec"];
  /** The field that keeps Bellows from telling when the device is free. */
  readonly unmodelled?: string;
}

/** The most devices of one node's template. */
export const MOST_DEVICES = 1024;

export const deviceId = (driver: string, pool: string, name: string): string => [driver, pool, name].join("/");

/** By its driver's name, which is all that tells a GPU from a network card. */
export const isAcceleratorDriver = (driver: string): boolean => /gpu|tpu|neuron|gaudi|accel/.test(driver);

/** A name without a domain has its driver's. */
const qualified = <Value>(driver: string, entries: [string, Value][]): Record<string, Value> =>
  Object.fromEntries(entries.map(([name, value]) => [name.includes("/") ? name : `${driver}/${name}`, value]));

type Published = NonNullable<Slice["spec"]["devices"]>[number];

function unmodelledIn({ perDeviceNodeSelection }: Slice["spec"], device: Published): string | undefined {
  if (perDeviceNodeSelection) return "perDeviceNodeSelection";
  if (device.consumesCounters?.length) return "consumesCounters";
  if (device.allowMultipleAllocations) return "allowMultipleAllocations";
  return device.basic && "the form of resource.k8s.io/v1beta1";
}

const published = new WeakMap<Slice, readonly Device[]>();

/** The same objects for as long as the slice stays, so that what selectors made of them stays too. */
export function devicesIn(slice: Slice): readonly Device[] {
  const { spec } = slice;
  const { driver } = spec;
  const devices =
    published.get(slice) ??
    (spec.devices ?? []).map((device): Device => {
      const attributes = Object.entries(device.attributes ?? {}).flatMap(([name, { string, int, bool, version }]) => {
        const value = version == null ? (string ?? int ?? bool) : { version };
        return value == null ? [] : [[name, value] as [string, DeviceAttribute]];
      });
      const capacity = Object.entries(device.capacity ?? {});
      return {
        driver,
        pool: spec.pool.name,
        name: device.name,
        id: deviceId(driver, spec.pool.name, device.name),
        attributes: qualified(driver, attributes),
        capacity: qualified(
          driver,
          capacity.map(([name, { value }]) => [name, value]),
        ),
        taints: (device.taints ?? []).flatMap(({ key, value, effect }) =>
          effect === "NoSchedule" || effect === "NoExecute" ? { key, value: value ?? undefined, effect } : [],
        ),
        slice: spec,
        unmodelled: unmodelledIn(spec, device),
      };
    });
  published.set(slice, devices);
  return devices;
}

export const devicesFrom = (templates: readonly DeviceTemplate[]): Device[] =>
  templates.flatMap(({ driver, count = 1, attributes = {}, capacity = {} }, at) => {
    const alike = {
      driver,
      pool: "",
      attributes: qualified(driver, Object.entries(attributes)),
      capacity: qualified(driver, Object.entries(capacity)),
      taints: [],
    };
    return Array.from({ length: count }, (_, i) => ({ ...alike, name: `${at}-${i}`, id: `${driver}//${at}-${i}` }));
  });

export const deviceAttribute = z.union(
  [z.string(), z.int(), z.boolean(), z.strictObject({ version: z.string() })],
  "expected text, a whole number, true or false, or { version }",
);

export const TOO_MANY_DEVICES = `has more than ${MOST_DEVICES} devices`;
export const fewEnough = (templates: readonly DeviceTemplate[]): boolean =>
  templates.reduce((all, { count = 1 }) => all + count, 0) <= MOST_DEVICES;

/** A list of `DeviceTemplate`s. */
export const deviceTemplates = z
  .array(
    z.strictObject({
      driver: z.string().min(1),
      count: z.int().min(0).optional(),
      attributes: z.record(z.string(), deviceAttribute).optional(),
      capacity: z.record(z.string(), quantity).optional(),
    }),
  )
  .refine(fewEnough, TOO_MANY_DEVICES);
