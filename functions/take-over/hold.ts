import {
  describe,
  formatDuration,
  patch,
  type Plan,
  requeueAt,
  secondsAfter,
  secondsBetween,
  timestamp,
  urgently,
  waitFor,
  withEvent,
} from 'hubfn';
import { type Lease, microTimestamp } from 'hubfn/kinds';
import { holderIn } from './locks.js';
import type { TakeOverSettings } from './settings.js';

/** On a lock: when hubfn last renewed it. client-go rewrites only the spec, so this outlasts a hand-back. */
export const LAST_HELD = 'hubfn/last-held';

const RENEWALS_PER_DURATION = 4;

/**
 * Takes a lock, or renews it. `wellSince` is when the present spell of health began.
 *
 * client-go's leader finds the other holder at its next renewal, and exits at its renew deadline. A standby takes the
 * lock once it has seen no change for the duration that the Lease states. So to hand back is to stop renewing.
 */
export function hold(lock: Lease, wellSince: Date, settings: TakeOverSettings, now: Date): Plan {
  const { holderIdentity: holder, renewTime = now, leaseTransitions = 0 } = lock.spec ?? {};
  const holderIdentity = holderIn(settings.beside.namespace);
  const metadata = { annotations: { [LAST_HELD]: timestamp(now) } };
  const spec = { holderIdentity, leaseDurationSeconds: settings.lockSeconds, renewTime: microTimestamp(now) };

  if (holder === holderIdentity) {
    const interval = settings.lockSeconds / RENEWALS_PER_DURATION;
    const isFresh = lock.spec?.renewTime && Math.abs(secondsBetween(renewTime, now)) < interval;
    if (isFresh) return [requeueAt(secondsAfter(renewTime, interval))];
    return urgently(patch(lock, { metadata, spec }, 'the functions that replace its controller are at work'));
  }

  const lastHeld = new Date(lock.metadata.annotations?.[LAST_HELD] ?? NaN);
  const wasHeld = !Number.isNaN(lastHeld.getTime());
  // A deposed leader that shuts down before it has noticed empties the holder. That is no hand-back.
  const wasEmptied = !holder && secondsBetween(lastHeld, now) < settings.lockSeconds;
  if (wasHeld && !wasEmptied) {
    const due = secondsAfter(lastHeld > wellSince ? lastHeld : wellSince, settings.retakeAfterSeconds);
    const spell = formatDuration(settings.retakeAfterSeconds);
    if (now < due) return [waitFor(`${spell} of health before taking ${describe(lock)} again, at ${timestamp(due)}`)];
  }

  const taken = { ...spec, acquireTime: spec.renewTime, leaseTransitions: leaseTransitions + 1 };
  const take = patch(lock, { metadata, spec: taken }, 'hubfn does the jobs of its controller, which is to stand by');
  return urgently(withEvent(take, { type: 'Normal', reason: 'TakenOver' }));
}
