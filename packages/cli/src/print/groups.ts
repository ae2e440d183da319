import type { GroupTemplate, NodeGroup } from "@bellows/core";
import { alike, count, dollars, table } from "./text.ts";

function amount(resource: string, value: number): string {
  if (resource === "cpu") return value % 1000 === 0 ? String(value / 1000) : `${value}m`;
  const isBytes = /^(memory|ephemeral-storage|hugepages-)/.test(resource) && value >= 2 ** 20;
  if (!isBytes) return String(value);
  return value % 2 ** 30 === 0 ? `${value / 2 ** 30}Gi` : `${Math.floor(value / 2 ** 20)}Mi`;
}

function valuesOf({ zone, allocatable, labels, taints, volumeLimits, sources }: GroupTemplate) {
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
  ];
}

/** A group for people: its state, then each value of its next node and where that came from. */
export function describeGroup(group: NodeGroup, templates: readonly GroupTemplate[]): string[] {
  const { name, minSize, maxSize, targetSize, zones, template, pricePerHour } = group;
  const facts = [
    `${minSize} to ${count(maxSize, "node")}`,
    targetSize !== undefined && `target ${targetSize}`,
    count(group.instances.length, "instance"),
    group.capacityType,
    pricePerHour === undefined ? "price unknown" : `${dollars(pricePerHour)} an hour each`,
  ];
  const values = alike(templates.flatMap(valuesOf), ({ kind, text, source }) => `${kind} ${text} ${source}`);
  const rows = values
    .sort(([a], [b]) => a.kind.localeCompare(b.kind))
    .map((set) => {
      const where = set.length < templates.length ? ` (in ${set.map(({ zone }) => zone).join(", ")})` : "";
      return [set[0].kind, set[0].text + where, set[0].source];
    });
  const unsure = [!template.labelsComplete && "labels", !template.taintsComplete && "taints"].filter(Boolean);
  const notes = [
    group.placement === "balanced" && zones.length > 1 && "the cloud picks the zone of each new node",
    !template.allocatable && "the provider does not say how large its nodes are; a real node will",
    unsure.length > 0 && `real nodes may show further ${unsure.join(" and ")}`,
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
    ...notes.filter(Boolean).map((note) => `  ${note}`),
  ];
}
