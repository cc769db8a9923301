import { TerminalError } from '../../support/errors.js';
import { isObjectName } from '../names.js';
import { namespaceFor } from '../objects.js';
import { formatSelector } from '../selector.js';
import type { Kind, ObjectName, Scope } from '../types.js';

export function collectionPath(kind: Kind, namespace?: string): string {
  const root = kind.apiVersion === 'v1' ? '/api' : '/apis';
  const within = kind.namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : '';
  return `${root}/${kind.apiVersion}${within}/${kind.plural}`;
}

export function objectPath(kind: Kind, name: ObjectName): string {
  return `${collectionPath(kind, namespaceFor(kind, name))}/${segment(name.name)}`;
}

export type Query = Record<string, string | number | boolean | undefined>;

/** The part of a scope that the API server can select by, less the objects with the `unwanted` names. */
export function selectorQuery({ name, selector }: Scope, unwanted: readonly string[] = []): Query {
  const term = (operator: string, value: string) => `metadata.name${operator}${value.replace(/[\\,=]/g, '\\$&')}`;
  return {
    fieldSelector: name ? term('=', name) : unwanted.map((other) => term('!=', other)).join(),
    labelSelector: selector && formatSelector(selector),
  };
}

export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, String(value));
  return search.size > 0 ? `${path}?${search.toString()}` : path;
}

function segment(name: string): string {
  if (!isObjectName(name)) throw new TerminalError(`${JSON.stringify(name)} cannot be the name of an object.`);
  return encodeURIComponent(name);
}
