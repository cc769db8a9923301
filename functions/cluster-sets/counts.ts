import {
  describe,
  isDeleting,
  type Plan,
  type Reader,
  requeueAt,
  secondsAfter,
  secondsBetween,
  setConditions,
  type WantedCondition,
  warn,
} from 'hubfn';
import { ManagedClusterSet, type Membership, membershipIn } from '../_ocm/cluster-set.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { isRecord } from '../_ocm/json.js';

/** Each join changes the count of `global`. A rest after each write lets a burst of them share a list and a write. */
const REST_SECONDS = 2;

/** Gives every set its ClusterSetEmpty condition. */
export async function countMembers(kube: Reader, now: Date): Promise<Plan> {
  const sets = (await kube.list(ManagedClusterSet)).filter((set) => !isDeleting(set));
  if (sets.length === 0) return [];
  const justNow = sets.flatMap(statusWrites).find((time) => Math.abs(secondsBetween(time, now)) < REST_SECONDS);
  if (justNow) return [requeueAt(secondsAfter(justNow, REST_SECONDS))];

  const membershipOf = membershipIn(await kube.list(ManagedCluster));
  return sets.map((set) => {
    const membership = membershipOf(set);
    const { members, fault } = membership;
    const reason = fault ? 'its selector is invalid' : `it selects ${members.length} of the clusters`;
    return [
      setConditions(set, [{ type: 'ClusterSetEmpty', ...emptiness(membership) }], now, reason),
      fault === undefined ? undefined : warn(`${describe(set)}: ${fault} Correct spec.clusterSelector.labelSelector.`),
    ];
  });
}

// OCM's controller compares these messages to the letter, and would write its own back.
function emptiness({ members, fault }: Membership<unknown>): Omit<WantedCondition, 'type'> {
  if (fault) return { status: 'Unknown', reason: 'InvalidSelector', message: fault };
  if (members.length === 0)
    return { status: 'True', reason: 'NoClusterMatched', message: 'No ManagedCluster selected' };
  return { status: 'False', reason: 'ClustersSelected', message: `${members.length} ManagedClusters selected` };
}

/** When its status was written, as the API server stamped it. */
function statusWrites({ metadata }: ManagedClusterSet): string[] {
  return (metadata.managedFields ?? []).flatMap(({ time, fieldsV1 }) =>
    time && isRecord(fieldsV1) && 'f:status' in fieldsV1 ? time : [],
  );
}
