export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** The first few distinct names, and how many more there are. */
export function some(names: Iterable<string>, shown = 3): string {
  const all = [...new Set(names)];
  return all.slice(0, shown).join(", ") + (all.length > shown ? ` and ${all.length - shown} more` : "");
}

/** A duration in Go's spelling, to the second. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts).reduce((text, [unit, size]) => (size ? text + size + unit : text), "") || "0s";
}
