import { conditionOf, isDeleting, type Reader } from 'hubfn';
import { BOUND, ManagedClusterSet, ManagedClusterSetBinding, membershipIn } from '../_ocm/cluster-set.js';
import type { ManagedCluster } from '../_ocm/cluster.js';

/** Which namespaces see which clusters, through the sets that are bound in them. */
export interface Reach {
  /** By the cluster's name. */
  readonly namespaces: ReadonlyMap<string, ReadonlySet<string>>;
  /** For a namespace that binds a set with an invalid selector, that set's name. What it sees is partly unknown. */
  readonly unreadable: ReadonlyMap<string, string>;
}

export async function reachOf(kube: Reader, clusters: readonly ManagedCluster[]): Promise<Reach> {
  const [sets, bindings] = await Promise.all([kube.list(ManagedClusterSet), kube.list(ManagedClusterSetBinding)]);
  const membershipOf = membershipIn(clusters.filter((cluster) => !isDeleting(cluster)));
  const memberships = new Map(sets.map((set) => [set.metadata.name, membershipOf(set)]));
  const namespaces = new Map(clusters.map(({ metadata }) => [metadata.name, new Set<string>()]));
  const unreadable = new Map<string, string>();

  for (const binding of bindings.filter((binding) => conditionOf(binding, BOUND)?.status === 'True')) {
    const [namespace, set] = [binding.metadata.namespace ?? '', binding.spec?.clusterSet ?? ''];
    const { members = [], fault } = memberships.get(set) ?? {};
    if (fault) unreadable.set(namespace, set);
    for (const { metadata } of members) namespaces.get(metadata.name)?.add(namespace);
  }
  return { namespaces, unreadable };
}
