import type { Scope } from '../kube/scope.js';
import type { Kind, ObjectRef, Subresource } from '../kube/types.js';

export const EVENT_VERBS = ['add', 'update', 'delete'] as const;
export type EventVerb = (typeof EVENT_VERBS)[number];

/** Stands for a key when an object concerns all of them. Its events start a sweep. */
export const EVERY_KEY = Symbol('every key');

/** Maps an object's name to the key it concerns, or to nothing if it is not ours. */
export type KeyOf = (ref: ObjectRef) => string | typeof EVERY_KEY | undefined;

export interface Watch {
  readonly kind: Kind;
  readonly keyOf: KeyOf;
  readonly scope: Scope;
  readonly verbs: readonly EventVerb[];
  /** Whether a sweep lists this kind to find keys. Switch it off for a numerous kind that never has a key to itself. */
  readonly swept: boolean;
  /** The plan depends only on this kind's labels, annotations and deletion, so other updates may pass unheeded. */
  readonly labelsOnly?: true;
}

type WatchOptions = Scope & Partial<Pick<Watch, 'verbs' | 'swept' | 'labelsOnly'>>;

export function on(kind: Kind, keyOf: KeyOf, options: WatchOptions = {}): Watch {
  const { verbs = EVENT_VERBS, swept = true, labelsOnly, ...scope } = options;
  return { kind, keyOf, scope, verbs, swept, labelsOnly };
}

export const byName: KeyOf = ({ name }) => name;
export const byNamespace: KeyOf = ({ namespace }) => namespace;
export const everyKey: KeyOf = () => EVERY_KEY;

export type AccessVerb = 'get' | 'list' | 'create' | 'patch' | 'delete' | `patch/${Subresource}`;

export interface Access {
  readonly kind: Kind;
  readonly verbs: readonly AccessVerb[];
  /** Every read and write must fall within it. Labels narrow lists only. */
  readonly scope: Scope;
  /** The function works without this kind's CRD. Its plan reads the kind through `ifInstalled`. */
  readonly optional: boolean;
  /** Reads fetch metadata and nothing else. */
  readonly metadataOnly: boolean;
}

export function may(
  kind: Kind,
  verbs: readonly AccessVerb[],
  options: Scope & Partial<Pick<Access, 'optional' | 'metadataOnly'>> = {},
): Access {
  const { optional = false, metadataOnly = false, ...scope } = options;
  return { kind, verbs, scope, optional, metadataOnly };
}

export const READ = ['get', 'list'] as const;
export const MANAGE = [...READ, 'create', 'patch', 'delete'] as const;
