export type Fields = Record<string, unknown>;

/** How to compare the lists in fields of these names, where the subset rule will not do. */
export type ListComparisons = Readonly<Partial<Record<string, (live: unknown[], wanted: unknown[]) => boolean>>>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const NO_FIELDS = {};

/**
 * `{ ...base, ...more }` for hot paths. Where a literal begins with a spread and then gains keys, Node 20 takes fifteen
 * times as long, and gives each result a hidden class of its own, which slows all the code that later reads it.
 */
export function extended<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return { ...NO_FIELDS, ...base, ...more };
}

/**
 * The smallest merge patch that makes `live` hold `wanted`, or undefined if it does already.
 * `wanted` is a subset, also within the items of a list, so that a server's defaults never count as a difference.
 */
export function differingFields(live: unknown, wanted: Fields, lists: ListComparisons = {}): Fields | undefined {
  let patch: Fields | undefined;
  for (const field of Object.keys(wanted)) {
    const want = wanted[field];
    if (want === undefined) continue;
    const have = ownField(live, field);
    const difference = isRecord(want) ? differingFields(have, want, lists) : differingValue(field, have, want, lists);
    if (difference !== undefined) patch = { ...patch, [field]: difference };
  }
  return patch;
}

function differingValue(field: string, have: unknown, want: unknown, lists: ListComparisons): unknown {
  if (!Array.isArray(want)) return (have ?? null) === want ? undefined : want;
  const items: unknown = have ?? [];
  const same = lists[field] ?? holdsItems;
  return Array.isArray(items) && same(items, want) ? undefined : want;
}

function holdsItems(live: unknown[], wanted: unknown[]): boolean {
  return live.length === wanted.length && wanted.every((item, i) => !differingFields({ item: live[i] }, { item }));
}

function ownField(value: unknown, field: string): unknown {
  return isRecord(value) && Object.hasOwn(value, field) ? value[field] : undefined;
}

/** The path of every value that a merge patch sets or removes. */
export function patchedPaths(patch: Fields): string[][] {
  return Object.entries(patch).flatMap(([field, value]) =>
    isRecord(value) ? patchedPaths(value).map((path) => [field, ...path]) : [[field]],
  );
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce(ownField, root);
}

/** A path as messages show it: `spec.taints[0].key`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((part, i) => (typeof part === 'number' ? `[${part}]` : `${i > 0 ? '.' : ''}${String(part)}`))
    .join('');
}
