// The entry point `hubfn`: all that a function's author imports, beside kinds.

// Declaring
export { defineFunction, type FunctionDefinition, type FunctionSpec } from './function.js';
export { type Config, defineConfig } from './config.js';
export { defineKind, type KindSpec } from '../kube/schema.js';
export type { AccessSpec, AccessVerb, EventVerb, Grant, KeyMapper, WatchSpec } from './declaration.js';
export type { Key } from './key.js';

// Reading
export type { Context, Gauge, ListOptions, Reader, Survey } from './context.js';
export { ifInstalled } from '../kube/errors.js';
export { TerminalError } from '../support/errors.js';

// Changing
export {
  addFinalizers,
  create,
  ensure,
  type EnsureOptions,
  patch,
  type PatchOptions,
  remove,
  removeFinalizers,
  setAnnotations,
  setConditions,
  setLabels,
  type WantedCondition,
  withConditions,
} from './changes.js';

// The other steps of a plan
export { andThen, note, requeueAt, urgently, waitFor, warn, withEvent } from './plan.js';
export type { Barrier, Change, Emit, EventSpec, Message, Plan, Requeue, Step } from './plan.js';

// The world outside
export { emit, type EmitOptions } from './emit.js';
export type { Credential, FetchOptions, HostSpec, Http, HttpResponse } from './http.js';

// Objects
export {
  conditionOf,
  controllerReference,
  describe,
  hasFinalizer,
  isDeleting,
  isOwnedBy,
  matchesSelector,
} from '../kube/objects.js';
export { objectOf } from './objects.js';
export type { LabelSelector, Requirement } from '../kube/selector.js';
export type { Condition, Kind, KubeObject, ObjectMeta, ObjectName, ObjectOf, Patch } from '../kube/types.js';

// Time
export { formatDuration, secondsAfter, secondsBetween, timestamp } from '../kube/time.js';
