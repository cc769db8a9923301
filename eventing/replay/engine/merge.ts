import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../kube/fields.js';
import type { KubeObject } from '../../kube/types.js';
import { itemsOf } from './items.js';

/** One party's versions of an object, and the object as it is, with what others have added. */
export interface Versions<T = unknown> {
  readonly previous: unknown;
  readonly next: T;
  readonly live: T | undefined;
}

/** As `kubectl apply`: all of `next` is set, what it dropped since `previous` goes, and the rest of `live` stays. */
export function mergeApplied(versions: Versions<KubeObject>): KubeObject {
  return merge('', versions, true) as KubeObject;
}

/** Makes on `live` only the changes between `previous` and `next`. */
export function mergeChanges(versions: Versions<KubeObject>): KubeObject {
  return merge('', versions, false) as KubeObject;
}

function merge(field: string, versions: Versions, insist: boolean): unknown {
  const { previous, next, live } = versions;
  if (next === undefined && previous === undefined) return live;
  if (!insist && isDeepStrictEqual(previous, next)) return live;
  if (next === null) return insist ? undefined : null;

  const shape = next ?? previous;
  const partsOf = (value: unknown) => (isRecord(shape) ? fieldsOf(value) : itemsOf(field, value));
  const [old, wanted, present] = [previous, next, live].map(partsOf);
  if (!old || !wanted || !present) return next;

  const parts = [...new Set([...wanted.keys(), ...present.keys()])].flatMap((id) => {
    const part = { previous: old.get(id), next: wanted.get(id), live: present.get(id) };
    const merged = isRecord(shape) ? merge(id, part, insist) : mergeItem(part, insist);
    return merged === undefined ? [] : [[id, merged] as const];
  });
  if (parts.length === 0 && next === undefined) return undefined;
  return isRecord(shape) ? Object.fromEntries(parts) : parts.map(([, item]) => item);
}

// An item is one party's: it comes and goes whole.
function mergeItem({ previous, next, live }: Versions, insist: boolean): unknown {
  const untouched = isDeepStrictEqual(previous, next) && !(insist && next !== undefined);
  return untouched ? live : next;
}

function fieldsOf(value: unknown): Map<string, unknown> {
  return new Map(isRecord(value) ? Object.entries(value) : []);
}
