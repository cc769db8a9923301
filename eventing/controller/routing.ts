import { EVERY_KEY, type KeyOf, type Watch } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { objectId, refTo, sameKind } from '../kube/objects.js';
import { nameInScope } from '../kube/scope.js';
import type { ObjectRef } from '../kube/types.js';
import type { Report } from './echoes.js';
import type { HubEvent } from './events.js';

/** What an event asks of a function, as its Triggers would decide: runs of these keys, or a sweep. */
export function route(fn: HubFunction, event: HubEvent): string[] | typeof EVERY_KEY {
  if (event.type !== 'object') return event.type === 'tick' ? EVERY_KEY : [];
  const keys = fn.watches.filter(({ verbs }) => verbs.includes(event.verb)).map((watch) => keyFor(watch, event.ref));
  return keys.includes(EVERY_KEY) ? EVERY_KEY : [...new Set(keys.filter((key) => typeof key === 'string'))];
}

/** The version that a run must have seen for this event to tell the function nothing new. A deletion is always new. */
export function reportIn(fn: HubFunction, event: HubEvent): Report | undefined {
  if (event.type !== 'object' || event.verb === 'delete' || !event.version) return undefined;
  const labelsOnly = fn.watches.every((watch) => watch.labelsOnly ?? !sameKind(watch.kind, event.ref));
  const version = labelsOnly ? (event.labelsVersion ?? event.version) : event.version;
  return { objectId: objectId(event.ref, event.ref), version };
}

export function keyFor({ kind, scope, keyOf }: Watch, ref: ObjectRef): ReturnType<KeyOf> {
  if (!sameKind(kind, ref) || (kind.namespaced && !ref.namespace)) return undefined;
  const placed = refTo(kind, kind.namespaced ? ref : { name: ref.name });
  const key = nameInScope(scope, placed) ? keyOf(placed) : undefined;
  return key === '' ? undefined : key;
}
