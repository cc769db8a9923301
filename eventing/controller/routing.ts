import type { Watch } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { objectId, sameKind } from '../kube/objects.js';
import { nameInScope } from '../kube/scope.js';
import type { ObjectRef } from '../kube/types.js';
import type { Report } from './echoes.js';
import type { HubEvent } from './events.js';

/** What an event asks of a function, as its Triggers would decide: runs of these keys, or a sweep of all. */
export function route(fn: HubFunction, event: HubEvent): string[] | 'all' {
  if (event.type !== 'object') return event.type === 'tick' ? 'all' : [];
  if (event.skip?.includes(fn.name)) return [];
  const keys = fn.watches.filter(({ verbs }) => verbs.includes(event.verb)).map((watch) => keysFor(watch, event.ref));
  return keys.includes('all') ? 'all' : [...new Set(keys.flat())];
}

/** The version that a run must have seen for this event to tell the function nothing new. A deletion is always new. */
export function reportIn(event: HubEvent): Report | undefined {
  if (event.type !== 'object' || event.verb === 'delete' || !event.version) return undefined;
  return { objectId: objectId(event.ref, event.ref), version: event.version };
}

export function keysFor({ kind, scope, keysOf }: Watch, ref: ObjectRef): string[] | 'all' {
  if (!sameKind(kind, ref) || (kind.namespaced && !ref.namespace)) return [];
  const placed = kind.namespaced ? ref : { name: ref.name };
  return nameInScope(scope, placed) ? keysOf(placed) : [];
}

/** The keys that an object stands for or belongs to. One that concerns them all gives none. */
export function ownKeysOf(watch: Watch, ref: ObjectRef): string[] {
  const keys = keysFor(watch, ref);
  return keys === 'all' ? [] : keys;
}
