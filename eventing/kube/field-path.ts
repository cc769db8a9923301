import { isRecord, valueAt } from './fields.js';
import type { KubeObject } from './types.js';

const FIELD_PATH = /^([A-Za-z]\w*(?:\.[A-Za-z]\w*)*)(?:\[([^\]]+)\])?(?:=(.*))?$/;

export function isFieldPath(path: string): boolean {
  return FIELD_PATH.test(path);
}

/** Text that changes when one of these fields does, or when the object's deletion begins or loses a finalizer. */
export function stateOfFields(object: KubeObject, paths: readonly string[]): string {
  // These two move with every write.
  const { resourceVersion, managedFields, ...metadata } = object.metadata;
  const stable = { ...object, metadata };
  const deletion = metadata.deletionTimestamp && [metadata.deletionTimestamp, metadata.finalizers];
  return JSON.stringify([deletion, paths.map((path) => fieldAt(stable, path))]);
}

// Brackets pick a map's entry, a condition, or a text in a list. `=` asks only whether it has that value or status.
function fieldAt(object: unknown, path: string): unknown {
  const [, dotted = '', key, wanted] = FIELD_PATH.exec(path) ?? [];
  const whole = valueAt(object, dotted.split('.'));
  const isPicked = (item: unknown) => item === key || valueAt(item, ['type']) === key;
  const value: unknown =
    key === undefined ? whole : Array.isArray(whole) ? whole.find(isPicked) : valueAt(whole, [key]);
  return wanted === undefined ? value : String(isRecord(value) ? value.status : value) === wanted;
}
