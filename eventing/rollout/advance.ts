import { type Requeue, requeueAt } from '../api/plan.js';
import { formatDuration, secondsAfter, timestamp } from '../kube/time.js';
import { counted, someOf } from '../support/text.js';
import { clustersIn, describeTroubles, idOf, type Trouble, troublesOf } from './health.js';
import type { Move, OpenRecord, Progress } from './record.js';
import type { Revision } from './revision.js';
import { type Draft, pendingEffects, type Steering, take } from './steering.js';

const APPLIED_POLL_SECONDS = 15;
const HEALTH_POLL_SECONDS = 60;

/** An open rollout's next move, or when to look again. One that is held moves only when a person asks. */
export async function advance(
  record: OpenRecord,
  revision: Revision,
  steering: Steering,
): Promise<Move | Requeue | undefined> {
  const { request, status, progress } = record;
  const { now } = steering;
  const moving = status.state === 'Progressing';

  if (request === 'approve-all') return complete(record, revision, 'was approved for all clusters at once', now);
  if (request === 'pause' && moving) return take('RolloutPaused', `paused in ${waveOf(progress)}`, record, now);
  if (request === 'approve' && status.state === 'Paused' && progress.opened > 0) {
    const resumed = { ...record, progress: { ...progress, openedAt: timestamp(now) } };
    return take('RolloutResumed', `resumed in ${waveOf(progress)}`, resumed, now);
  }
  if (request === 'approve' && !moving) return nextWave(record, revision, 'approved', steering);
  if (request) return { record: { ...record, request: undefined } };
  if (!moving) return undefined;
  return progress.appliedAt ? judge(record, progress.appliedAt, revision, steering) : awaitWrites(record, steering);
}

/** The soak starts when the wave is seen to have the change, so that time in which no process ran counts for nothing. */
async function awaitWrites(record: OpenRecord, steering: Steering): Promise<Move | Requeue> {
  const { progress } = record;
  const { policy, fleet, hub, now } = steering;
  const firstLook = secondsAfter(progress.openedAt, pollSeconds(APPLIED_POLL_SECONDS, steering));
  if (now < firstLook) return requeueAt(firstLook);

  const [pending, members] = await Promise.all([pendingEffects(steering), fleet.members(hub, now)]);
  const [held, staying] = [new Set(progress.changes), new Set(members.map(({ name }) => name))];
  const behind = latestWave(progress).filter(
    (cluster) => staying.has(cluster) && pending.get(cluster)?.some(({ digest }) => held.has(digest)),
  );
  if (behind.length <= tolerated(progress, steering)) {
    const message = `${waveOf(progress)} has the change, and soaks for ${formatDuration(policy.soakSeconds)}`;
    return take(
      'RolloutWaveApplied',
      message,
      { ...record, progress: { ...progress, appliedAt: timestamp(now) } },
      now,
    );
  }
  if (now < secondsAfter(firstLook, policy.soakSeconds + policy.progressDeadlineSeconds)) {
    return requeueAt(secondsAfter(now, pollSeconds(HEALTH_POLL_SECONDS, steering)));
  }
  return stop(record, `the change could not be written for ${someOf(behind)}; the function's log says why`, now);
}

async function judge(record: OpenRecord, appliedAt: string, revision: Revision, steering: Steering) {
  const { progress } = record;
  const { policy, now } = steering;
  const soaked = secondsAfter(appliedAt, policy.soakSeconds);
  if (now < soaked) return requeueAt(soaked);

  const [wave, excused] = [latestWave(progress), new Set(progress.excused)];
  const all = await troublesOf(wave, steering);
  const troubles = all.filter((trouble) => !excused.has(idOf(trouble)));
  const of = (...types: Trouble['type'][]) => troubles.filter(({ type }) => types.includes(type));
  const tooMany = (some: readonly Trouble[]) => clustersIn(some) > tolerated(progress, steering);
  if (tooMany(of('unhealthy'))) return stop(record, describeTroubles(of('unhealthy')), now);
  if (!tooMany(troubles)) return nextWave(record, revision, `${waveOf(progress)} is healthy`, steering);

  const deadline = secondsAfter(soaked, policy.progressDeadlineSeconds);
  const nextLook = secondsAfter(now, pollSeconds(HEALTH_POLL_SECONDS, steering));
  if (now < deadline) return requeueAt(nextLook < deadline ? nextLook : deadline);
  if (tooMany(of('unhealthy', 'silent'))) return stop(record, describeTroubles(of('unhealthy', 'silent')), now);

  // Clusters go offline for reasons of their own. When most of a wave does, the change is the likelier reason.
  const lost = clustersIn(of('offline'));
  const online = wave.length - clustersIn(all.filter(({ type }) => type === 'offline'));
  if (lost > online) return stop(record, describeTroubles(of('offline')), now);
  return nextWave(record, revision, `${waveOf(progress)} is healthy, but for ${lost} offline`, steering);
}

async function nextWave(record: OpenRecord, revision: Revision, why: string, steering: Steering): Promise<Move> {
  const { opened, waves } = record.progress;
  if (opened >= waves.length) {
    return complete(record, revision, `has reached all ${counted(waves.flat().length, 'cluster')}`, steering.now);
  }
  const next = await openWave(record, steering);
  const message = `${why}, so ${waveOf(next.progress)} starts: ${someOf(latestWave(next.progress))}`;
  return take('RolloutWaveStarted', message, next, steering.now);
}

/** Lets the next wave through, and notes what ails it already. What an earlier rollout may have done is no excuse. */
export async function openWave<T extends Draft & { progress: Progress }>(record: T, steering: Steering): Promise<T> {
  const { appliedAt, ...progress } = record.progress;
  const untouched = (progress.waves[progress.opened] ?? []).filter((cluster) => !progress.inherited.includes(cluster));
  const excused = [...new Set([...progress.excused, ...(await troublesOf(untouched, steering)).map(idOf)])];
  return {
    ...record,
    progress: { ...progress, opened: progress.opened + 1, openedAt: timestamp(steering.now), excused },
  };
}

function stop(record: OpenRecord, why: string, now: Date): Move {
  return take('RolloutStopped', `stopped in ${waveOf(record.progress)}: ${why}`, record, now);
}

function complete({ status }: OpenRecord, revision: Revision, how: string, now: Date): Move {
  return take('RolloutComplete', `${status.cause} ${how}`, { status, settled: revision.parts }, now);
}

function waveOf({ opened, waves }: Progress): string {
  return `wave ${opened} of ${waves.length}`;
}

function latestWave({ opened, waves }: Progress): string[] {
  return waves[opened - 1] ?? [];
}

function tolerated(progress: Progress, { policy }: Steering): number {
  return Math.floor((latestWave(progress).length * policy.maxFailuresPercent) / 100);
}

function pollSeconds(usual: number, { policy }: Steering): number {
  return Math.min(usual, Math.max(1, policy.soakSeconds));
}
