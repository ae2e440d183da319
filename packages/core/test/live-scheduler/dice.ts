import { seededRandom } from "@bellows/core/internal";

/** Seeded choices. */
export function dice(seed) {
  const next = seededRandom(`dice ${seed}`);
  const int = (least, most) => least + Math.floor(next() * (most - least + 1));
  const pick = (...choices) => choices[int(0, choices.length - 1)];
  return {
    int,
    pick,
    chance: (p) => next() < p,
    maybe: (p, make) => (next() < p ? make() : undefined),
    times: (least, most, make) => Array.from({ length: int(least, most) }, (_, i) => make(i)),
    /** At least one of the choices. */
    some: (choices) => [...new Set([pick(...choices), ...choices.filter(() => next() < 0.3)])],
  };
}

export const uniqueBy = (items, keyOf) => [...new Map(items.map((item) => [keyOf(item), item])).values()];
