import type { Taint } from "@bellows/core";

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

/** Whether Kubernetes accepts this as the key of a label or taint, or as the name of a resource. */
export function isKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)));
}

export const isLabel = (key: string, value: string) => isKey(key) && (value === "" || NAME.test(value));

/** A taint, if Kubernetes would accept it. */
export function taintOf(key: string, value: string | undefined, effect: string | undefined): Taint | undefined {
  const known = EFFECTS.find((name) => name === effect);
  return known && isLabel(key, value ?? "") ? { key, ...(value && { value }), effect: known } : undefined;
}
