import { isDeepStrictEqual } from 'node:util';
import applyMergePatch from 'tiny-merge-patch';
import { ApiError, KindMissingError } from '../errors.js';
import { extended, type Fields, valueAt } from '../fields.js';
import { Namespace } from '../kinds.js';
import { ObjectIndex } from '../object-index.js';
import { describe, isDeleting, isReleased, kindId, namespaceFor, objectOf, refTo } from '../objects.js';
import { timestamp } from '../time.js';
import type {
  GetOptions,
  Kind,
  Kube,
  KubeObject,
  ListOptions,
  ObjectName,
  ObjectRef,
  Subresource,
  TypeMeta,
} from '../types.js';

/** One object's change. Without `before` it was added; without `after` it is gone. */
export interface HubChange {
  readonly before?: KubeObject;
  readonly after?: KubeObject;
}

export interface MemoryHubOptions {
  readonly now?: () => Date;
  /** Lets a namespace exist as soon as something is put in it, since users' files seldom hold their Namespaces. */
  readonly implyNamespaces?: boolean;
}

/**
 * An API server in memory, for replay and tests. One suite holds it and kube-apiserver to the same contract.
 *
 * Where it differs from a real one: it has no schemas, defaults, webhooks or RBAC; it keeps no `managedFields`;
 * it serves an object in the version it was stored in; and no controller collects garbage or empties a namespace.
 */
export class MemoryHub implements Kube {
  readonly #indexes = new Map<string, ObjectIndex>();
  readonly #uninstalled = new Set<string>();
  readonly #implied = new WeakSet<KubeObject>();
  readonly #listeners = new Set<(change: HubChange) => void>();
  readonly #now: () => Date;
  readonly #implyNamespaces: boolean;
  #revision = 0;

