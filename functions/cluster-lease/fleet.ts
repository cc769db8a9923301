import { conditionOf, isDeleting, type Reader, secondsBetween, type Survey } from 'hubfn';
import { Lease } from 'hubfn/kinds';
import { AVAILABLE, ManagedCluster } from '../_ocm/cluster.js';
import { stateOf, STATES } from '../_ocm/cluster-state.js';
import { type Heartbeat, heartbeatOf } from './heartbeat.js';

export interface FleetFacts {
  readonly surveyedAt: Date;
  /** Most agents fell silent together, which points at the hub rather than at them. */
  readonly hubSuspected: boolean;
}

/** Fewer clusters than this can fall silent together by chance. */
const SMALLEST_MASS = 3;
// Agents renew at different moments. When the first lease expires, the others of an outage are only this far along.
const OVERDUE_SHARE_OF_GRACE = 0.6;

export async function surveyFleet(kube: Reader, now: Date): Promise<Survey<FleetFacts>> {
  const [clusters, leases] = await Promise.all([kube.list(ManagedCluster), kube.list(Lease)]);
  const leaseOf = new Map(leases.map((lease) => [lease.metadata.namespace, lease]));
  const states = clusters.map(stateOf);
  const heartbeats = clusters.flatMap((cluster) => {
    const lease = leaseOf.get(cluster.metadata.name);
    const heardFrom = cluster.spec?.hubAcceptsClient && !isDeleting(cluster) && conditionOf(cluster, AVAILABLE);
    return lease && heardFrom ? [heartbeatOf(cluster, lease)] : [];
  });

  const overdue = heartbeats.filter(
    (beat) => secondsBetween(beat.renewedAt, now) >= beat.graceSeconds * OVERDUE_SHARE_OF_GRACE,
  );
  const together = largestOutage(overdue);
  const renewing = heartbeats.length - overdue.length;
  const hubSuspected =
    together.length >= SMALLEST_MASS &&
    together.length > renewing &&
    together.some(({ expiresAt }) => expiresAt <= now);

  const warning =
    `${together.length} of ${together.length + renewing} clusters stopped renewing their leases together. ` +
    'The hub is the likely cause: check its serving certificate, load balancer and network.';
  return {
    facts: { surveyedAt: now, hubSuspected },
    warnings: hubSuspected ? [warning] : [],
    gauges: [
      {
        name: 'clusters',
        help: 'Managed clusters by state.',
        samples: STATES.map((state) => ({ labels: { state }, value: states.filter((s) => s === state).length })),
      },
      {
        name: 'hub_fault_suspected',
        help: '1 while most leases have stopped together.',
        samples: [{ value: Number(hubSuspected) }],
      },
    ],
  };
}

/** The most leases whose last renewals lie within one grace period. Clusters that died long before do not count. */
function largestOutage(overdue: readonly Heartbeat[]): Heartbeat[] {
  const sorted = overdue.toSorted((a, b) => secondsBetween(b.renewedAt, a.renewedAt));
  let best = { start: 0, end: 0 };
  let end = 0;
  for (const [start, { expiresAt }] of sorted.entries()) {
    while ((sorted[end]?.renewedAt.getTime() ?? Infinity) <= expiresAt.getTime()) end++;
    if (end - start >= best.end - best.start) best = { start, end };
  }
  return sorted.slice(best.start, best.end);
}
