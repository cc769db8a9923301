import type { HubFunction } from '../api/function.js';
import { scan } from '../controller/scan.js';
import { isTransient } from '../kube/errors.js';
import { timestamp } from '../kube/time.js';
import type { Connect, Reader } from '../kube/types.js';
import { type Effect, effectOf, holdable } from './changes.js';
import { clusterOf, type Fleet } from './fleet.js';
import type { Policy } from './policy.js';
import type { Move, RolloutRecord, State, Status } from './record.js';

/** What a rollout is steered by. */
export interface Steering {
  /** The function, without its brake. */
  readonly fn: HubFunction;
  readonly policy: Policy;
  readonly fleet: Fleet;
  readonly hub: Reader;
  readonly now: Date;
  readonly connect?: Connect;
}

/** Plans every key, and returns the changes that could be held, by cluster. */
export async function pendingEffects({ fn, hub, now, connect }: Steering): Promise<Map<string, Effect[]>> {
  const pending = new Map<string, Effect[]>();
  await scan(fn, { kube: hub, now, connect }, ({ key, changes, error }) => {
    // A key that could not be read might be one of many that are about to change.
    if (error && isTransient(error)) throw error;
    const cluster = clusterOf(key);
    const effects = holdable(changes).map((change) => effectOf(change, cluster));
    if (effects.length > 0) pending.set(cluster, [...(pending.get(cluster) ?? []), ...effects]);
  });
  return pending;
}

const STEPS = {
  RolloutStarted: 'Progressing',
  RolloutWaveStarted: 'Progressing',
  RolloutWaveApplied: 'Progressing',
  RolloutResumed: 'Progressing',
  RolloutAwaitingApproval: 'AwaitingApproval',
  RolloutPaused: 'Paused',
  RolloutStopped: 'Stopped',
  RolloutComplete: 'Complete',
  RolloutUndone: 'Undone',
} as const satisfies Record<string, State>;

export type StepName = keyof typeof STEPS;

/** A record whose rollout may not have taken its first step. */
export type Draft = Omit<RolloutRecord, 'status'> & { readonly status: Pick<Status, 'id' | 'cause'> & Partial<Status> };

/** The move that takes a step: the state that follows from it, and its Event. It answers any request. */
export function take(step: StepName, message: string, record: Draft, now: Date): Move {
  const state = STEPS[step];
  const since = (state === record.status.state ? record.status.since : undefined) ?? timestamp(now);
  const needsPerson = state === 'Stopped' || state === 'AwaitingApproval';
  return {
    record: { settled: record.settled, progress: record.progress, status: { ...record.status, state, since, message } },
    event: { type: needsPerson ? 'Warning' : 'Normal', reason: step },
  };
}
