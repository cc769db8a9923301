import { hash } from 'node:crypto';
import type { EventVerb, Watched } from '../api/declaration.js';
import { fieldManagerOf } from '../controller/apply.js';
import { stateOfFields } from '../kube/field-path.js';
import { nameInScope } from '../kube/scope.js';
import type { KubeObject } from '../kube/types.js';

/** One function's watch. */
export interface Subscriber {
  readonly name: string;
  readonly watch: Watched;
}

/** What one subscriber's watch last saw of an object. */
interface Seen {
  readonly digest?: string;
  /** Grows with each write by the subscriber itself, and with no other. */
  readonly ownWrites: number;
}

interface Memory extends Subscriber {
  /** By uid. */
  readonly seen: Map<string | undefined, Seen>;
}

/** Tells which functions a change concerns, within one unbroken watch. It keeps digests, and no objects. */
export class ChangeFilter {
  readonly #memories: readonly Memory[];

  constructor(subscribers: readonly Subscriber[]) {
    this.#memories = subscribers.map((subscriber) => ({ ...subscriber, seen: new Map() }));
  }

  /** The names of the functions to tell. In doubt, as with an object that it has not seen before, they are told. */
  concerned(verb: EventVerb, object: KubeObject): string[] {
    const told = this.#memories
      .filter((memory) => nameInScope(memory.watch.scope, object.metadata) && takeIn(memory, verb, object) === 'news')
      .filter(({ watch }) => watch.verbs.includes(verb));
    return [...new Set(told.map(({ name }) => name))];
  }
}

function takeIn({ name, watch, seen }: Memory, verb: EventVerb, object: KubeObject): 'news' | 'nothing new' {
  const { fields, skipsOwnWrites } = watch;
  const { uid, managedFields } = object.metadata;
  if (verb === 'delete') seen.delete(uid);
  if (verb === 'delete' || (!fields && !skipsOwnWrites)) return 'news';

  const before = seen.get(uid);
  const digest = fields && hash('sha1', stateOfFields(object, fields), 'base64');
  const ownWrites = skipsOwnWrites ? writesBy(fieldManagerOf({ name }), object) : 0;
  seen.set(uid, { digest, ownWrites });

  const isOwn = verb === 'add' ? ownWrites > 0 && managedFields?.length === 1 : before && ownWrites > before.ownWrites;
  const isSame = verb === 'update' && digest !== undefined && digest === before?.digest;
  return isOwn || isSame ? 'nothing new' : 'news';
}

// The API server stamps a manager's entry, one for each subresource, when that manager writes and at no other time.
function writesBy(manager: string, { metadata }: KubeObject): number {
  const own = metadata.managedFields?.filter((entry) => entry.manager === manager) ?? [];
  return own.reduce((sum, { time = '' }) => sum + (Date.parse(time) || 0), 0);
}

export function subscribersOf(functions: readonly { name: string; watches: readonly Watched[] }[]): Subscriber[] {
  return functions.flatMap(({ name, watches }) => watches.map((watch) => ({ name, watch })));
}
