// The two types that Kubernetes adds to CEL for device selectors.

import type { Environment } from "@marcbachmann/cel-js";
import { scaleQuantity } from "../../model/quantity.ts";
import { compareText } from "../../util/collections.ts";

export class Quantity {
  readonly milli: number;

  constructor(milli: number) {
    this.milli = milli;
  }

  static of(text: string | number): Quantity {
    const milli = scaleQuantity(text, 3);
    if (milli === undefined) throw new Error(`${text} is not a quantity`);
    return new Quantity(milli);
  }

  compare(other: Quantity): number {
    return Math.sign(this.milli - other.milli);
  }
}

const SEMVER = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\dA-Za-z.-]+))?(?:\+[\dA-Za-z.-]+)?$/;

/** Numbers come before words. */
function compareParts(a: string, b: string): number {
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  return aIsNumber && bIsNumber ? Number(a) - Number(b) : +bIsNumber - +aIsNumber || compareText(a, b);
}

export class Semver {
  readonly numbers: readonly string[];
  readonly prerelease: readonly string[];

  constructor(text: string) {
    const parts = SEMVER.exec(text);
    if (!parts) throw new Error(`${text} is not a semantic version`);
    this.numbers = parts.slice(1, 4);
    this.prerelease = parts[4]?.split(".") ?? [];
  }

  compare(other: Semver): number {
    const firstDifference = (ours: readonly string[], theirs: readonly string[]) =>
      ours.map((part, at) => (at < theirs.length ? compareParts(part, theirs[at] ?? "") : 0)).find(Boolean);
    const [ours, theirs] = [this.prerelease, other.prerelease];
    return Math.sign(
      firstDifference(this.numbers, other.numbers) ??
        // A release comes after its prereleases.
        (ours.length === 0 || theirs.length === 0
          ? theirs.length - ours.length
          : (firstDifference(ours, theirs) ?? ours.length - theirs.length)),
    );
  }
}

export function defineValues(cel: Environment): Environment {
  cel.registerType("Quantity", { ctor: Quantity, fields: {} }).registerType("Semver", { ctor: Semver, fields: {} });
  for (const type of ["Quantity", "Semver"]) {
    const order = <T extends { compare(other: T): number }>(a: T, b: T) => a.compare(b);
    cel
      .registerFunction(`${type}.compareTo(${type}): int`, (a, b) => BigInt(order(a, b)))
      .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a, b) => order(a, b) > 0)
      .registerFunction(`${type}.isLessThan(${type}): bool`, (a, b) => order(a, b) < 0)
      .registerOperator(`${type} == ${type}`, (a, b) => order(a, b) === 0);
  }
  for (const [at, part] of ["major", "minor", "patch"].entries())
    cel.registerFunction(`Semver.${part}(): int`, ({ numbers }: Semver) => BigInt(numbers[at] ?? 0));
  for (const [name, sign] of Object.entries({ add: 1, sub: -1 })) {
    const plus = (a: Quantity, milli: number) => new Quantity(a.milli + sign * milli);
    cel
      .registerFunction(`Quantity.${name}(Quantity): Quantity`, (a: Quantity, b: Quantity) => plus(a, b.milli))
      .registerFunction(`Quantity.${name}(int): Quantity`, (a: Quantity, b: bigint) => plus(a, 1000 * Number(b)));
  }
  return cel
    .registerFunction("quantity(string): Quantity", Quantity.of)
    .registerFunction("isQuantity(string): bool", (text: string) => scaleQuantity(text, 3) !== undefined)
    .registerFunction("Quantity.isInteger(): bool", ({ milli }: Quantity) => milli % 1000 === 0)
    .registerFunction("Quantity.asInteger(): int", ({ milli }: Quantity) => BigInt(milli / 1000))
    .registerFunction("Quantity.asApproximateFloat(): double", ({ milli }: Quantity) => milli / 1000)
    .registerFunction("sign(Quantity): int", ({ milli }: Quantity) => BigInt(Math.sign(milli)))
    .registerFunction("semver(string): Semver", (text: string) => new Semver(text))
    .registerFunction("isSemver(string): bool", (text: string) => SEMVER.test(text));
}
