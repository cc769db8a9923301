// What a function imports.
export * from './changes.js';
export * from './declaration.js';
export { InvalidObjectError, UsageError } from '../support/errors.js';
export * from './function.js';
export { ifInstalled } from '../kube/errors.js';
export { type Fields, isRecord, type ListComparisons } from '../kube/fields.js';
export * from '../kube/kinds.js';
export * from '../kube/names.js';
export * from '../kube/objects.js';
export * from '../kube/schema.js';
export * from '../kube/time.js';
export type { Condition, Kind, KubeObject, ObjectMeta, ObjectOf, ObjectRef, Reader } from '../kube/types.js';
export { andThen, announced, type Change, note, type Plan, urgently, waitFor, warn } from './plan.js';
