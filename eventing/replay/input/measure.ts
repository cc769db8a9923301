import { MAX_ALIAS_GROWTH, MAX_NESTING, MIB } from './limits.js';
import { UNRENDERED_TEMPLATE } from './placeholders.js';
import type { Document } from './source.js';
import type { Warnings } from './warnings.js';
import { TOO_DEEP } from './yaml-parse.js';

/** What js-yaml makes of a map that is used as a key, which is how an unquoted `{{ name }}` parses. */
const MAP_AS_KEY = '[object Object]';

export interface Measure {
  readonly keys: number;
  /** The fewest characters that it would take to write the value out without aliases. */
  readonly size: number;
}

/** Walks a parsed value once, and refuses what JSON cannot hold or the limits do not allow. */
export function measure({ value: root, place }: Document, maxSize: number, warnings: Warnings): Measure {
  const path: PropertyKey[] = [];
  const here = (depth: number) => place.at(...path.slice(0, depth));
  let keys = 0;
  let size = 0;

  function visit(value: unknown, depth: number): void {
    size += typeof value === 'string' ? value.length : 1;
    if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) oddNumber(value, depth);
    if (size > maxSize) {
      throw here(depth).error(`aliases add more than ${MAX_ALIAS_GROWTH / MIB} MiB to this file. Use fewer of them.`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth === MAX_NESTING) throw here(depth).error(TOO_DEEP);

    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        path[depth] = index;
        visit(value[index], depth + 1);
      }
      return;
    }
    for (const key in value) {
      path[depth] = key;
      if (key === MAP_AS_KEY) throw here(depth + 1).error(UNRENDERED_TEMPLATE);
      keys++;
      size += key.length;
      visit(value[key as keyof typeof value], depth + 1);
    }
  }

  function oddNumber(value: number, depth: number): void {
    if (!Number.isFinite(value)) throw here(depth).error('Kubernetes has no infinity or NaN. Quote it if it is text.');
    warnings.add(here(depth), 'a number beyond 2^53 is rounded here, though Kubernetes may keep it exact.');
  }

  visit(root, 0);
  return { keys, size };
}
