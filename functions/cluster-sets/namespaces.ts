import { type Change, isDeleting, patch } from 'hubfn';
import { type ManagedClusterSet, membershipIn } from '../_ocm/cluster-set.js';
import type { ManagedCluster, ManagedNamespace } from '../_ocm/cluster.js';

/** The managed namespaces that each of these clusters should have, by its name. */
export function namespacesFrom(
  sets: readonly ManagedClusterSet[],
  clusters: readonly ManagedCluster[],
): ReadonlyMap<string, readonly ManagedNamespace[]> {
  const wanted = new Map(clusters.map(({ metadata }) => [metadata.name, [] as ManagedNamespace[]]));
  const membershipOf = membershipIn(clusters);
  const unreadable = new Set<string | undefined>();

  for (const set of sets.filter((set) => !isDeleting(set))) {
    const { members, fault } = membershipOf(set);
    if (fault) unreadable.add(set.metadata.name);
    const entries = (set.spec?.managedNamespaces ?? []).map(({ name }) => ({ clusterSet: set.metadata.name, name }));
    for (const { metadata } of members) wanted.get(metadata.name)?.push(...entries);
  }
  // A slip in a selector must not take away what the set had given.
  for (const { metadata, status } of clusters) {
    wanted.get(metadata.name)?.push(...(status?.managedNamespaces ?? []).filter((e) => unreadable.has(e.clusterSet)));
  }
  return wanted;
}

export function giveNamespaces(cluster: ManagedCluster, wanted: readonly ManagedNamespace[]): Change | undefined {
  if (isDeleting(cluster)) return undefined;
  // The agent reports on each entry within it, so those that stay go back as they came.
  const present = new Map(cluster.status?.managedNamespaces?.map((entry) => [idOf(entry), entry]));
  const entries = wanted.map((entry) => present.get(idOf(entry)) ?? entry).sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1));
  if (entries.length + present.size === 0) return undefined;
  const status = { managedNamespaces: entries.length > 0 ? entries : null };
  return patch(cluster, { status }, 'the managed namespaces of its sets', { subresource: 'status' });
}

// A space sorts before all that a name can hold, so these order by set and then by name.
function idOf({ clusterSet = '', name }: ManagedNamespace): string {
  return `${clusterSet} ${name}`;
}
