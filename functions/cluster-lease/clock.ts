import { conditionOf, formatDuration, type WantedCondition } from 'hubfn';
import { CLOCK_SYNCED, type ManagedCluster } from '../_ocm/cluster.js';
import type { Heartbeat } from './heartbeat.js';

const SKIP_CHECK = 'registration.open-cluster-management.io/skip-clock-sync-check';

export interface ClockVerdict {
  readonly condition: WantedCondition;
  readonly reason: string;
}

/** The clock condition to set, if it is not what it should be. */
export function judgeClock(cluster: ManagedCluster, heartbeat: Heartbeat): ClockVerdict | undefined {
  const { renewed, skewSeconds, graceSeconds } = heartbeat;
  const present = conditionOf(cluster, CLOCK_SYNCED);
  const skipped = cluster.metadata.annotations?.[SKIP_CHECK] === 'true';
  // A dump without managedFields holds no evidence against an earlier verdict.
  if (!renewed || (skewSeconds === undefined && present && !skipped)) return undefined;

  const skew = skewSeconds ?? 0;
  const verdict = skipped || Math.abs(skew) <= graceSeconds ? synced(skipped) : outOfSync(skew);
  // Messages are not compared, so that running beside OCM's controller starts no fight over wording.
  return present?.status === verdict.condition.status && present.reason === verdict.condition.reason
    ? undefined
    : verdict;
}

function synced(skipped: boolean): ClockVerdict {
  const message = "The cluster's clock agrees with the hub's.";
  return {
    condition: { type: CLOCK_SYNCED, status: 'True', reason: 'ManagedClusterClockSynced', message },
    reason: skipped ? 'an annotation skips its clock check' : "its clock agrees with the hub's",
  };
}

function outOfSync(skew: number): ClockVerdict {
  const gap = `${formatDuration(skew)} ${skew < 0 ? 'behind' : 'ahead of'} the hub's`;
  const message = `The cluster's clock was ${gap} when it renewed its lease. Check NTP on both.`;
  return {
    condition: { type: CLOCK_SYNCED, status: 'False', reason: 'ManagedClusterClockOutOfSync', message },
    reason: `its clock is ${gap}`,
  };
}
