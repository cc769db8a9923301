import { isDeepStrictEqual } from 'node:util';
import type { HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { isDeleting, objectId, refOf } from '../../kube/objects.js';
import type { KubeObject, ObjectRef } from '../../kube/types.js';
import { eventOf, Intake, objectIn } from '../engine/intake.js';
import type { Input } from '../input/types.js';
import { withoutServerMetadata } from '../report/diff.js';
import { beginDeletion } from './garbage.js';

/** What is proposed for one object. `store` and `drop` are what events tell of, and pass over finalizers. */
export type Edit = { readonly ref: ObjectRef; readonly base?: KubeObject } & (
  { readonly type: 'apply' | 'store'; readonly object: KubeObject } | { readonly type: 'delete' | 'drop' }
);

/** Manifests to apply, and events that store or remove an object. */
export function editsIn(inputs: readonly Input[]): Edit[] {
  return inputs.flatMap((input): Edit | [] => {
    const [event, object] = [eventOf(input), objectIn(input)];
    if (event?.type === 'object' && event.verb === 'delete') return { type: 'drop', ref: event.ref };
    return object ? { type: input.type === 'manifest' ? 'apply' : 'store', ref: refOf(object), object } : [];
  });
}

/** What a sync from `base` to `head` applies and prunes. It matters neither in which file an object is, nor where. */
export function editsBetween(base: readonly KubeObject[], head: readonly KubeObject[]): Edit[] {
  const [old, now] = [byId(base), byId(head)];
  const applied = [...now].flatMap(([id, manifest]): Edit | [] => {
    const last = old.get(id);
    if (isDeepStrictEqual(last, manifest)) return [];
    // A manifest that was once dumped from a hub is applied like any other.
    const [object, base] = [withoutServerMetadata(manifest), last && withoutServerMetadata(last)];
    return { type: 'apply', ref: refOf(object), object, base };
  });
  const pruned = [...old].filter(([id]) => !now.has(id));
  return [...applied, ...pruned.map(([, base]): Edit => ({ type: 'delete', ref: refOf(base), base }))];
}

/** Of two manifests for one object, the later is applied last. */
export function byId(objects: readonly KubeObject[]): Map<string, KubeObject> {
  return new Map(objects.map((object) => [objectId(object, object.metadata), object]));
}

/** Returns what each did. A deletion that has begun counts as done. */
export function makeEdits(hub: MemoryHub, edits: readonly Edit[], now: Date): HubChange[] {
  const intake = new Intake(hub);
  return edits.map((edit) => {
    if (edit.type === 'apply') return intake.apply(edit.object, edit.base);
    if (edit.type === 'store') return intake.store(edit.object);
    if (edit.type === 'drop') return intake.remove(edit.ref);
    const before = hub.peek(edit.ref);
    if (!before || isDeleting(before)) return {};
    beginDeletion(hub, before, now);
    return { before };
  });
}
