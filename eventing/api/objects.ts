import { objectOf as untyped } from '../kube/objects.js';
import type { Kind, KubeObject, ObjectMeta, Patch, TypeMeta } from '../kube/types.js';

/** An object, ready for `ensure` or `create`. A kind types its `body`; a bare `{ apiVersion, kind }` takes any. */
export function objectOf<T extends KubeObject = KubeObject>(
  kind: TypeMeta & Partial<Kind<T>>,
  metadata: ObjectMeta,
  body?: Patch<NoInfer<T>>,
): T {
  return untyped(kind, metadata, body) as T;
}
