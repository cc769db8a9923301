import { hash } from 'node:crypto';

/** Choices that follow from a seed alone. */
export class Random {
  #state: number;

  constructor(seed: number | string) {
    this.#state = parseInt(hash('sha256', String(seed)).slice(0, 8), 16);
  }

  below(limit: number): number {
    return Math.floor(this.#next() * limit);
  }

  chance(probability = 0): boolean {
    return this.#next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  /** The index of one of `items`, by their `weight`. */
  weighted(items: readonly { readonly weight: number }[]): number {
    let left = this.#next() * items.reduce((sum, { weight }) => sum + weight, 0);
    return Math.max(
      0,
      items.findIndex(({ weight }) => (left -= weight) < 0),
    );
  }

  #next(): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return this.#state / 2 ** 32;
  }
}
