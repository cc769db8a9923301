import { inScope, type Scope } from './scope.js';
import type { KubeObject, ObjectName } from './types.js';

/** The objects of one kind, by namespace and name. */
export class ObjectIndex {
  readonly #namespaces = new Map<string, Map<string, KubeObject>>();

  constructor(objects: Iterable<KubeObject> = []) {
    for (const object of objects) this.set(object);
  }

  get({ namespace = '', name }: ObjectName): KubeObject | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  set(object: KubeObject): void {
    const { namespace = '', name } = object.metadata;
    const named = this.#namespaces.get(namespace) ?? new Map<string, KubeObject>();
    this.#namespaces.set(namespace, named.set(name, object));
  }

  delete({ namespace = '', name }: ObjectName): void {
    this.#namespaces.get(namespace)?.delete(name);
  }

  /** Sorted by namespace, then name. */
  select(scope: Scope = {}): KubeObject[] {
    const namespaces = scope.namespace === undefined ? [...this.#namespaces.keys()].sort() : [scope.namespace];
    return namespaces.flatMap((namespace) =>
      [...(this.#namespaces.get(namespace)?.values() ?? [])]
        .filter((object) => inScope(scope, object))
        .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    );
  }
}
