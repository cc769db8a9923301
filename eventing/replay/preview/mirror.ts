import type { Access } from '../../api/declaration.js';
import type { Fields } from '../../kube/fields.js';
import type { MemoryHub } from '../../kube/memory/memory-hub.js';
import { kindId, objectId, sameKind, withoutManagedFields } from '../../kube/objects.js';
import { nameInScope } from '../../kube/scope.js';
import { selectsAllOf } from '../../kube/selector.js';
import type {
  GetOptions,
  Kind,
  Kube,
  KubeObject,
  ListOptions,
  ObjectName,
  ObjectRef,
  Reader,
  Subresource,
} from '../../kube/types.js';
import type { OnProgress } from './world.js';

type Query = Pick<ListOptions, 'namespace' | 'name' | 'selector' | 'metadataOnly'>;

/**
 * An in-memory hub that fills from a live one as it is read, asking for nothing twice.
 * Writes stay in memory: of the live hub it holds only a Reader.
 */
export class Mirror implements Kube {
  readonly #hub: MemoryHub;
  readonly #live: Reader;
  readonly #access: readonly Access[];
  readonly #reads = new Map<string, (Query & { readonly done: Promise<void> })[]>();
  /** How much of each object is held. One that was written here counts as whole, so that no read undoes the write. */
  readonly #held = new Map<string, 'metadata' | 'whole'>();
  readonly #edited: ReadonlySet<string>;

  /** The objects in `edited` keep their `managedFields`, which say what an apply would remove. */
  constructor(hub: MemoryHub, live: Reader, access: readonly Access[], edited: readonly ObjectRef[] = []) {
    [this.#hub, this.#live, this.#access] = [hub, live, access];
    this.#edited = new Set(edited.map((ref) => objectId(ref, ref)));
    hub.onChange(({ before, after = before }) => after && this.#held.set(objectId(after, after.metadata), 'whole'));
  }

  /** Makes every declared list, side by side. What a list could not read is thrown at whoever needs it. */
  async preload(onProgress: OnProgress): Promise<void> {
    const limits = ({ scope }: Access) => [scope.namespace, scope.name, scope.selector].filter(Boolean).length;
    const lists = this.#access.filter(({ verbs }) => verbs.includes('list')).sort((a, b) => limits(a) - limits(b));
    const progress = { doing: 'Reading the hub', done: 0, total: lists.length, objects: 0 };
    const counting = (what: 'done' | 'objects') => () => {
      progress[what]++;
      onProgress(progress);
    };
    await Promise.allSettled(
      lists.map(({ kind, scope, metadataOnly }) =>
        this.#fetchList(kind, { ...scope, metadataOnly }, counting('objects')).finally(counting('done')),
      ),
    );
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options: GetOptions = {}): Promise<T | undefined> {
    const query = { namespace: kind.namespaced ? name.namespace : undefined, name: name.name, ...options };
    const earlier = this.#isDeclared(kind, name) ? this.#earlierRead(kind, query) : undefined;
    const fetch = async () => {
      const object = await this.#live.get(kind, name, options);
      if (object) this.#keep(kind, object, query);
    };
    await (earlier ?? this.#remember(kind, query, fetch()));
    return this.#hub.get(kind, name, options);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    await this.#fetchList(kind, options);
    return this.#hub.list(kind, options);
  }

  create(kind: Kind, object: KubeObject): Promise<KubeObject> {
    return this.#hub.create(kind, object);
  }

  patch(kind: Kind, name: ObjectName, patch: Fields, options?: { subresource?: Subresource }): Promise<KubeObject> {
    return this.#hub.patch(kind, name, patch, options);
  }

  delete(kind: Kind, name: ObjectName, preconditions?: { uid?: string }): Promise<void> {
    return this.#hub.delete(kind, name, preconditions);
  }

  #fetchList(kind: Kind, { namespace, name, selector, metadataOnly }: Query, arrived?: () => void): Promise<void> {
    const scope = { namespace, name, selector };
    // If another function will want these objects whole, one list serves both.
    const wantedWhole = this.#access.some(
      (other) =>
        sameKind(other.kind, kind) && other.verbs.includes('list') && covers({ ...other, ...other.scope }, scope),
    );
    const query = { ...scope, metadataOnly: metadataOnly && !wantedWhole };
    const trim = (object: KubeObject) => {
      arrived?.();
      if (!this.#isDeclared(kind, object.metadata)) return undefined;
      const whole = kind.needsManagedFields || this.#edited.has(objectId(kind, object.metadata));
      return whole ? object : withoutManagedFields(object);
    };
    const fetch = async () => {
      for (const object of await this.#live.list(kind, { ...query, trim })) this.#keep(kind, object, query);
    };
    return this.#earlierRead(kind, query) ?? this.#remember(kind, query, fetch());
  }

  #isDeclared(kind: Kind, name: ObjectName): boolean {
    return this.#access.some((access) => sameKind(access.kind, kind) && nameInScope(access.scope, name));
  }

  #earlierRead(kind: Kind, query: Query): Promise<void> | undefined {
    const { namespace, name } = query;
    return [{}, { namespace }, { name }, query]
      .flatMap((place) => this.#reads.get(placeId(kind, place)) ?? [])
      .find((read) => covers(read, query))?.done;
  }

  #remember(kind: Kind, query: Query, done: Promise<void>): Promise<void> {
    const id = placeId(kind, query);
    this.#reads.set(id, [...(this.#reads.get(id) ?? []), { ...query, done }]);
    return done;
  }

  #keep(kind: Kind, object: KubeObject, { metadataOnly }: Query): void {
    const id = objectId(kind, object.metadata);
    const held = this.#held.get(id);
    if (held === 'whole' || (held && metadataOnly)) return;
    this.#held.set(id, metadataOnly ? 'metadata' : 'whole');
    this.#hub.load(object);
  }
}

function placeId(kind: Kind, { namespace = '', name = '' }: Query): string {
  return `${kindId(kind)}/${namespace}/${name}`;
}

/** Whether the answer to `wide` holds all of the answer to `narrow`. */
function covers(wide: Query, narrow: Query): boolean {
  return (
    (wide.namespace ?? narrow.namespace) === narrow.namespace &&
    (wide.name ?? narrow.name) === narrow.name &&
    selectsAllOf(wide.selector, narrow.selector) &&
    (!wide.metadataOnly || narrow.metadataOnly === true)
  );
}
