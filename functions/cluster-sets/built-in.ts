import { create, isDeleting, note, objectOf, type Plan, type Reader } from 'hubfn';
import { type ClusterSelector, ManagedClusterSet } from '../_ocm/cluster-set.js';

const AUTO_UPDATE = 'cluster.open-cluster-management.io/autoupdate';

export const BUILT_IN_SETS = new Map<string, ClusterSelector>([
  ['default', { selectorType: 'ExclusiveClusterSetLabel' }],
  ['global', { selectorType: 'LabelSelector', labelSelector: {} }],
]);

/** Only the selector of a built-in set is ours. All else in it is the user's. */
export async function keepBuiltInSet(kube: Reader, name: string): Promise<Plan> {
  const wanted = BUILT_IN_SETS.get(name);
  if (!wanted) return [];
  const set = await kube.get(ManagedClusterSet, { name });
  if (!set)
    return [create(objectOf(ManagedClusterSet, { name }, { spec: { clusterSelector: wanted } }), 'every hub has it')];
  if (isDeleting(set) || isAsWanted(set.spec?.clusterSelector ?? {}, wanted)) return [];
  if (set.metadata.annotations?.[AUTO_UPDATE] === 'false')
    return [note(`annotation ${AUTO_UPDATE} keeps its selector`)];

  // Spelt out, since `patch` cannot ask for an empty map, and an absent selector matches nothing.
  const labelSelector = wanted.labelSelector ? { matchLabels: null, matchExpressions: null } : null;
  const patch = { spec: { clusterSelector: { ...wanted, labelSelector } } };
  return [{ type: 'patch', object: set, patch, reason: 'the selector of a built-in set is fixed' }];
}

function isAsWanted(live: ClusterSelector, wanted: ClusterSelector): boolean {
  const { selectorType = 'ExclusiveClusterSetLabel', labelSelector } = live;
  const narrows = Object.keys(labelSelector?.matchLabels ?? {}).length + (labelSelector?.matchExpressions?.length ?? 0);
  return selectorType === wanted.selectorType && !labelSelector === !wanted.labelSelector && narrows === 0;
}
