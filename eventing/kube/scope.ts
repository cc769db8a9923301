import { matches, selectsAllOf } from './selector.js';
import type { KubeObject, ObjectName, Scope } from './types.js';

/** Judges by name alone, which is all that an event or a request tells. */
export function nameInScope(scope: Scope, { namespace, name }: ObjectName): boolean {
  return (
    (scope.namespace === undefined || scope.namespace === namespace) &&
    (scope.name === undefined || scope.name === name) &&
    fitsPattern(scope, name)
  );
}

export function fitsPattern({ namePrefix = '', nameSuffix = '', nameContains = '' }: Scope, name: string): boolean {
  return name.startsWith(namePrefix) && name.endsWith(nameSuffix) && name.includes(nameContains);
}

export function inScope(scope: Scope, { metadata }: KubeObject): boolean {
  return nameInScope(scope, metadata) && matches(scope.selector, metadata.labels);
}

/** Whether every object in `narrow` is sure to be in `wide`. */
export function within(narrow: Scope, wide: Scope): boolean {
  return (
    (wide.namespace === undefined || wide.namespace === narrow.namespace) &&
    (wide.name === undefined || wide.name === narrow.name) &&
    (narrow.name ?? narrow.namePrefix ?? '').startsWith(wide.namePrefix ?? '') &&
    (narrow.name ?? narrow.nameSuffix ?? '').endsWith(wide.nameSuffix ?? '') &&
    (narrow.name ?? narrow.nameContains ?? '').includes(wide.nameContains ?? '') &&
    selectsAllOf(wide.selector, narrow.selector)
  );
}
