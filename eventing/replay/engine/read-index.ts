import type { HubChange } from '../../kube/memory/memory-hub.js';
import { kindId, objectId } from '../../kube/objects.js';
import { demandsLabel, requirementsOf } from '../../kube/selector.js';
import type { KubeObject, Reader, TypeMeta } from '../../kube/types.js';

/** Which keys have read what, so that a change is known to concern them. */
export class ReadIndex {
  readonly #keys = new Map<string, Set<string>>();

  /** A reader that notes `key` down for everything it is asked, found or not. */
  reader(key: string, kube: Reader): Reader {
    const note = (id: string) => this.#keys.set(id, (this.#keys.get(id) ?? new Set<string>()).add(key));
    return {
      get(kind, name, options) {
        note(objectId(kind, kind.namespaced ? name : { name: name.name }));
        return kube.get(kind, name, options);
      },
      list(kind, options) {
        note(listId(kind, options?.namespace, requirementsOf(options?.selector).find(demandsLabel)?.key));
        return kube.list(kind, options);
      },
    };
  }

  /** The keys that this change concerns. They are forgotten until they read again. */
  take({ before, after }: HubChange): string[] {
    return [before, after]
      .flatMap((object) => (object ? readsOf(object) : []))
      .flatMap((id) => {
        const keys = [...(this.#keys.get(id) ?? [])];
        this.#keys.delete(id);
        return keys;
      });
  }
}

function readsOf(object: KubeObject): string[] {
  const { namespace, labels = {} } = object.metadata;
  const lists = ['', ...Object.keys(labels)].flatMap((label) => [
    listId(object, namespace, label),
    listId(object, undefined, label),
  ]);
  return [objectId(object, object.metadata), ...lists];
}

function listId(type: TypeMeta, namespace = '', label = ''): string {
  return `${kindId(type)} ${namespace} ${label}`;
}
