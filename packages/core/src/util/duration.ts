import { BellowsError } from "../api/errors.ts";

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;

/** Milliseconds, or `undefined` if the text is not a Go duration. */
export function durationOf(text: string): number | undefined {
  const body = text.replace(/^[+-]/, "");
  if (body === "0") return 0;
  let read = 0;
  let total = 0;
  for (const [part, amount, unit = ""] of body.matchAll(PART)) {
    read += part.length;
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  if (read === 0 || read < body.length) return undefined;
  return (Math.round(total * 1e6) / 1e6) * (text.startsWith("-") ? -1 : 1);
}

/** Reads a Go duration, such as `90s` or `1h30m0s`, as milliseconds. */
export function parseDuration(text: string): number {
  const ms = typeof text === "string" ? durationOf(text) : undefined;
  if (ms !== undefined) return ms;
  throw new BellowsError("invalid-input", `${JSON.stringify(text)} is not a duration such as 30s, 10m or 1h30m`);
}

/** A duration in Go's spelling, to the second. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((amount, i) => (amount ? `${amount}${"hms"[i]}` : "")).join("") || "0s";
}
