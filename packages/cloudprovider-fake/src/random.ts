import { seededRandom } from "@bellows/core/internal";

/** Numbers in [0, 1), in a stream of their own for each seed and subject, so that no draw shifts another subject's. */
export const randomFor = (seed: number, subject: string): (() => number) => seededRandom(`${seed}/${subject}`);

export const happens = (rate: number | undefined, random: () => number): boolean => !!rate && random() < rate;

export const pick = <T>(choices: readonly [T, ...T[]], random: () => number): T =>
  choices[Math.floor(random() * choices.length)] ?? choices[0];
