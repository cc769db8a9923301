import { isDeleting, type Kind, type KubeObject, type ObjectName } from 'hubfn';
import { issuesIn } from '../../../../eventing/kube/schema.js';
import { CLUSTER_SET_LABEL, ManagedClusterSet, ManagedClusterSetBinding } from '../../cluster-set.js';
import { ManagedCluster } from '../../cluster.js';
import { AddOnPlacementScore, Placement, PLACEMENT_LABEL, PlacementDecision } from './kinds.js';

/** What OCM's placement controller reads. */
export const FLEET_KINDS: readonly Kind[] = [
  Placement,
  ManagedCluster,
  ManagedClusterSet,
  ManagedClusterSetBinding,
  PlacementDecision,
  AddOnPlacementScore,
];

/** The same, indexed. What is being deleted is left out, as the controller leaves it out. */
export interface Fleet {
  readonly now: Date;
  /** By `namespace/name`, as are `bindings`, `scores` and `held`. */
  readonly placements: ReadonlyMap<string, KubeObject>;
  readonly clusters: readonly ManagedCluster[];
  readonly sets: readonly ManagedClusterSet[];
  readonly bindings: ReadonlyMap<string, KubeObject>;
  readonly scores: ReadonlyMap<string, AddOnPlacementScore>;
  /** The clusters in each Placement's decisions, for those that have any. */
  readonly held: ReadonlyMap<string, ReadonlySet<string>>;
}

export function idOf({ namespace = '', name }: ObjectName): string {
  return `${namespace}/${name}`;
}

export function fleetOf(objectsOf: (kind: Kind) => readonly KubeObject[], now: Date): Fleet {
  const all = <T extends KubeObject>(kind: Kind<T>) =>
    objectsOf(kind).filter((object): object is T => !isDeleting(object) && issuesIn(kind.schema, object).length === 0);
  const byId = <T extends KubeObject>(kind: Kind<T>) => new Map(all(kind).map((one) => [idOf(one.metadata), one]));

  const held = new Map<string, Set<string>>();
  for (const decision of all(PlacementDecision)) {
    const names = held.get(placementOf(decision)) ?? new Set();
    for (const { clusterName } of decision.status?.decisions ?? []) names.add(clusterName);
    held.set(placementOf(decision), names);
  }
  return {
    now,
    placements: byId(Placement),
    clusters: all(ManagedCluster).map(inSomeSet),
    sets: all(ManagedClusterSet),
    bindings: byId(ManagedClusterSetBinding),
    scores: byId(AddOnPlacementScore),
    held,
  };
}

export function placementOf({ metadata: { namespace, labels } }: PlacementDecision): string {
  return idOf({ namespace, name: labels?.[PLACEMENT_LABEL] ?? '' });
}

// As OCM's webhook leaves it.
function inSomeSet(cluster: ManagedCluster): ManagedCluster {
  const { labels } = cluster.metadata;
  if (labels?.[CLUSTER_SET_LABEL]) return cluster;
  return { ...cluster, metadata: { ...cluster.metadata, labels: { ...labels, [CLUSTER_SET_LABEL]: 'default' } } };
}
