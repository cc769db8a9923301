import type { HubFunction } from '../api/function.js';
import { objectOf } from '../kube/objects.js';
import type { KubeObject } from '../kube/types.js';
import { BROKER_SINK } from './broker.js';
import { fingerprint } from './fingerprint.js';
import { PingSource } from './kinds.js';

type Ticked = Pick<HubFunction, 'name' | 'tickSeconds'>;

const CRON_UNITS = [
  { seconds: 1, count: 60 },
  { seconds: 60, count: 60 },
  { seconds: 3600, count: 24 },
];

export function pingSource(fn: Ticked, namespace: string): KubeObject {
  return objectOf(PingSource, { namespace, name: fn.name }, { spec: { schedule: scheduleOf(fn), sink: BROKER_SINK } });
}

/** The `source` attribute of the events from a function's PingSource. */
export function tickSourceOf(name: string, namespace: string): string {
  return `/apis/v1/namespaces/${namespace}/pingsources/${name}`;
}

/**
 * A cron schedule with a seconds field, whose ticks are at most `tickSeconds` apart.
 * Its phase comes from the name, so that the functions do not all list the hub at the same moment.
 */
export function scheduleOf({ name, tickSeconds }: Ticked): string {
  const phase = parseInt(fingerprint(name), 16);
  const fields = CRON_UNITS.map(({ seconds, count }) => {
    let step = Math.min(Math.floor(tickSeconds / seconds), count);
    // Cron starts afresh each minute, hour and day, so any other step would leave a longer gap there.
    while (step > 1 && count % step !== 0) step--;
    if (step <= 1) return '*';
    const first = Math.floor(phase / seconds) % step;
    return step === count ? String(first) : `${first}-${count - 1}/${step}`;
  });
  return [...fields, '*', '*', '*'].join(' ');
}
