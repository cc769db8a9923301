import type { Access, Watched } from '../api/declaration.js';
import { asError } from '../support/errors.js';
import type { HubFunction } from '../api/function.js';
import { KindMissingError } from '../kube/errors.js';
import type { ObjectIndex } from '../kube/object-index.js';
import { objectId, withoutManagedFields } from '../kube/objects.js';
import { nameInScope } from '../kube/scope.js';
import type { GetOptions, Kind, KubeObject, ListOptions, ObjectName, Reader } from '../kube/types.js';
import { listAccess } from './access-check.js';

/** One sweep's view of the hub. A kind is listed when it is first read, and what may not be listed is fetched: each once. */
export class Snapshot implements Reader {
  readonly #fn: HubFunction;
  readonly #kube: Reader;
  readonly #source: (access: Access) => Promise<ObjectIndex>;
  readonly #indexes = new Map<Access, Promise<ObjectIndex>>();
  readonly #fetched = new Map<string, Promise<KubeObject | undefined>>();
  #failure?: Error;

  constructor(fn: HubFunction, kube: Reader, source: (access: Access) => Promise<ObjectIndex>) {
    this.#source = source;
    this.#fn = fn;
    this.#kube = kube;
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: GetOptions): Promise<T | undefined> {
    const access = listAccess(this.#fn, kind, { namespace: name.namespace, name: name.name });
    if (!access || !nameInScope(access.scope, name)) return this.#fetch(kind, name, options);
    const object = (await this.#indexFor(access)).get(name) as T | undefined;
    // A list by label cannot tell an absent object from one that lacks the label.
    return object ?? (access.scope.selector && this.#fetch(kind, name, options));
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const access = listAccess(this.#fn, kind, options);
    return access ? ((await this.#indexFor(access)).select(options) as T[]) : [];
  }

  /** All that the function may list of a watch's kind, since an object that has lost its label may be an orphan. */
  async allFor({ kind, scope }: Watched): Promise<KubeObject[]> {
    const access = listAccess(this.#fn, kind, scope);
    return access ? (await this.#indexFor(access)).select({ namespace: scope.namespace }) : [];
  }

  /** A plan sees a failed list as its own key's error. This lets the sweep see it too. */
  throwIfIncomplete(): void {
    if (this.#failure) throw this.#failure;
  }

  #fetch<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: GetOptions): Promise<T | undefined> {
    const id = objectId(kind, name);
    let object = this.#fetched.get(id);
    if (!object) this.#fetched.set(id, (object = this.#kube.get(kind, name, options)));
    return object as Promise<T | undefined>;
  }

  #indexFor(access: Access): Promise<ObjectIndex> {
    let index = this.#indexes.get(access);
    if (!index) this.#indexes.set(access, (index = this.#load(access)));
    return index;
  }

  async #load(access: Access): Promise<ObjectIndex> {
    try {
      return await this.#source(access);
    } catch (error) {
      if (!(access.optional && error instanceof KindMissingError)) this.#failure ??= asError(error);
      throw error;
    }
  }
}

/** Asks for no more than a plan can, and drops the rest as each page arrives. */
export function listOptionsOf({
  kind,
  scope,
  metadataOnly,
}: Access): ListOptions & Required<Pick<ListOptions, 'trim'>> {
  const trim = (object: KubeObject) => {
    if (!nameInScope(scope, object.metadata)) return undefined;
    return kind.needsManagedFields ? object : withoutManagedFields(object);
  };
  return { ...scope, metadataOnly, trim };
}
