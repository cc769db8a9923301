import type { Lease } from './kinds.js';
import { secondsBetween } from './time.js';

/** A time as a Lease holds it. The API server insists on six fraction digits. */
export function microTimestamp(time: Date): string {
  return time.toISOString().replace('Z', '000Z');
}

/** Whether a Lease was renewed within the duration that it states. */
export function isLeaseCurrent(lease: Lease | undefined, now: Date): boolean {
  const { renewTime, leaseDurationSeconds = 0 } = lease?.spec ?? {};
  return renewTime !== undefined && secondsBetween(renewTime, now) < leaseDurationSeconds;
}
