import type { HubFunction } from '../../eventing/api/function.js';
import type { KubeObject } from '../../eventing/kube/types.js';

export const PART_OF = 'app.kubernetes.io/part-of';
/** The namespace of the installation, which cluster-wide objects do not otherwise show. */
export const INSTANCE = 'app.kubernetes.io/instance';
export const COMPONENT = 'app.kubernetes.io/component';
/** The function that an object belongs to. Shared objects have none. */
export const FUNCTION = 'app.kubernetes.io/name';

export type Component = 'function' | 'apiserver-source' | 'watcher' | 'shared';

export function labelsFor(namespace: string, component: Component, functionName?: string): Record<string, string> {
  return {
    [PART_OF]: 'hubfn',
    [INSTANCE]: namespace,
    [COMPONENT]: component,
    ...(functionName && { [FUNCTION]: functionName }),
  };
}

export function labelled(labels: Record<string, string>, objects: readonly KubeObject[]): KubeObject[] {
  return objects.map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels: { ...labels, ...object.metadata.labels } },
  }));
}

/** The objects of each function, labelled as its own, under its name. */
export function perFunction(
  functions: readonly HubFunction[],
  namespace: string,
  objectsOf: (fn: HubFunction) => KubeObject[],
): Record<string, KubeObject[]> {
  return Object.fromEntries(
    functions.map((fn) => [fn.name, labelled(labelsFor(namespace, 'function', fn.name), objectsOf(fn))]),
  );
}
