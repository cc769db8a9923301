import { EVERY_KEY, type KeyOf, type Watch } from '../declaration.js';
import type { HubFunction } from '../function.js';
import { refTo, sameKind } from '../kube/objects.js';
import { nameInScope } from '../kube/scope.js';
import type { ObjectRef } from '../kube/types.js';
import type { HubEvent } from './events.js';

/** What an event asks of a function, as its Triggers would decide: runs of these keys, or a sweep. */
export function route(fn: HubFunction, event: HubEvent): string[] | typeof EVERY_KEY {
  if (event.type !== 'object') return event.type === 'tick' ? EVERY_KEY : [];
  const keys = fn.watches.filter(({ verbs }) => verbs.includes(event.verb)).map((watch) => keyFor(watch, event.ref));
  return keys.includes(EVERY_KEY) ? EVERY_KEY : [...new Set(keys.filter((key) => typeof key === 'string'))];
}

export function keyFor({ kind, scope, keyOf }: Watch, ref: ObjectRef): ReturnType<KeyOf> {
  if (!sameKind(kind, ref) || (kind.namespaced && !ref.namespace)) return undefined;
  const placed = refTo(kind, kind.namespaced ? ref : { name: ref.name });
  const key = nameInScope(scope, placed) ? keyOf(placed) : undefined;
  return key === '' ? undefined : key;
}
