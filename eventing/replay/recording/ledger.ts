import type { EventVerb } from '../../api/declaration.js';
import { objectId, refOf, sameKind } from '../../kube/objects.js';
import { inScope } from '../../kube/scope.js';
import type { KubeObject, ObjectRef } from '../../kube/types.js';
import type { Feed } from './feeds.js';
import type { ObjectChange } from './writer.js';

interface Entry {
  readonly feed: Feed;
  readonly ref: ObjectRef;
  readonly uid?: string;
  readonly version?: string;
}

/**
 * Which version of each object a recording has reached. Lists and watches overlap, and so may feeds,
 * so this decides what is news. It holds no objects.
 */
export class Ledger {
  readonly #entries = new Map<string, Entry>();

  constructor(private readonly feeds: readonly Feed[]) {}

  /** What to record for a watch event. A watch begins before its list, so its first events may be old news. */
  watched(feed: Feed, verb: EventVerb, object: KubeObject): ObjectChange[] {
    const id = objectId(object, object.metadata);
    const known = this.#entries.get(id);
    // Where versions are not numbers, old news is recorded too, and the object soon catches up again.
    if (Number(object.metadata.resourceVersion) < Number(known?.version)) return [];
    if (verb !== 'delete') return this.listed(feed, object);

    if (known?.feed !== feed) return [];
    this.#entries.delete(id);
    return [{ verb, ref: known.ref, object }];
  }

  /** What to record for an object as it now is. */
  listed(feed: Feed, object: KubeObject): ObjectChange[] {
    // An object that is in several feeds is the first one's business.
    if (feed !== this.feeds.find(({ kind, scope }) => sameKind(kind, object) && inScope(scope, object))) return [];
    const [ref, { uid, resourceVersion: version }] = [refOf(object), object.metadata];
    const known = this.#entries.get(objectId(ref, ref));
    if (known && known.version === version) return [];

    this.#entries.set(objectId(ref, ref), { feed, ref, uid, version });
    if (!known) return [{ verb: 'add', ref, object }];
    if (known.uid === uid) return [{ verb: 'update', ref, object }];
    return [
      { verb: 'delete', ref },
      { verb: 'add', ref, object },
    ];
  }

  /** What to record when a whole list of `feed` has held only the objects with these ids. */
  missingFrom(feed: Feed, ids: ReadonlySet<string>): ObjectChange[] {
    const gone = [...this.#entries].filter(([id, entry]) => entry.feed === feed && !ids.has(id));
    for (const [id] of gone) this.#entries.delete(id);
    return gone.map(([, { ref }]) => ({ verb: 'delete', ref }));
  }
}
