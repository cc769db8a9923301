import { type Change, type Message, waitFor } from '../api/plan.js';
import { effectOf } from './changes.js';
import type { OpenRecord, Progress, State } from './record.js';

interface Index {
  readonly waveOf: ReadonlyMap<string, number>;
  readonly changes: ReadonlySet<string>;
}

// A sweep asks about every cluster with one record.
const indexes = new WeakMap<Progress, Index>();

function indexOf(progress: Progress): Index {
  let index = indexes.get(progress);
  if (!index) {
    const waveOf = new Map(progress.waves.flatMap((wave, i) => wave.map((cluster) => [cluster, i + 1])));
    indexes.set(progress, (index = { waveOf, changes: new Set(progress.changes) }));
  }
  return index;
}

const HELD: Partial<Record<State, string>> = {
  AwaitingApproval: 'awaits approval',
  Paused: 'is paused',
  Stopped: 'has stopped',
};

/**
 * Those of a cluster's changes that must wait for its wave: the very ones that were pending when the rollout began.
 * An edit of the cluster's own makes a different change, or alters one, and so passes.
 */
export function heldBy(
  { status, progress, request }: OpenRecord,
  cluster: string,
  changes: readonly Change[],
): { held: Change[]; wait: Message } | undefined {
  const index = indexOf(progress);
  const wave = index.waveOf.get(cluster);
  const state = request === 'pause' ? 'Paused' : status.state;
  // A pause or a stop also holds what the latest wave has not yet been given.
  if (wave === undefined || wave < progress.opened || (wave === progress.opened && !HELD[state])) return undefined;

  const held = changes.filter((change) => index.changes.has(effectOf(change, cluster).digest));
  const rollout = `the rollout of ${status.cause}`;
  const what = HELD[state]
    ? `${rollout}, which ${HELD[state]}`
    : `wave ${wave} of ${progress.waves.length} in ${rollout}`;
  return held.length > 0 ? { held, wait: waitFor(what) } : undefined;
}
