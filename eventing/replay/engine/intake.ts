import { UsageError } from '../../support/errors.js';
import { Namespace } from '../../kube/kinds.js';
import { type HubChange, type MemoryHub, withGeneration } from '../../kube/memory/memory-hub.js';
import { isReleased, objectId, refOf, sameKind, withoutManagedFields } from '../../kube/objects.js';
import type { KubeObject, ObjectRef } from '../../kube/types.js';
import type { HubEvent } from '../../controller/events.js';
import type { Input } from '../input/types.js';
import { mergeApplied, mergeChanges } from './merge.js';
import { lastAppliedTo } from './ownership.js';

/** The event that an input is or stands for. A manifest has none until it is known whether its object exists. */
export function eventOf(input: Input): HubEvent | undefined {
  if (input.type === 'event') return input.event;
  return input.type === 'watch' ? { type: 'object', id: '', verb: input.verb, ref: refOf(input.object) } : undefined;
}

export function objectIn(input: Input): KubeObject | undefined {
  return input.type === 'recording' ? undefined : input.object;
}

/** Fills a hub from `--state`. Events count for the objects they leave, so a recording gives its final state. */
export function loadState(hub: MemoryHub, inputs: readonly Input[]): void {
  for (const input of inputs) {
    const [event, object] = [eventOf(input), objectIn(input)];
    if (event?.type === 'object' && event.verb === 'delete') hub.drop(event.ref);
    else if (object) hub.load(object);
    else if (event?.type === 'object') {
      const { file, line } = input.origin;
      throw new UsageError(`${file}:${line}: this event holds no object, so it cannot be state. Replay it instead.`);
    }
  }
}

/** What inputs do to the hub, before any function hears of them. */
export class Intake {
  readonly #hub: MemoryHub;
  readonly #applied = new Map<string, KubeObject>();
  readonly #recorded = new Map<string, KubeObject>();
  /** The hub's objects that are as they were recorded, with no write of the replay's own to keep. */
  readonly #asRecorded = new WeakSet<KubeObject>();

  constructor(hub: MemoryHub) {
    this.#hub = hub;
  }

  /**
   * As `kubectl apply`, but with the manifest's status. A server's dump is stored whole.
   * `base` is taken for the manifest that was applied last, if the object itself does not say.
   */
  apply(manifest: KubeObject, base?: KubeObject): HubChange {
    const id = idOf(manifest);
    if (manifest.metadata.uid ?? manifest.metadata.resourceVersion) {
      this.#applied.delete(id);
      return this.store(manifest);
    }

    const before = this.#hub.peek(refOf(manifest));
    const statusOnly = before !== undefined && holdsOnlyStatus(manifest);
    const last = before && (this.#applied.get(id) ?? lastAppliedTo(before, [manifest, base ?? manifest]) ?? base);
    const previous = last && !statusOnly ? revocablePart(last) : undefined;
    if (!statusOnly) this.#applied.set(id, manifest);
    // The hub keeps no managedFields, so those of a dump would go stale with this write.
    const merged = mergeApplied({ previous, next: manifest, live: before && withoutManagedFields(before) });
    return this.#update(before, before ? withGeneration(before, merged) : merged);
  }

  store(object: KubeObject): HubChange {
    return { before: this.#hub.peek(refOf(object)), after: this.#hub.put(object) };
  }

  remove(ref: ObjectRef): HubChange {
    this.#applied.delete(objectId(ref, ref));
    this.#recorded.delete(objectId(ref, ref));
    return { before: this.#hub.drop(ref) };
  }

  loadRecorded(object: KubeObject): void {
    this.#recorded.set(idOf(object), object);
    this.#asRecorded.add(this.#hub.load(object));
  }

  /**
   * A recording also holds the live functions' writes, one by one, which this replay has made already. To store each
   * half-finished version would undo that work. So only what changed since the object's last recorded version is taken.
   */
  follow(object: KubeObject): HubChange {
    const { uid } = object.metadata;
    const last = this.#recorded.get(idOf(object));
    this.#recorded.set(idOf(object), object);

    const before = this.#hub.peek(refOf(object));
    const seenBefore = last !== undefined && last.metadata.uid === uid;
    // The replay has deleted it, and the recording has yet to catch up.
    if (seenBefore && !before) return {};
    if (seenBefore && before && this.#asRecorded.delete(before)) {
      const change = this.#update(before, object);
      if (change.after) this.#asRecorded.add(change.after);
      return change;
    }
    // The uid tells a replacement of a recorded object from the recorded twin of one that the replay made.
    if (!before || (!seenBefore && last?.metadata.uid === before.metadata.uid)) return this.store(object);
    const previous = before.metadata.uid === uid ? last : undefined;
    return this.#update(before, mergeChanges({ previous, next: object, live: before }));
  }

  #update(before: KubeObject | undefined, object: KubeObject): HubChange {
    // A namespace is held by the finalizers in its spec.
    const gone = before && isReleased(object) && !sameKind(object, Namespace);
    return gone ? { before: this.#hub.drop(refOf(object)) } : this.store(object);
  }
}

function idOf(object: KubeObject): string {
  return objectId(object, object.metadata);
}

function holdsOnlyStatus({ apiVersion, kind, status, metadata, ...body }: KubeObject): boolean {
  const { name, namespace, ...more } = metadata;
  return status !== undefined && Object.keys({ ...body, ...more }).length === 0;
}

// No later manifest takes back a status or a deletion by leaving it out.
function revocablePart({ status, metadata: { deletionTimestamp, ...metadata }, ...rest }: KubeObject): KubeObject {
  return { ...rest, metadata };
}
