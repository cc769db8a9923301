import { type Change, type Condition, isDeleting, patch } from 'hubfn';
import type { ManagedCluster, Taint } from '../_ocm/cluster.js';

const UNREACHABLE = 'cluster.open-cluster-management.io/unreachable';
const UNAVAILABLE = 'cluster.open-cluster-management.io/unavailable';

const OUTCOMES = {
  None: { key: UNREACHABLE, reason: 'its agent has not reported yet' },
  Unknown: { key: UNREACHABLE, reason: 'its agent is silent' },
  False: { key: UNAVAILABLE, reason: 'its agent reports it unavailable' },
  True: { key: undefined, reason: 'it is available' },
};

export function taintFor(cluster: ManagedCluster, available: Condition['status'] | undefined): Change | undefined {
  if (isDeleting(cluster)) return undefined;
  const { key, reason } = OUTCOMES[available ?? 'None'];
  const isWanted = (taint: Taint) => taint.key === key && taint.effect === 'NoSelect';

  // OCM's webhook owns timeAdded: taints that stay go back as they came, and a new one has none.
  const taints = (cluster.spec?.taints ?? []).filter(
    (taint) => isWanted(taint) || (taint.key !== UNREACHABLE && taint.key !== UNAVAILABLE),
  );
  if (key && !taints.some(isWanted)) taints.push({ key, effect: 'NoSelect' });
  if (taints.length === 0 && !cluster.spec?.taints?.length) return undefined;
  return patch(cluster, { spec: { taints: taints.length > 0 ? taints : null } }, reason);
}
