import { type GroupTemplate, type InstanceType, type NodeGroup, parseQuantity } from "@bellows/core";
import { alike, count, dollars, table } from "./text.ts";

function amount(resource: string, value: number): string {
  if (resource === "cpu") return value % 1000 === 0 ? String(value / 1000) : `${value}m`;
  const isBytes = /^(memory|ephemeral-storage|hugepages-)/.test(resource) && value >= 2 ** 20;
  if (!isBytes) return String(value);
  return value % 2 ** 30 === 0 ? `${value / 2 ** 30}Gi` : `${Math.floor(value / 2 ** 20)}Mi`;
}

function valuesOf({ zone, allocatable, labels, taints, volumeLimits, devices = [], sources }: GroupTemplate) {
  const row = (kind: string, key: string, text: string) => ({
    zone,
    kind,
    text,
    source: sources[`${kind}:${key}`] ?? "",
  });
  return [
    ...Object.entries(allocatable).map(([name, value]) => row("allocatable", name, `${name}=${amount(name, value)}`)),
    ...Object.entries(labels).map(([key, value]) => row("label", key, `${key}=${value}`)),
    ...taints.map(({ key, value, effect }) => row("taint", key, `${key}${value ? `=${value}` : ""}:${effect}`)),
    ...Object.entries(volumeLimits).map(([driver, most]) => row("volumeLimit", driver, `${driver}=${most}`)),
    ...devices.map(({ driver, count = 1 }) => ({
      ...row("devices", "", `${driver}=${count}`),
      source: sources.devices ?? "",
    })),
  ];
}

const MOST_TYPES_SHOWN = 12;

/** A pool's types with their size and lowest prices. Of many, an even sample from small to large. */
function typeLines({ instanceTypes = [], capacityType: usual = "on-demand" }: NodeGroup): string[] {
  const sizeOf = ({ allocatable }: InstanceType, resource: string) =>
    parseQuantity(allocatable[resource] ?? 0, resource);
  const sorted = instanceTypes.toSorted(
    (a, b) => sizeOf(a, "cpu") - sizeOf(b, "cpu") || sizeOf(a, "memory") - sizeOf(b, "memory"),
  );
  const shown = sorted.filter((_, at) => at % Math.ceil(sorted.length / MOST_TYPES_SHOWN) === 0);
  const rows = shown.map((type) => {
    const ways = alike(type.offerings ?? [{ capacityType: usual }], ({ capacityType }) => capacityType);
    const prices = ways.map((way) => {
      const [{ capacityType }] = way;
      const known = way.flatMap(
        ({ pricePerHour }) => pricePerHour ?? (capacityType === usual ? (type.pricePerHour ?? []) : []),
      );
      return `${capacityType} ${known.length > 0 ? `${known.length > 1 ? "from " : ""}${dollars(Math.min(...known))}` : "estimated"}`;
    });
    const size = ["cpu", "memory"].map((resource) => `${resource}=${amount(resource, sizeOf(type, resource))}`);
    return ["type", type.name, ...size, prices.join(", ")];
  });
  const rest = sorted.length - shown.length;
  return [...table(rows), ...(rest > 0 ? [`  and ${rest} more types; -o yaml lists all`] : [])];
}

/** A group for people: its state, then each value of its next node and where that came from. */
export function describeGroup(group: NodeGroup, templates: readonly GroupTemplate[]): string[] {
  const { name, minSize, maxSize, targetSize, zones, template, pricePerHour, instanceTypes } = group;
  const price = pricePerHour === undefined ? "price unknown" : `${dollars(pricePerHour)} an hour each`;
  const facts = [
    `${minSize} to ${count(maxSize, "node")}`,
    targetSize !== undefined && `target ${targetSize}`,
    count(group.instances.length, "instance"),
    group.capacityType,
    instanceTypes ? count(instanceTypes.length, "instance type") : price,
  ];
  const values = alike(templates.flatMap(valuesOf), ({ kind, text, source }) => `${kind} ${text} ${source}`);
  const isShared = (set: readonly { zone: string }[]) => {
    const where = new Set(set.map(({ zone }) => zone));
    return set.length === templates.filter(({ zone }) => where.has(zone)).length;
  };
  const rows = values
    .filter(isShared)
    .sort(([a], [b]) => a.kind.localeCompare(b.kind))
    .map((set) => {
      const where =
        set.length < templates.length ? ` (in ${[...new Set(set.map(({ zone }) => zone))].join(", ")})` : "";
      return [set[0].kind, set[0].text + where, set[0].source];
    });
  const unsure = [!template.labelsComplete && "labels", !template.taintsComplete && "taints"].filter(Boolean);
  const notes = [
    group.placement === "balanced" && zones.length > 1 && "the cloud picks the zone of each new node",
    !template.allocatable && !instanceTypes && "the provider does not say how large its nodes are; a real node will",
    unsure.length > 0 && `real nodes may show further ${unsure.join(" and ")}`,
    group.malformed && `cannot be read: ${group.malformed}`,
    group.cannotGrow && `cannot grow: ${group.cannotGrow}`,
    group.cannotShrink && `cannot shrink: ${group.cannotShrink}`,
    ...Object.entries(group.options ?? {}).map(([option, value]) => `option ${option}=${value}`),
    ...(group.failures ?? []).map(
      ({ kind, zone, message }) => `failed launch (${kind}${zone ? `, ${zone}` : ""}): ${message}`,
    ),
    ...(group.warnings ?? []).map((warning) => `warning: ${warning}`),
  ];
  return [
    `${name}: ${facts.filter(Boolean).join(", ")}`,
    ...table([...(zones.length > 0 ? [["zones", zones.join(", ")]] : []), ...rows]),
    ...typeLines(group),
    ...notes.filter(Boolean).map((note) => `  ${note}`),
  ];
}
