import type { KubeObject, ObjectName } from './types.js';

/** Each label must have its value; `true` accepts any value. */
export type LabelSelector = Readonly<Record<string, string | true>>;

/** Some of a kind's objects. All the given parts must match. */
export interface Scope {
  readonly namespace?: string;
  readonly name?: string;
  readonly namePrefix?: string;
  readonly nameSuffix?: string;
  readonly labels?: LabelSelector;
}

/** Judges by name alone, which is all that an event or a request tells. */
export function nameInScope(scope: Scope, { namespace, name }: ObjectName): boolean {
  return (
    (scope.namespace === undefined || scope.namespace === namespace) &&
    (scope.name === undefined || scope.name === name) &&
    name.startsWith(scope.namePrefix ?? '') &&
    name.endsWith(scope.nameSuffix ?? '')
  );
}

export function inScope(scope: Scope, { metadata }: KubeObject): boolean {
  if (!nameInScope(scope, metadata)) return false;
  return Object.entries(scope.labels ?? {}).every(([key, value]) =>
    value === true ? Object.hasOwn(metadata.labels ?? {}, key) : metadata.labels?.[key] === value,
  );
}

export function formatSelector(labels: LabelSelector): string {
  return Object.entries(labels)
    .map(([key, value]) => (value === true ? key : `${key}=${value}`))
    .join(',');
}
