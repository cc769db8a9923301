import { TerminalError } from '../support/errors.js';
import { faultInSelector, type LabelSelector, matches } from './selector.js';
import type {
  Condition,
  Kind,
  KubeObject,
  ObjectMeta,
  ObjectName,
  ObjectRef,
  OwnerReference,
  TypeMeta,
} from './types.js';

/** An object of `kind`, ready to create. */
export function objectOf<const Body extends object = object>(
  { apiVersion, kind }: TypeMeta,
  metadata: ObjectMeta,
  body?: Body,
): KubeObject & Body {
  return { apiVersion, kind, metadata, ...body } as KubeObject & Body;
}

export function refTo({ apiVersion, kind }: TypeMeta, { namespace, name }: ObjectName): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

export function refOf(object: KubeObject): ObjectRef {
  return refTo(object, object.metadata);
}

/** The namespace that a request for one object goes to. A missing one is an error, never `default`. */
export function namespaceFor(kind: Kind, { namespace, name }: ObjectName): string | undefined {
  if (!kind.namespaced) return undefined;
  if (!namespace) throw new TerminalError(`${kind.kind} ${name} has no namespace. Set metadata.namespace.`);
  return namespace;
}

/** How messages name an object: `Lease east/managed-cluster-lease`. */
export function describe(subject: ObjectRef | KubeObject): string {
  const { namespace, name } = 'metadata' in subject ? subject.metadata : subject;
  return `${subject.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** The API group; empty for the core group. */
export function groupOf({ apiVersion }: Pick<TypeMeta, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Versions of one kind are views of the same objects. */
export function sameKind(a: TypeMeta, b: TypeMeta): boolean {
  return a.kind === b.kind && (a.apiVersion === b.apiVersion || groupOf(a) === groupOf(b));
}

export function kindId(type: TypeMeta): string {
  return `${type.kind}.${groupOf(type)}`;
}

/** A string that identifies an object among all kinds, for use as a map key. */
export function objectId(type: TypeMeta, { namespace = '', name }: ObjectName): string {
  return `${kindId(type)}/${namespace}/${name}`;
}

/** A resourceVersion as a number, which grows with each change to an object. Undefined if it is not of that form. */
export function versionOf(resourceVersion: unknown): number | undefined {
  const isNumber = typeof resourceVersion === 'string' && /^[1-9]\d{0,14}$/.test(resourceVersion);
  return isNumber ? Number(resourceVersion) : undefined;
}

/** Deletion has begun, and finalizers are holding the object. */
export function isDeleting(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** Deletion has begun and no finalizer holds it up any longer. */
export function isReleased(object: KubeObject): boolean {
  return isDeleting(object) && !object.metadata.finalizers?.length;
}

/** False for an object that is absent. */
export function hasFinalizer(object: KubeObject | undefined, finalizer: string): boolean {
  return object?.metadata.finalizers?.includes(finalizer) ?? false;
}

/** The condition of this type in the object's status, if it has one. */
export function conditionOf(
  object: { status?: { conditions?: Condition[] | null } } | undefined,
  type: string,
): Condition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** An entry for a child's `ownerReferences`, by which Kubernetes deletes the child with this object. */
export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true };
}

/** Whether one of its owner references names this object. */
export function isOwnedBy(object: KubeObject, kind: Kind, name: string): boolean {
  return object.metadata.ownerReferences?.some((owner) => sameKind(owner, kind) && owner.name === name) ?? false;
}

/** Whether an object's labels meet a selector. An invalid selector is a `TerminalError` that names its fault. */
export function matchesSelector({ metadata }: KubeObject, selector: LabelSelector): boolean {
  const fault = faultInSelector(selector);
  if (fault) throw new TerminalError(`The label selector is invalid: ${fault}.`);
  return matches(selector, metadata.labels);
}

export function withoutManagedFields(object: KubeObject): KubeObject {
  const { managedFields, ...metadata } = object.metadata;
  return managedFields ? { ...object, metadata } : object;
}
