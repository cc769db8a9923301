import { inScope } from './scope.js';
import { demandsLabel, requirementsOf } from './selector.js';
import type { KubeObject, ObjectName, Scope } from './types.js';

/** The objects of one kind, by namespace and name. */
export class ObjectIndex {
  readonly #namespaces = new Map<string, Map<string, KubeObject>>();
  /** The bearers of each label that has been selected by, so that finding a few among many stays cheap. */
  readonly #labelled = new Map<string, Set<KubeObject>>();

  constructor(objects: Iterable<KubeObject> = []) {
    for (const object of objects) this.set(object);
  }

  get({ namespace = '', name }: ObjectName): KubeObject | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  set(object: KubeObject): void {
    const { namespace = '', name } = object.metadata;
    let named = this.#namespaces.get(namespace);
    if (!named) this.#namespaces.set(namespace, (named = new Map<string, KubeObject>()));
    this.#relabel(named.get(name), object);
    named.set(name, object);
  }

  delete({ namespace = '', name }: ObjectName): void {
    this.#relabel(this.get({ namespace, name }));
    const named = this.#namespaces.get(namespace);
    if (named?.delete(name) && named.size === 0) this.#namespaces.delete(namespace);
  }

  /** Sorted by namespace, then name. */
  select(scope: Scope = {}): KubeObject[] {
    return [...this.#candidates(scope)].filter((object) => inScope(scope, object)).sort(byPlace);
  }

  #candidates({ namespace, selector }: Scope): Iterable<KubeObject> {
    if (namespace !== undefined) return this.#namespaces.get(namespace)?.values() ?? [];
    const label = requirementsOf(selector).find(demandsLabel)?.key;
    if (label === undefined) return this.#all();
    let bearers = this.#labelled.get(label);
    if (!bearers) this.#labelled.set(label, (bearers = new Set(this.#all().filter((object) => bears(object, label)))));
    return bearers;
  }

  #all(): KubeObject[] {
    return [...this.#namespaces.values()].flatMap((named) => [...named.values()]);
  }

  #relabel(before?: KubeObject, after?: KubeObject): void {
    for (const [label, bearers] of this.#labelled) {
      if (before) bearers.delete(before);
      if (after && bears(after, label)) bearers.add(after);
    }
  }
}

function bears({ metadata }: KubeObject, label: string): boolean {
  return Object.hasOwn(metadata.labels ?? {}, label);
}

function byPlace({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  if (a.namespace === b.namespace) return a.name < b.name ? -1 : 1;
  return (a.namespace ?? '') < (b.namespace ?? '') ? -1 : 1;
}
