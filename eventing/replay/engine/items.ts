import { valueAt } from '../../kube/fields.js';

/** The lists that several parties share, and the fields that tell their items apart. */
const SHARED_LISTS = new Map<string, readonly string[]>([
  ['finalizers', []],
  ['conditions', ['type']],
  ['taints', ['key', 'effect']],
  ['ownerReferences', ['kind', 'name']],
]);

export function isSharedList(field: string): boolean {
  return SHARED_LISTS.has(field);
}

/** The items of a shared list, by identity. Nothing for any other value, or if two items cannot be told apart. */
export function itemsOf(field: string, list: unknown): Map<string, unknown> | undefined {
  const identity = SHARED_LISTS.get(field);
  const items = list ?? [];
  if (!identity || !Array.isArray(items)) return undefined;
  const idOf = (item: unknown) =>
    identity.length === 0 ? String(item) : identity.map((part) => String(valueAt(item, [part]))).join(':');
  const byId = new Map(items.map((item: unknown) => [idOf(item), item]));
  return byId.size === items.length ? byId : undefined;
}
