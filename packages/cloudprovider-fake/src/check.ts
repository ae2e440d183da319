import { BellowsError, parseQuantity } from "@bellows/core";
import type { FakeCloudOptions, FakeGroup, FaultRates } from "./types.ts";

const TIMING = ["launchMs", "bootMs", "readyMs", "stopMs"];
const GROUP_COUNTS = ["minSize", "maxSize", "targetSize", "running"];
const GROUP_FIELDS = [
  ...["name", "readAt", "zones", "placement", "template", "instances", "failures", "capacityType", "revision"],
  ...["cannotGrow", "cannotShrink", "options", "warnings", "keepsTargetSize", "machine"],
];
const MACHINE_FIELDS = [
  ...["labels", "taints", "allocatable", "volumeLimits"],
  ...["startupTaints", "lateLabels", "lateResources", "neverRegisters"],
];
const PROBABILITIES = [
  ...["throws", "hangs", "nonsense", "lostReplies", "staleReads"],
  ...["stockouts", "partialOrders", "neverRegisters", "slowBoots"],
];

export function refuse(message: string, cause?: unknown): never {
  throw new BellowsError("invalid-option", `fake cloud: ${message}`, { cause });
}

interface Fields {
  amounts?: string[];
  counts?: string[];
  others?: string[];
}

/** Refuses fields that are not listed, and amounts or counts that are none. */
export function checkFields(where: string, value: object, { amounts = [], counts = [], others = [] }: Fields): void {
  if (typeof value !== "object" || value === null) refuse(`${where} must be an object`);
  for (const [key, field] of Object.entries(value)) {
    if (others.includes(key)) continue;
    const whole = counts.includes(key);
    if (!whole && !amounts.includes(key)) refuse(`${where}.${key} is not an option`);
    if (field === undefined || (typeof field === "number" && field >= 0 && (!whole || Number.isInteger(field))))
      continue;
    refuse(`${where}.${key} must be a ${whole ? "whole " : ""}number from 0 up, not ${String(field)}`);
  }
}

export function checkChoice(where: string, value: string | undefined, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value)) refuse(`${where} must be one of ${choices.join(", ")}`);
}

export function checkRates(rates: FaultRates): void {
  checkFields("faults", rates, { amounts: [...PROBABILITIES, "reclaimsPerHour"] });
  for (const [key, rate] of Object.entries(rates)) {
    // Faster reclaims would replace instances without end inside one read.
    const most = key === "reclaimsPerHour" ? 3600 : 1;
    if (rate > most) refuse(`faults.${key} must be at most ${most}, not ${rate}`);
  }
}

export function checkGroup(group: FakeGroup): void {
  if (typeof group?.name !== "string" || group.name === "") refuse("every group needs a name");
  const where = `groups[${group.name}]`;
  checkFields(where, group, { amounts: [...TIMING, "pricePerHour"], counts: GROUP_COUNTS, others: GROUP_FIELDS });
  checkFields(`${where}.machine`, group.machine ?? {}, { amounts: ["startupMs"], others: MACHINE_FIELDS });
  checkChoice(`${where}.placement`, group.placement, ["by-zone", "balanced"]);
  checkChoice(`${where}.capacityType`, group.capacityType, ["on-demand", "spot"]);
  if ((group.minSize ?? 0) > (group.maxSize ?? 100)) refuse(`${where}.minSize is above its maxSize`);
  if (group.zones && !Array.isArray(group.zones)) refuse(`${where}.zones must be a list`);
  for (const [name, quantity] of Object.entries({ ...group.template?.allocatable, ...group.machine?.allocatable })) {
    try {
      parseQuantity(quantity);
    } catch (cause) {
      refuse(`${where}: allocatable ${name} is not a quantity: ${quantity}`, cause);
    }
  }
}

export function checkOptions(options: FakeCloudOptions): void {
  checkFields("options", options, {
    amounts: [...TIMING, "staleMs"],
    counts: ["historyLimit"],
    others: ["groups", "clock", "faults", "seed"],
  });
  if (!Array.isArray(options.groups)) refuse("options.groups must be a list");
  if (!Number.isFinite(options.seed ?? 0)) refuse("options.seed must be a number");
  checkRates(options.faults ?? {});
}
