import { createHash } from "node:crypto";

/** Numbers in [0, 1), in a stream of their own for each seed and subject, so that no draw shifts another subject's. */
export function randomFor(seed: number, subject: string): () => number {
  let draws = 0;
  return () => createHash("sha256").update(`${seed}/${subject}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
}

export const happens = (rate: number | undefined, random: () => number): boolean => !!rate && random() < rate;

export const pick = <T>(choices: readonly [T, ...T[]], random: () => number): T =>
  choices[Math.floor(random() * choices.length)] ?? choices[0];
