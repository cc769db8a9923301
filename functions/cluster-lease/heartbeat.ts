import { conditionOf, secondsAfter, secondsBetween } from 'hubfn';
import type { Lease } from 'hubfn/kinds';
import { isRecord } from '../_ocm/json.js';
import { ACCEPTED, AVAILABLE, type ManagedCluster } from '../_ocm/cluster.js';

const DEFAULT_LEASE_SECONDS = 60;
const MISSED_RENEWALS_ALLOWED = 5;

/** What a lease says of its agent. */
export interface Heartbeat {
  /** The last renewal, by the hub's clock. For a lease that a predecessor left, the cluster's acceptance. */
  readonly renewedAt: Date;
  readonly expiresAt: Date;
  readonly graceSeconds: number;
  /** How far the agent's clock is ahead of the hub's. Unknown without `managedFields`. */
  readonly skewSeconds?: number;
  /** False while the lease is as the hub created it, or as a predecessor left it. */
  readonly renewed: boolean;
}

export function heartbeatOf(cluster: ManagedCluster, lease: Lease): Heartbeat {
  const duration = cluster.spec?.leaseDurationSeconds ?? 0;
  const graceSeconds = MISSED_RENEWALS_ALLOWED * (duration > 0 ? duration : DEFAULT_LEASE_SECONDS);
  const created = lease.metadata.creationTimestamp ?? new Date(0);
  const claimed = lease.spec?.renewTime ?? created;

  // The API server stamps each manager's last write. No agent's clock has a say in that.
  const stamp = (lease.metadata.managedFields ?? [])
    .filter(({ time, fieldsV1 }) => time !== undefined && owns(fieldsV1, 'renewTime'))
    .sort((a, b) => secondsBetween(a.time ?? '', b.time ?? ''))[0];
  const skewSeconds = stamp?.time === undefined ? undefined : secondsBetween(stamp.time, claimed);
  // Stamps are cut to whole seconds. A claim within that second is the more exact of the two.
  const agrees = skewSeconds === undefined || (skewSeconds >= 0 && skewSeconds < 1);
  const renewedAt = new Date(agrees ? claimed : (stamp?.time ?? claimed));

  const fresh = freshStart(cluster, renewedAt);
  if (fresh) return { renewedAt: fresh, expiresAt: secondsAfter(fresh, graceSeconds), graceSeconds, renewed: false };

  const sinceCreation = [claimed, renewedAt].some((time) => Math.abs(secondsBetween(created, time)) > 2);
  const byAnother = stamp !== undefined && !owns(stamp.fieldsV1, 'holderIdentity');
  const expiresAt = secondsAfter(renewedAt, graceSeconds);
  return { renewedAt, expiresAt, graceSeconds, skewSeconds, renewed: sinceCreation || byAnother };
}

/** A detach leaves the namespace and its lease. The grace of the next cluster of that name starts at its acceptance. */
function freshStart(cluster: ManagedCluster, renewedAt: Date): Date | undefined {
  const created = cluster.metadata.creationTimestamp;
  if (!created || renewedAt >= new Date(created)) return undefined;
  const accepted = conditionOf(cluster, ACCEPTED)?.lastTransitionTime;
  if (accepted) return renewedAt < new Date(accepted) ? new Date(accepted) : undefined;
  return conditionOf(cluster, AVAILABLE) ? undefined : new Date(created);
}

function owns(fields: unknown, field: string): boolean {
  return isRecord(fields) && isRecord(fields['f:spec']) && `f:${field}` in fields['f:spec'];
}
