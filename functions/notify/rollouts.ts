import type { LabelSelector } from 'hubfn';
import type { ConfigMap } from 'hubfn/kinds';
import { type Notice, ROLLOUT } from './ledger.js';

export const ROLLOUT_STOPPED = 'hubfn.rollout.stopped';

const ROLLOUT_LABEL = 'hubfn/rollout';
/** The ConfigMaps in which the brake keeps each function's rollout. */
export const ROLLOUTS: LabelSelector = { matchExpressions: [{ key: ROLLOUT_LABEL, operator: 'Exists' }] };

export interface Stop {
  readonly notice: Notice;
  /** Its key and value in the ledger. */
  readonly entry: readonly [string, string];
}

/** The stops that have not been told. A rollout that goes on and stops again has another `since`. */
export function stopsIn(rollouts: readonly ConfigMap[], told: Readonly<Record<string, string>>): Stop[] {
  return rollouts.flatMap(({ metadata, data = {} }) => {
    const { state, id = '', since = '', cause, message } = data;
    const name = metadata.labels?.[ROLLOUT_LABEL] ?? '';
    const entry = [ROLLOUT + name, `${id} ${since}`] as const;
    if (state !== 'Stopped' || told[entry[0]] === entry[1]) return [];
    return { entry, notice: { type: ROLLOUT_STOPPED, subject: name, data: { function: name, since, cause, message } } };
  });
}
