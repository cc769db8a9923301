import { Namespace } from '../../kube/kinds.js';
import type { HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { isDeleting, refOf, sameKind } from '../../kube/objects.js';
import { timestamp } from '../../kube/time.js';
import type { KubeObject } from '../../kube/types.js';

/** An object that Kubernetes itself deletes. */
export interface Garbage {
  readonly object: KubeObject;
  readonly reason: string;
}

/** As `kubectl delete`: finalizers hold the object, and a namespace is held by what is in it. */
export function beginDeletion(hub: MemoryHub, object: KubeObject, now: Date): void {
  if (!object.metadata.finalizers?.length && !sameKind(object, Namespace)) hub.drop(refOf(object));
  else hub.put({ ...object, metadata: { ...object.metadata, deletionTimestamp: timestamp(now) } });
}

/** One round of the garbage collector and the namespace controller, for the deletions among `changes`. */
export function collectGarbage(hub: MemoryHub, changes: readonly HubChange[], now: Date): Garbage[] {
  const gone = new Set(changes.flatMap(({ before, after }) => (before && !after ? [before.metadata.uid] : [])));
  const closing = changes.flatMap(({ after }) =>
    after && sameKind(after, Namespace) && isDeleting(after) ? after : [],
  );
  if (gone.size + closing.length === 0) return [];

  const closed = new Set<string | undefined>(closing.map(({ metadata }) => metadata.name));
  const objects = hub.objects();
  const garbage = objects.flatMap((object) => {
    const { namespace, ownerReferences: owners = [] } = object.metadata;
    if (isDeleting(object)) return [];
    if (closed.has(namespace)) return { object, reason: 'its namespace is deleted' };
    return owners.length > 0 && owners.every(({ uid }) => gone.has(uid)) ? { object, reason: 'its owner is gone' } : [];
  });
  for (const { object } of garbage) beginDeletion(hub, object, now);

  const occupied = new Set(objects.map(({ metadata }) => metadata.namespace));
  for (const namespace of closing) {
    if (!occupied.has(namespace.metadata.name) && !namespace.metadata.finalizers?.length) hub.drop(refOf(namespace));
  }
  return garbage;
}
