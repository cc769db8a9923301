import { type Access, isRead, type Watch } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { ifInstalled } from '../kube/errors.js';
import { Secret } from '../kube/kinds.js';
import { describe, isDeleting, sameKind } from '../kube/objects.js';
import { inScope, nameInScope, within } from '../kube/scope.js';
import type { KubeObject, Reader, Scope } from '../kube/types.js';
import { digestOf, leavesOf } from './leaves.js';

/** A digest of each thing that all of a function's keys depend on, by the name that messages give it. */
export type Parts = Readonly<Record<string, string>>;

/** The parts that are a process's own, and no object on the hub. */
export const OWN_PARTS = { version: "hubfn's version", build: 'its code', settings: 'its settings' } as const;

/** All that could be a fleet-wide cause. While it stays the same, whatever a plan asks for is that cluster's own. */
export interface Revision {
  readonly parts: Parts;
  readonly digest: string;
}

/** Objects that all of a function's keys may depend on. */
export interface SharedInput {
  readonly access: Access;
  readonly scope: Scope;
  readonly includes: (object: KubeObject) => boolean;
}

/** More objects than this are one part together, so that the record stays small. */
const MOST_NAMED = 20;

/** What its watches send to all keys, and what it only reads in one fixed place. */
export function sharedInputsOf({ watches, access }: HubFunction): SharedInput[] {
  const watched = watches.filter(mayConcernAll).flatMap(({ kind, scope, keysOf }) => {
    const reads = access.filter((entry) => sameKind(entry.kind, kind) && canFindAll(entry, scope));
    const entry = reads.find((read) => within(scope, read.scope)) ?? reads[0];
    const includes = (object: KubeObject) => keysOf(object.metadata) === 'all';
    return entry ? [{ access: entry, scope: { ...entry.scope, ...withoutGaps(scope) }, includes }] : [];
  });
  const fixed = access.filter(
    (entry) =>
      entry.verbs.every(isRead) &&
      (entry.kind.namespaced ? entry.scope.namespace : entry.scope.name) !== undefined &&
      canFindAll(entry, entry.scope) &&
      !watches.some(({ kind, scope }) => sameKind(kind, entry.kind) && within(entry.scope, scope)),
  );
  return [...watched, ...fixed.map((entry) => ({ access: entry, scope: entry.scope, includes: () => true }))];
}

// A mapper tells only of the names that it is shown. One that ignores a made-up name may send others to all keys,
// and is worth asking unless that takes a list across all namespaces.
function mayConcernAll({ kind, scope, keysOf }: Watch): boolean {
  const name = scope.name ?? `${scope.namePrefix ?? ''}x${scope.nameSuffix ?? ''}`;
  const keys = keysOf({ namespace: kind.namespaced ? (scope.namespace ?? 'y') : undefined, name });
  return keys === 'all' || (keys.length === 0 && (!kind.namespaced || scope.namespace !== undefined));
}

function canFindAll(
  { kind, verbs, scope: allowed }: Access,
  { namespace = allowed.namespace, name = allowed.name }: Scope,
) {
  if (verbs.includes('list')) return (allowed.namespace ?? namespace) === namespace;
  const named = name !== undefined && (namespace !== undefined || !kind.namespaced);
  return named && verbs.includes('get') && nameInScope(allowed, { namespace, name });
}

function withoutGaps(scope: Scope): Scope {
  return Object.fromEntries(Object.entries(scope).filter(([, value]) => value !== undefined));
}

export interface SharedState {
  readonly parts: Parts;
  /** Differs after any write to them, even one that has been taken back. */
  readonly versions: string;
}

export async function readShared(hub: Reader, inputs: readonly SharedInput[]): Promise<SharedState> {
  const found = await Promise.all(inputs.map((input) => ifInstalled(objectsIn(hub, input), [])));
  const parts = found.flatMap((objects): [string, string][] => {
    const each = objects.map((object): [string, string] => [describe(object), contentOf(object)]).sort();
    return objects.length > MOST_NAMED ? [[`a ${objects[0]?.kind ?? ''}`, digestOf(each.join())]] : each;
  });
  const versions = found.flat().map(({ metadata }) => metadata.resourceVersion);
  return { parts: Object.fromEntries(parts), versions: versions.sort().join() };
}

async function objectsIn(hub: Reader, { access, scope, includes }: SharedInput): Promise<KubeObject[]> {
  const { kind, verbs, metadataOnly } = access;
  const { namespace, name, selector } = scope;
  const objects = verbs.includes('list')
    ? await hub.list(kind, { namespace, name, selector, metadataOnly })
    : [await hub.get(kind, { namespace, name: name ?? '' }, { metadataOnly })];
  return objects
    .filter((object) => object !== undefined)
    .filter((object) => inScope(scope, object) && includes(object));
}

const contents = new WeakMap<KubeObject, string>();

function contentOf(object: KubeObject): string {
  // A digest of a secret would let a reader of the record test guesses at it.
  if (sameKind(object, Secret)) return object.metadata.resourceVersion ?? '';
  let digest = contents.get(object);
  if (digest === undefined) {
    const { apiVersion, kind, metadata, ...body } = object;
    const annotations = { ...metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration': undefined };
    digest = digestOf(JSON.stringify(leavesOf([body, metadata.labels, annotations, isDeleting(object)])));
    contents.set(object, digest);
  }
  return digest;
}

export function revisionOf(parts: Parts): Revision {
  return { parts, digest: digestOf(JSON.stringify(leavesOf(parts))) };
}

/** The names of the parts that differ. */
export function changedParts(before: Parts, after: Parts): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
}