  constructor(objects: Iterable<KubeObject> = [], options: MemoryHubOptions = {}) {
    this.#now = options.now ?? (() => new Date());
    this.#implyNamespaces = options.implyNamespaces ?? false;
    for (const object of objects) this.load(object);
  }

  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options: GetOptions = {}): Promise<T | undefined> {
    return this.#serve(kind, () => {
      const object = this.#indexOf(kind).get(placed(kind, name));
      return object && (view(object, options) as T);
    });
  }

  list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const { trim = (object: KubeObject) => object } = options;
    return this.#serve(kind, () =>
      this.#indexOf(kind)
        .select(options)
        .map((object) => trim(view(object, options)) as T | undefined)
        .filter((object) => object !== undefined),
    );
  }

  create(kind: Kind, object: KubeObject): Promise<KubeObject> {
    return this.#serve(kind, () => {
      const { status, ...rest } = asJson(object);
      const metadata = { ...rest.metadata, ...placed(kind, rest.metadata) };
      this.#requireOpenNamespace(metadata.namespace);
      if (this.#indexOf(kind).get(metadata)) throw refusal(409, 'AlreadyExists', kind, metadata, 'already exists');
      return this.put(asJson({ ...rest, metadata, status: kind.hasStatus ? undefined : status }));
    });
  }

  patch(kind: Kind, name: ObjectName, patch: Fields, options: { subresource?: Subresource } = {}): Promise<KubeObject> {
    return this.#serve(kind, () => {
      const before = this.#existing(kind, name);
      const expected = valueAt(patch, ['metadata', 'resourceVersion']) ?? before.metadata.resourceVersion;
      if (expected !== before.metadata.resourceVersion) throw refusal(409, 'Conflict', kind, name, 'has been modified');

      const after = applyMergePatch(before, asJson(writablePart(kind, patch, options.subresource))) as KubeObject;
      if (isDeepStrictEqual(before, after)) return before;
      const fault = invalidUpdate(before, after);
      if (fault) throw refusal(422, 'Invalid', kind, name, `is invalid: ${fault}`);

      if (!isReleased(after)) return this.put(withGeneration(before, after));
      this.drop(refTo(kind, before.metadata));
      return after;
    });
  }

  delete(kind: Kind, name: ObjectName, { uid }: { uid?: string } = {}): Promise<void> {
    return this.#serve(kind, () => {
      const object = this.#existing(kind, name);
      const { metadata } = object;
      if (uid !== undefined && uid !== metadata.uid) throw refusal(409, 'Conflict', kind, name, 'has another uid');

      if (!metadata.finalizers?.length) this.drop(refTo(kind, metadata));
      else if (!isDeleting(object)) {
        this.put({ ...object, metadata: { ...metadata, deletionTimestamp: timestamp(this.#now()) } });
      }
    });
  }

  /** Stores an object as it is, status included, and fills in only the metadata that a server would. */
  put(object: KubeObject): KubeObject {
    const before = this.#indexOf(object).get(object.metadata);
    const after = this.load(object);
    this.#announce({ before, after });
    return after;
  }

  /** As `put`, but no listener hears of it: the object was there all along. */
  load(object: KubeObject): KubeObject {
    const { namespace } = object.metadata;
    if (this.#implyNamespaces && namespace && !this.#indexOf(Namespace).get({ name: namespace })) {
      this.#implied.add(this.#store(objectOf(Namespace, { name: namespace })));
    }
    return this.#store(object);
  }

  /** Removes an object whatever its finalizers, and returns it. */
  drop(ref: ObjectRef): KubeObject | undefined {
    const before = this.peek(ref);
    this.#indexOf(ref).delete(ref);
    if (before) this.#announce({ before });
    return before;
  }

  peek(ref: ObjectRef): KubeObject | undefined {
    return this.#indexOf(ref).get(ref);
  }

  /** Everything it holds, in a stable order, less the namespaces that are only implied. */
  objects(): KubeObject[] {
    return [...this.#indexes]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, index]) => index.select())
      .filter((object) => !this.#implied.has(object));
  }

  /** Returns the way to stop listening. */
  onChange(listener: (change: HubChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Every kind counts as installed until this says otherwise. */
  setInstalled(kind: TypeMeta, installed: boolean): void {
    if (installed) this.#uninstalled.delete(kindId(kind));
    else this.#uninstalled.add(kindId(kind));
  }

  #serve<T>(kind: Kind, handle: () => T): Promise<T> {
    return new Promise((resolve) => {
      if (this.#uninstalled.has(kindId(kind))) throw new KindMissingError(kind);
      resolve(handle());
    });
  }

  #indexOf(type: TypeMeta): ObjectIndex {
    const id = kindId(type);
    let index = this.#indexes.get(id);
    if (!index) this.#indexes.set(id, (index = new ObjectIndex()));
    return index;
  }

  #existing(kind: Kind, name: ObjectName): KubeObject {
    const object = this.#indexOf(kind).get(placed(kind, name));
    if (!object) throw refusal(404, 'NotFound', kind, name, 'not found');
    return object;
  }

  #requireOpenNamespace(name: string | undefined): void {
    if (name === undefined) return;
    const namespace = this.#indexOf(Namespace).get({ name });
    if (!namespace && !this.#implyNamespaces) throw refusal(404, 'NamespaceNotFound', Namespace, { name }, 'not found');
    if (namespace && isDeleting(namespace)) throw refusal(403, 'Forbidden', Namespace, { name }, 'is being terminated');
  }

  #store(object: KubeObject): KubeObject {
    const index = this.#indexOf(object);
    const before = index.get(object.metadata);
    const resourceVersion = String(++this.#revision);
    const {
      // Counted, not random, so that a replay prints the same thing every time.
      uid = before?.metadata.uid ?? `00000000-0000-4000-8000-${resourceVersion.padStart(12, '0')}`,
      generation = before?.metadata.generation ?? 1,
    } = object.metadata;
    const creationTimestamp =
      object.metadata.creationTimestamp ?? before?.metadata.creationTimestamp ?? timestamp(this.#now());
    const stored = {
      ...object,
      metadata: extended(object.metadata, { uid, resourceVersion, generation, creationTimestamp }),
    };
    index.set(stored);
    return stored;
  }

  #announce(change: HubChange): void {
    for (const listener of this.#listeners) listener(change);
  }
}

function placed(kind: Kind, name: ObjectName): ObjectName {
  return { namespace: namespaceFor(kind, name), name: name.name };
}

function view(object: KubeObject, { metadataOnly }: GetOptions): KubeObject {
  return metadataOnly ? objectOf(object, object.metadata) : object;
}

// Drops undefined fields and shared references, as the wire does.
function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

function writablePart(kind: Kind, patch: Fields, subresource: Subresource | undefined): Fields {
  if (subresource) return { status: patch.status };
  return kind.hasStatus ? { ...patch, status: undefined } : patch;
}

function invalidUpdate(before: KubeObject, after: KubeObject): string | undefined {
  if (!isDeepStrictEqual(before.roleRef, after.roleRef)) return 'cannot change roleRef';
  const addsFinalizer = after.metadata.finalizers?.some((name) => !before.metadata.finalizers?.includes(name));
  return isDeleting(before) && addsFinalizer ? 'no new finalizers can be added while it is being deleted' : undefined;
}

/** A change of `spec` counts as a new generation. */
export function withGeneration(before: KubeObject, after: KubeObject): KubeObject {
  if (isDeepStrictEqual(before.spec, after.spec)) return after;
  return { ...after, metadata: { ...after.metadata, generation: (before.metadata.generation ?? 0) + 1 } };
}

function refusal(status: number, reason: string, kind: Kind, name: ObjectName, what: string): ApiError {
  return new ApiError(status, reason, `${describe(refTo(kind, name))} ${what}`);
}
