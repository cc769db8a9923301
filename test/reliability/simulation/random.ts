import { hash } from 'node:crypto';

/** Choices that follow from the seed alone. */
export function seeded(seed) {
  let state = parseInt(hash('sha256', String(seed)).slice(0, 8), 16);
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability = 0) => next() < probability,
    pick: (choices) => choices[below(choices.length)],
    /** The index of one of `items`, by their `weight`. */
    weighted(items) {
      let left = next() * items.reduce((sum, { weight }) => sum + weight, 0);
      return Math.max(
        0,
        items.findIndex(({ weight }) => (left -= weight) < 0),
      );
    },
  };
}
