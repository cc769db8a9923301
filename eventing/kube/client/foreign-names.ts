import { kindId } from '../objects.js';
import { fitsPattern } from '../scope.js';
import type { Kind, Scope } from '../types.js';

// Proxies refuse a request line above 8 KiB.
const MOST_CHARACTERS = 4000;
const CHARACTERS_AROUND_A_NAME = 'metadata.name%21%3D%2C'.length;
const SAMPLE_SIZE = 1000;

/** What one list leaves out. */
export interface Screen {
  /** For the API server to leave out. */
  readonly excluded: readonly string[];
  readonly admits: (name: string) => boolean;
  /** To be called once the list is complete. */
  readonly learn: () => void;
}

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

  screen(kind: Kind, scope: Scope): Screen {
    // To fill one page across namespaces, the server would go through all that is left out, and take too long.
    const acrossNamespaces = scope.namespace === undefined;
    const sample: string[] = [];
    return {
      excluded: acrossNamespaces ? [] : this.of(kind, scope),
      admits(name) {
        const fits = fitsPattern(scope, name);
        if (!fits && acrossNamespaces && sample.length < SAMPLE_SIZE) sample.push(name);
        return fits;
      },
      learn: () => {
        if (sample.length > 0) this.#names.set(idOf(kind, scope), recurringIn(sample));
      },
    };
  }
}

/** The commonest first, as far as they fit in a URL. */
function recurringIn(sample: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of sample) counts.set(name, (counts.get(name) ?? 0) + 1);
  let room = MOST_CHARACTERS;
  const fits = (name: string) => (room -= encodeURIComponent(name).length + CHARACTERS_AROUND_A_NAME) >= 0;
  const recurring = [...counts].filter(([, count]) => count > 1).sort(([, a], [, b]) => b - a);
  return recurring.map(([name]) => name).filter(fits);
}

function idOf(kind: Kind, { namePrefix, nameSuffix, nameContains }: Scope): string {
  return JSON.stringify([kindId(kind), namePrefix, nameSuffix, nameContains]);
}
