import { differingFields, extended, type Fields, type ListComparisons } from '../kube/fields.js';
import { isDeleting } from '../kube/objects.js';
import { timestamp } from '../kube/time.js';
import type { Condition, KubeObject, ObjectMeta, OwnerReference, Patch, Subresource } from '../kube/types.js';
import { refuseUnknown } from '../support/options.js';
import type { Change } from './plan.js';
import { withPruning } from './pruning.js';
import { traced } from './sites.js';

// Each builder returns undefined when the object is already as wanted, so a plan can state its wishes unconditionally.

export interface PatchOptions {
  readonly subresource?: Subresource;
  /** How to compare the lists in fields of these names. By default each live item must hold the wanted one's fields. */
  readonly lists?: ListComparisons;
}

export interface EnsureOptions extends Pick<PatchOptions, 'lists'> {
  /** Removes a field that an earlier `ensure` set and `wanted` no longer has. Annotation `hubfn/fields` names them. */
  readonly prune?: boolean;
}

/** Creates an object. If one of that name exists by then, the key is planned again. */
export function create(object: KubeObject, reason: string): Change {
  return traced({ type: 'create', object, reason });
}

/** Makes `live` hold the `wanted` fields. Others are left as they are; `null` removes one. */
export function patch<T extends KubeObject>(
  live: T,
  wanted: Patch<NoInfer<T>>,
  reason: string,
  options: PatchOptions = {},
): Change | undefined {
  refuseUnknown(options, ['subresource', 'lists'], 'patch');
  const { subresource, lists } = options;
  const fields = differingFields(live, wanted as Fields, lists);
  return fields && traced({ type: 'patch', object: live, patch: fields, reason, ...(subresource && { subresource }) });
}

/** Deletes this very object, and never a later one of the same name. */
export function remove(live: KubeObject | undefined, reason: string): Change | undefined {
  return live && !isDeleting(live) ? traced({ type: 'delete', object: live, reason }) : undefined;
}

/** Creates `wanted`, or patches `live` to hold it. An object on its way out is left to go, and made again later. */
export function ensure(
  live: KubeObject | undefined,
  wanted: KubeObject,
  reason: string,
  options: EnsureOptions = {},
): Change | undefined {
  refuseUnknown(options, ['prune', 'lists'], 'ensure');
  const { prune, lists } = options;
  const object = prune ? withPruning(wanted, live) : wanted;
  if (!live) return create(object, reason);
  if (isDeleting(live)) return undefined;
  const { apiVersion, kind, metadata, ...body } = object;
  const repair = patch(live, extended(body, { metadata: besideOthers(metadata, live.metadata) }), reason, { lists });
  return repair && { ...repair, ofChild: true };
}

// A merge patch replaces a list whole, so other parties' finalizers and owners must be sent back.
function besideOthers(wanted: ObjectMeta, live: ObjectMeta): ObjectMeta {
  if (!wanted.finalizers && !wanted.ownerReferences) return wanted;
  return extended(wanted, {
    finalizers: wanted.finalizers && [...new Set([...(live.finalizers ?? []), ...wanted.finalizers])],
    ownerReferences: wanted.ownerReferences && withOwners(live.ownerReferences ?? [], wanted.ownerReferences),
  });
}

function withOwners(live: OwnerReference[], wanted: OwnerReference[]): OwnerReference[] {
  const sameOwner = (a: OwnerReference, b: OwnerReference) =>
    (a.kind === b.kind && a.name === b.name) || (a.controller === true && b.controller === true);
  return [
    ...live.map((owner) => wanted.find((ours) => sameOwner(ours, owner)) ?? owner),
    ...wanted.filter((ours) => !live.some((owner) => sameOwner(ours, owner))),
  ];
}

/** `null` removes a label. Those not named stay. */
export function setLabels(live: KubeObject, labels: Record<string, string | null>, reason: string): Change | undefined {
  return patch(live, { metadata: { labels } }, reason);
}

/** `null` removes an annotation. Those not named stay. */
export function setAnnotations(
  live: KubeObject,
  annotations: Record<string, string | null>,
  reason: string,
): Change | undefined {
  return patch(live, { metadata: { annotations } }, reason);
}

/** Holds up the object's deletion until `removeFinalizers`. Others' finalizers stay. */
export function addFinalizers(live: KubeObject, finalizers: readonly string[], reason: string): Change | undefined {
  const present = live.metadata.finalizers ?? [];
  const missing = finalizers.filter((finalizer) => !present.includes(finalizer));
  // The API server refuses new finalizers once deletion has begun.
  if (missing.length === 0 || isDeleting(live)) return undefined;
  return patch(live, { metadata: { finalizers: [...present, ...missing] } }, reason);
}

/** Lets the deletion go on, as far as these finalizers held it up. */
export function removeFinalizers(
  live: KubeObject | undefined,
  finalizers: readonly string[],
  reason: string,
): Change | undefined {
  const present = live?.metadata.finalizers ?? [];
  const kept = present.filter((finalizer) => !finalizers.includes(finalizer));
  if (!live || kept.length === present.length) return undefined;
  return patch(live, { metadata: { finalizers: kept.length > 0 ? kept : null } }, reason);
}

/** A condition without its time, which follows from when its status changes. */
export type WantedCondition = Omit<Condition, 'lastTransitionTime'>;

/** `present` with each wanted condition put in its place. A transition time moves only when the status does. */
export function withConditions(
  present: readonly Condition[] | null | undefined,
  wanted: readonly WantedCondition[],
  now: Date,
): Condition[] {
  const conditions = new Map(present?.map((condition) => [condition.type, condition]));
  for (const condition of wanted) {
    const old = conditions.get(condition.type);
    const since = old?.status === condition.status ? old.lastTransitionTime : undefined;
    conditions.set(condition.type, { ...old, ...condition, lastTransitionTime: since ?? timestamp(now) });
  }
  return [...conditions.values()];
}

/** Puts these conditions in the object's status, beside those of other types. */
export function setConditions(
  live: KubeObject & { status?: { conditions?: Condition[] | null } },
  wanted: readonly WantedCondition[],
  now: Date,
  reason: string,
): Change | undefined {
  if (wanted.length === 0) return undefined;
  const conditions = withConditions(live.status?.conditions, wanted, now);
  return patch<KubeObject>(live, { status: { conditions } }, reason, { subresource: 'status' });
}
