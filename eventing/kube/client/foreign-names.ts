import { kindId } from '../objects.js';
import type { Scope } from '../scope.js';
import type { Kind } from '../types.js';

// Proxies refuse a request line above 8 KiB.
const MOST_CHARACTERS = 4000;
const CHARACTERS_AROUND_A_NAME = 'metadata.name%21%3D%2C'.length;

/**
 * The API server cannot select by part of a name, but it can leave out whole names. Other people's objects tend to
 * have the same few in every namespace, as an add-on's works do. Only names outside the scope are left out, so a poor
 * sample costs bytes and never an object.
 */
export class ForeignNames {
  readonly #names = new Map<string, readonly string[]>();

  of(kind: Kind, scope: Scope): readonly string[] {
    return this.#names.get(idOf(kind, scope)) ?? [];
  }

  /** Of these names from outside the scope, keeps those that recur: the commonest first, as far as they fit in a URL. */
  learn(kind: Kind, scope: Scope, sample: readonly string[]): void {
    const counts = new Map<string, number>();
    for (const name of sample) counts.set(name, (counts.get(name) ?? 0) + 1);
    let room = MOST_CHARACTERS;
    const fits = (name: string) => (room -= encodeURIComponent(name).length + CHARACTERS_AROUND_A_NAME) >= 0;
    const recurring = [...counts].filter(([, count]) => count > 1).sort(([, a], [, b]) => b - a);
    this.#names.set(idOf(kind, scope), recurring.map(([name]) => name).filter(fits));
  }
}

function idOf(kind: Kind, { namePrefix, nameSuffix, nameContains }: Scope): string {
  return JSON.stringify([kindId(kind), namePrefix, nameSuffix, nameContains]);
}
