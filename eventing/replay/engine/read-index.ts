import type { HubChange } from '../../kube/memory/memory-hub.js';
import { kindId, objectId } from '../../kube/objects.js';
import { demandsLabel, requirementsOf } from '../../kube/selector.js';
import type { KubeObject, Reader, TypeMeta } from '../../kube/types.js';

/** Which keys have read what, so that a change is known to concern them. */
export class ReadIndex {
  readonly #keys = new Map<string, Set<string>>();
  /** The kinds of which some key has read a list. */
  readonly #listed = new Set<string>();

  /** A reader that notes `key` down for everything it is asked, found or not. */
  reader(key: string, kube: Reader): Reader {
    const note = (id: string) => this.#keys.get(id)?.add(key) ?? this.#keys.set(id, new Set([key]));
    const listed = this.#listed;
    return {
      get(kind, name, options) {
        note(objectId(kind, kind.namespaced ? name : { name: name.name }));
        return kube.get(kind, name, options);
      },
      list(kind, options) {
        listed.add(kind.kind);
        note(listId(kind, options?.namespace, requirementsOf(options?.selector).find(demandsLabel)?.key));
        return kube.list(kind, options);
      },
    };
  }

  /** The keys that this change concerns. They are forgotten until they read again. */
  take({ before, after }: HubChange): string[] {
    const object = after ?? before;
    if (!object) return [];
    const ids = [objectId(object, object.metadata)];
    if (this.#listed.has(object.kind)) ids.push(...listsOf(before), ...listsOf(after));
    return ids.flatMap((id) => {
      const keys = this.#keys.get(id);
      const taken = [...(keys ?? [])];
      keys?.clear();
      return taken;
    });
  }
}

function listsOf(object: KubeObject | undefined): string[] {
  if (!object) return [];
  const { namespace, labels = {} } = object.metadata;
  return ['', ...Object.keys(labels)].flatMap((label) => [
    listId(object, namespace, label),
    listId(object, undefined, label),
  ]);
}

function listId(type: TypeMeta, namespace = '', label = ''): string {
  return `${kindId(type)} ${namespace} ${label}`;
}
