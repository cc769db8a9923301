import { hash } from 'node:crypto';

/** A path into a value, with list positions as numbers, and what stands there. */
export type Leaf = readonly [path: readonly (string | number)[], value: unknown];

/** Every plain value within `value`, in an order that does not depend on how it was written. */
export function leavesOf(value: unknown, path: Leaf[0] = []): Leaf[] {
  const inner = typeof value === 'string' ? unpacked(value) : value;
  if (inner === undefined || inner === null) return [];
  if (Array.isArray(inner)) return inner.flatMap((item, i) => leavesOf(item, [...path, i]));
  if (typeof inner !== 'object') return [[path, inner]];
  const fields = Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1));
  return fields.flatMap(([field, item]) => leavesOf(item, [...path, field]));
}

// Annotations often hold JSON, in which a cluster's own values stand beside the fleet's.
function unpacked(text: string): unknown {
  if (!text.startsWith('{"')) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Short, since a record may hold one for each object of each cluster. */
export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 8);
}
