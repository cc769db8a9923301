import { conditionOf, isDeleting } from 'hubfn';
import { ACCEPTED, AVAILABLE, type ManagedCluster } from './cluster.js';

export const STATES = ['pending', 'denied', 'available', 'unavailable', 'unknown', 'detaching'] as const;
export type ClusterState = (typeof STATES)[number];

/** A cluster in one word, as metrics and reports count it. */
export function stateOf(cluster: ManagedCluster): ClusterState {
  if (isDeleting(cluster)) return 'detaching';
  const accepted = conditionOf(cluster, ACCEPTED);
  if (accepted?.status !== 'True') return accepted ? 'denied' : 'pending';
  const available = conditionOf(cluster, AVAILABLE)?.status ?? 'Unknown';
  return ({ True: 'available', False: 'unavailable', Unknown: 'unknown' } as const)[available];
}
