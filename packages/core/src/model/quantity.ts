import { BellowsError } from "../api/errors.ts";

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The quantity times 10^`scale`, rounded away from zero as Kubernetes does; `undefined` if it is not one. */
export function scaleQuantity(quantity: string | number, scale: number): number | undefined {
  const [, sign, whole = "", fraction = "", binary, decimal, exponent] = QUANTITY.exec(String(quantity).trim()) ?? [];
  const digits = whole + fraction;
  if (digits === "" || digits.length > 64) return undefined;
  const power = scale - fraction.length + (decimal ? (DECIMAL[decimal] ?? 0) : Number(exponent ?? 0));
  const mantissa = BigInt(digits) << BigInt(binary ? 10 * ("KMGTPE".indexOf(binary) + 1) : 0);
  const unit = 10n ** BigInt(Math.abs(power));
  const size = Math.min(Number(power >= 0 ? mantissa * unit : (mantissa + unit - 1n) / unit), 2 ** 63);
  return sign === "-" && size > 0 ? -size : size;
}

/** A quantity in the unit that the scheduler counts the resource in. */
export const amountOf = (resource: string, quantity: string | number): number | undefined =>
  scaleQuantity(quantity, resource === "cpu" ? 3 : 0);

/**
 * Reads a Kubernetes quantity in any spelling, rounding up as the scheduler does: to millicores if `resource` is
 * `cpu`, otherwise to whole units. Exact up to 2^53.
 */
export function parseQuantity(quantity: string | number, resource?: string): number {
  const amount = amountOf(resource ?? "", quantity);
  if (amount !== undefined) return amount;
  throw new BellowsError("invalid-input", `${JSON.stringify(quantity)} is not a quantity such as 500m, 2 or 16Gi`);
}

/** The shortest exact spelling of an amount. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === "cpu") return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (!/^(memory|ephemeral-storage|hugepages-)/.test(resource) || amount === 0) return String(amount);
  const power = [4, 3, 2, 1].find((n) => amount % 1024 ** n === 0);
  return power ? `${amount / 1024 ** power}${"KMGT"[power - 1]}i` : String(amount);
}
