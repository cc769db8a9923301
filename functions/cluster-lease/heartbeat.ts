import { secondsAfter, secondsBetween } from 'hubfn';
import type { Lease } from 'hubfn/kinds';
import { isRecord } from '../_ocm/json.js';
import type { ManagedCluster } from '../_ocm/cluster.js';

const DEFAULT_LEASE_SECONDS = 60;
const MISSED_RENEWALS_ALLOWED = 5;

/** What a lease says of its agent. */
export interface Heartbeat {
  /** The last renewal, by the hub's clock. */
  readonly renewedAt: Date;
  readonly expiresAt: Date;
  readonly graceSeconds: number;
  /** How far the agent's clock is ahead of the hub's. Unknown without `managedFields`. */
  readonly skewSeconds?: number;
  /** False while the lease is as the hub created it. */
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

  const sinceCreation = [claimed, renewedAt].some((time) => Math.abs(secondsBetween(created, time)) > 2);
  const byAnother = stamp !== undefined && !owns(stamp.fieldsV1, 'holderIdentity');
  const expiresAt = secondsAfter(renewedAt, graceSeconds);
  return { renewedAt, expiresAt, graceSeconds, skewSeconds, renewed: sinceCreation || byAnother };
}

function owns(fields: unknown, field: string): boolean {
  return isRecord(fields) && isRecord(fields['f:spec']) && `f:${field}` in fields['f:spec'];
}
