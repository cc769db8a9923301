import { timestamp } from '../kube/time.js';
import { counted, someOf } from '../support/text.js';
import { openWave } from './advance.js';
import type { Effect } from './changes.js';
import type { Member } from './fleet.js';
import { digestOf } from './leaves.js';
import { isOpen, type Move, type OpenRecord, type Progress, type RolloutRecord, tally } from './record.js';
import { changedParts, OWN_PARTS, type Revision, revisionOf } from './revision.js';
import { pendingEffects, type Steering, take } from './steering.js';
import { describeWaves, layOut } from './waves.js';

/** One cluster's pending changes. */
interface Due {
  readonly member: Member;
  readonly effects: readonly Effect[];
}

/** Says what a revision that the record does not know means for the fleet: nothing much, a rollout, or the end of one. */
export async function weigh(record: RolloutRecord, revision: Revision, steering: Steering): Promise<Move> {
  const { policy, now } = steering;
  const open = isOpen(record) ? record : undefined;
  if (open?.settled && revisionOf(open.settled).digest === revision.digest) return undo(open, revision, now);

  const causes = record.settled ? changedParts(record.settled, revision.parts) : [];
  const due = await findDue(causes, steering);
  const wide = fleetWide(due, open?.progress.changes ?? [], policy.firstWave);
  if (!open && wide.length <= policy.firstWave) return { record: { settled: revision.parts, status: record.status } };
  if (open && looksUndone(open, due, wide, policy.firstWave)) return undo(open, revision, now);
  if (open && isCoveredBy(open, wide)) {
    return { record: { ...open, progress: { ...open.progress, revision: revision.digest } } };
  }

  const reached = open ? everReached(open.progress) : [];
  const members = wide.map(({ member }) => member);
  const waves = layOut(members, reached, policy);
  const cause = causes.length > 0 ? `a change to ${someOf(causes)}` : 'what was pending when the brake first looked';
  const effects = wide.flatMap(({ effects }) => effects);
  const updates = effects.filter(({ type }) => type !== 'deletes');
  const draft = {
    settled: record.settled,
    status: { id: digestOf(revision.digest + now.toISOString()), cause },
    progress: {
      revision: revision.digest,
      changes: [...new Set(effects.map(({ digest }) => digest))],
      // What an unfinished rollout has put on clusters is nothing to go back to.
      replaced: open?.progress.replaced.length ? open.progress.replaced : [...new Set(updates.map(({ from }) => from))],
      inherited: reached,
      waves,
      opened: 0,
      openedAt: timestamp(now),
      excused: open?.progress.excused ?? [],
    },
  };

  const summary = `${cause} goes to ${describeWaves(waves)}`;
  const losing = wide.filter(({ effects }) => effects.some(({ type }) => type === 'deletes')).length;
  if (losing > policy.firstWave) {
    const message = `${summary}, once it is approved: it deletes objects of ${counted(losing, 'cluster')}`;
    return take('RolloutAwaitingApproval', message, draft, now);
  }
  if (open && (open.status.state === 'Paused' || open.request === 'pause')) {
    return take('RolloutPaused', `${summary}, once it is approved: the rollout before it was paused`, draft, now);
  }
  return take('RolloutStarted', summary, await openWave(draft, steering), now);
}

async function findDue(causes: readonly string[], steering: Steering): Promise<Due[]> {
  const pending = await pendingEffects(steering);
  if (pending.size === 0) return [];
  // A process that starts finds the joins that it missed, and must not take them for its own doing.
  const restarted = causes.every((cause) => cause === OWN_PARTS.version || cause === OWN_PARTS.build);
  const members = await steering.fleet.members(steering.hub, steering.now);
  return members.flatMap((member) => {
    const isJoining = ({ type }: Effect) => restarted && member.newcomer && type === 'fills';
    const effects = (pending.get(member.name) ?? []).filter((effect) => !isJoining(effect));
    return effects.length > 0 ? [{ member, effects }] : [];
  });
}

/** The changes that touch only fields which are changing on more than a `few` clusters. Any other is a cluster's own. */
function fleetWide(due: readonly Due[], held: readonly string[], few: number): Due[] {
  const clusters = new Map<string, number>();
  for (const { effects } of due) {
    for (const field of new Set(effects.flatMap(({ fields }) => fields))) {
      clusters.set(field, (clusters.get(field) ?? 0) + 1);
    }
  }
  const known = new Set(held);
  const isWide = ({ digest, fields }: Effect) =>
    known.has(digest) || fields.every((field) => (clusters.get(field) ?? 0) > few);
  return due
    .map(({ member, effects }) => ({ member, effects: effects.filter(isWide) }))
    .filter(({ effects }) => effects.length > 0);
}

/** A cause can be undone in other words than it was done. What is then due puts back the values that it replaced. */
function looksUndone({ progress }: OpenRecord, due: readonly Due[], wide: readonly Due[], few: number): boolean {
  const [held, replaced] = [new Set(progress.changes), new Set(progress.replaced)];
  const putsBack = ({ to }: Effect) => replaced.has(to);
  // With nothing to put back, an input may just be missing for the moment.
  const mends = everReached(progress).length === 0 || due.some(({ effects }) => effects.some(putsBack));
  const stillDue = wide.some(({ effects }) => effects.some(({ digest }) => held.has(digest)));
  return mends && !stillDue && wide.filter(({ effects }) => !effects.every(putsBack)).length <= few;
}

function isCoveredBy({ progress }: OpenRecord, wide: readonly Due[]): boolean {
  const [clusters, held] = [new Set(progress.waves.flat()), new Set(progress.changes)];
  return wide.every(
    ({ member, effects }) => clusters.has(member.name) && effects.every(({ digest }) => held.has(digest)),
  );
}

function undo({ status, progress }: OpenRecord, revision: Revision, now: Date): Move {
  const { length } = everReached(progress);
  const mending =
    length > 0 ? `it had reached ${counted(length, 'cluster')}, now put back` : 'it had reached no cluster';
  return take('RolloutUndone', `${status.cause} was undone: ${mending}`, { status, settled: revision.parts }, now);
}

function everReached(progress: Progress): string[] {
  return [...new Set([...tally(progress).reached, ...progress.inherited])];
}
