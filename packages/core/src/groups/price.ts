import type { Resources } from "../extensions.ts";
import { gpuResourceOf } from "../model/resources.ts";

// Dollars an hour, near the large clouds' on-demand list prices. Only their ratios matter to a choice.
const PER_CORE = 0.034;
const PER_GIB = 0.0036;
const PER_ACCELERATOR = 0.8;
const SPOT_SHARE = 0.35;

export function estimatePrice(resources: Resources, spot = false): number {
  const accelerators = resources[gpuResourceOf(resources) ?? ""] ?? 0;
  const [cores, gib] = [(resources.cpu ?? 0) / 1000, (resources.memory ?? 0) / 2 ** 30];
  return (cores * PER_CORE + gib * PER_GIB + accelerators * PER_ACCELERATOR) * (spot ? SPOT_SHARE : 1);
}

/** Drops the noise of adding up binary fractions. */
export const dollars = (amount: number): number => Math.round(amount * 1e6) / 1e6;
