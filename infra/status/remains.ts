import { describe, isDeleting } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { counted, someOf } from '../../eventing/support/text.js';
import { isOnline, type ManagedCluster } from '../../functions/_ocm/cluster.js';
import { ACCESS_FINALIZER, RESOURCE_FINALIZER } from '../../functions/hub-accept/detach.js';
import { type Concern, known } from './concern.js';
import type { ClusterObjects } from './hub.js';

const ACCESS_KINDS = /Role(Binding)?$/;

/** Follows the wait to its end: the cluster waits for its add-ons, then its works, and each of those for a finalizer. */
export function stuckDetach(cluster: ManagedCluster, { name, addons, remains }: ClusterObjects): Concern {
  const about = { type: 'stuck-detach', name, since: known(cluster.metadata.deletionTimestamp) } as const;
  const contents = [...addons, ...remains.filter(({ kind }) => !ACCESS_KINDS.test(kind))];
  const held = contents.filter(isHeld);
  const [first] = held;
  if (first) {
    const others = held.length > 1 ? `, and ${counted(held.length - 1, 'more object')} by theirs` : '';
    const wait = isOnline(cluster) ? 'Check the agent on the cluster. To abandon' : 'Its agent is away. To abandon';
    const cause = `${describe(first)} is held by ${finalizersOf(first)}${others}`;
    return { ...about, cause, advice: `${wait} what it installed: ${release(first)}` };
  }

  const { finalizers = [] } = cluster.metadata;
  const cause = `it is held by ${finalizersOf(cluster)}${contents.length > 0 ? `, with ${kindsIn(contents)} left` : ''}`;
  const ours = finalizers.includes(RESOURCE_FINALIZER) || finalizers.includes(ACCESS_FINALIZER);
  const advice = ours
    ? `Check that hub-accept is running, and what it would do: hubfn plan --key ${name}`
    : `Start the controller that owns that finalizer. If it is gone for good: kubectl edit managedcluster ${name}`;
  return { ...about, cause, advice };
}

/** A cluster's namespace and lease stay by design, and a config may be waiting for its cluster to be created. */
export function leftovers({ name, addons, remains }: ClusterObjects): Concern[] {
  const left = [
    ...addons,
    ...remains.filter((object) => object.kind !== 'KlusterletAddonConfig' || isDeleting(object)),
  ];
  if (left.length === 0) return [];
  const held = left.find(isHeld);
  const advice = held
    ? `No agent will release it: ${release(held)}`
    : left.some(({ kind }) => ACCESS_KINDS.test(kind))
      ? `Its agent may still have access. hub-accept revokes that: hubfn plan --key ${name}`
      : `Unless the cluster is coming back: kubectl delete managedclusteraddons,manifestworks --all -n ${name}`;
  const holding = held ? `; ${describe(held)} is held by ${finalizersOf(held)}` : '';
  // Nothing tells when the cluster went, but it was there when the last of these was made.
  const times = left.flatMap(({ metadata }) => known(metadata.deletionTimestamp ?? metadata.creationTimestamp) ?? []);
  const cause = `there is no such cluster, but the hub holds ${kindsIn(left)}${holding}`;
  return [{ type: 'leftovers', name, since: times.sort().at(-1), cause, advice }];
}

function isHeld(object: KubeObject): boolean {
  return isDeleting(object) && (object.metadata.finalizers?.length ?? 0) > 0;
}

function finalizersOf({ metadata: { finalizers = [] } }: KubeObject): string {
  return finalizers.length > 0 ? `finalizer${finalizers.length > 1 ? 's' : ''} ${someOf(finalizers)}` : 'no finalizer';
}

function release({ kind, metadata: { namespace, name } }: KubeObject): string {
  const place = namespace ? ` -n ${namespace}` : '';
  return `kubectl patch ${kind.toLowerCase()}${place} ${name} --type merge -p '{"metadata":{"finalizers":null}}'`;
}

function kindsIn(objects: readonly KubeObject[]): string {
  const kinds = objects.map(({ kind }) => kind);
  return [...new Set(kinds)].map((kind) => counted(kinds.filter((one) => one === kind).length, kind)).join(', ');
}
