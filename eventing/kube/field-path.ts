import { valueAt } from './fields.js';

const FIELD_PATH = /^([A-Za-z]\w*(?:\.[A-Za-z]\w*)*)(?:\[([^\]]+)\])?$/;

export function isFieldPath(path: string): boolean {
  return FIELD_PATH.test(path);
}

/** Reads `spec.taints`, a map's entry as in `metadata.labels[team]`, or a condition as in `status.conditions[Ready]`. */
export function fieldAt(object: unknown, path: string): unknown {
  const [, dotted = '', key] = FIELD_PATH.exec(path) ?? [];
  const value = valueAt(object, dotted.split('.'));
  if (key === undefined) return value;
  return Array.isArray(value) ? value.find((item) => valueAt(item, ['type']) === key) : valueAt(value, [key]);
}
