import type { PolicyRule } from '../kube/kinds.js';
import type { Kind, ObjectName, Scope, Subresource } from '../kube/types.js';
import type { Host, HostSpec } from './http.js';
import type { Key } from './key.js';

export const EVENT_VERBS = ['add', 'update', 'delete'] as const;
export type EventVerb = (typeof EVENT_VERBS)[number];

/** `patch/status` writes the status, and `patch/approval` approves a certificate request. */
export type AccessVerb = 'get' | 'list' | 'create' | 'patch' | 'delete' | `patch/${Subresource}`;

/** Maps an object's name to the keys that it concerns, if any. `namespace` is empty for a cluster-scoped object. */
export type KeyMapper = (object: Required<ObjectName>) => Key | readonly Key[] | 'all' | undefined;

/** Objects whose changes wake a function. A bare kind stands for all of its objects. */
export interface WatchSpec extends Scope {
  readonly kind: Kind;
  /** All three by default, except that `owns` leaves out `add`. */
  readonly events?: readonly EventVerb[];
  /**
   * What the plan depends on: `spec`, `metadata.labels[team]`, `status.conditions[Ready]`, or only whether a field has
   * one value, as in `status.conditions[Ready]=True`. hubfn's watcher sends no update that leaves them all as they were,
   * unless it begins a deletion or takes a finalizer off during one. A change to a field that is missing here waits for a
   * sweep.
   */
  readonly fields?: readonly string[];
  /**
   * The key that an object concerns. By default that is its own name; or its namespace, where only it has one.
   * `all` starts a sweep. `self` hands the plan the object's own name and kind, for when the name tells too little.
   */
  readonly key?: KeyMapper | 'all' | 'self';
}

/** What a plan may do with some objects. A selector narrows lists only, since RBAC and a `get` know no labels. */
export interface AccessSpec extends Scope {
  readonly kind: Kind;
  /** These add to what `for`, `owns` and `watches` imply for the kind. With `get` or `list`, they replace it. */
  readonly verbs?: readonly AccessVerb[];
  /** The function works without this kind's CRD. Its plan reads the kind through `ifInstalled`. */
  readonly optional?: boolean;
  /** Reads fetch metadata and nothing else. */
  readonly metadataOnly?: boolean;
}

/** A rule that holds in one namespace, or without one, everywhere. */
export type Grant = PolicyRule & { readonly namespace?: string };

/** Everything that a function listens to and touches. Its sources, Triggers, routing and RBAC all derive from it. */
export interface DeclarationSpec {
  /** The kind that a key stands for. It may be read. */
  readonly for?: Kind | Omit<WatchSpec, 'key'>;
  /** The children that plans make. They may be read, created, patched and deleted, and sweeps find their orphans. */
  readonly owns?: readonly (Kind | WatchSpec)[];
  /** The other inputs of a plan. They may be read. */
  readonly watches?: readonly (Kind | WatchSpec)[];
  /** Whatever else a plan reads or writes. */
  readonly access?: readonly AccessSpec[];
  /** The types of the CloudEvents that plans send with `emit`. */
  readonly emits?: readonly string[];
  /** The servers that plans call with `http`. */
  readonly hosts?: readonly HostSpec[];
  /** Keys that every sweep plans, though no object may exist to tell of them. */
  readonly keys?: readonly Key[];
  /** Rights that its account needs but its plan never uses, such as those it hands on in a role. */
  readonly grants?: readonly Grant[];
  /** What an administrator should know before deploying it. */
  readonly cautions?: readonly string[];
}

/** What a source needs to know of a watch. */
export interface Watched {
  readonly kind: Kind;
  readonly scope: Scope;
  readonly verbs: readonly EventVerb[];
  readonly fields?: readonly string[];
  /** A run plans again after its writes. Where those concern no other key, the function need not hear of them. */
  readonly skipsOwnWrites?: true;
}

export interface Watch extends Watched {
  readonly keysOf: (object: ObjectName) => string[] | 'all';
  /** A sweep lists these objects to find keys. */
  readonly swept: boolean;
}

export interface Access {
  readonly kind: Kind;
  readonly verbs: readonly AccessVerb[];
  readonly scope: Scope;
  readonly optional: boolean;
  readonly metadataOnly: boolean;
}

/** A `DeclarationSpec` with all that it implies spelt out. */
export interface Declaration {
  readonly watches: readonly Watch[];
  readonly access: readonly Access[];
  readonly emits: readonly string[];
  readonly hosts: readonly Host[];
  readonly keys: readonly string[];
  readonly grants: readonly Grant[];
  readonly cautions: readonly string[];
}

export function isRead(verb: AccessVerb): boolean {
  return verb === 'get' || verb === 'list';
}
