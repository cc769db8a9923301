import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { asError } from '../support/errors.js';
import type { LiveClient } from '../kube/client/live-client.js';
import type { Log } from '../telemetry/log.js';
import { Recently } from '../support/recently.js';
import { startWatching } from './watcher.js';
import { subscribersOf } from './change-filter.js';
import type { Forwarder } from './forwarder.js';
import type { Subscription } from './subscriptions.js';

export interface WatchSourceOptions {
  readonly log: Log;
  readonly signal: AbortSignal;
  /** What to watch. It is asked again every few seconds. */
  readonly subscriptions: (complain: (message: string) => void) => Promise<readonly Subscription[]>;
}

const ROUND_SECONDS = 5;

/** Does an ApiServerSource's job for all the subscriptions, until the signal aborts. */
export async function runWatchSource(
  client: LiveClient,
  forwarder: Forwarder,
  { log, signal, subscriptions }: WatchSourceOptions,
): Promise<void> {
  const complaints = new Recently(5 * 60);
  const complain = (message: string) => {
    if (complaints.isNews(message)) log.warn(message);
  };
  let watching = new AbortController();
  signal.addEventListener('abort', () => watching.abort(), { once: true });

  async function follow(wanted: readonly Subscription[]): Promise<void> {
    if (signal.aborted || identify(wanted) === identify(forwarder.subscriptions)) return;
    watching.abort();
    watching = new AbortController();
    setMaxListeners(0, watching.signal);
    forwarder.subscriptions = wanted;
    await startWatching(client, subscribersOf(wanted), {
      log,
      signal: watching.signal,
      onEvent: (event, kind) => forwarder.forward(event, kind),
      onGap: (kind) => forwarder.missed(kind),
    });
    // Nobody saw what changed before these watches began.
    for (const { name } of wanted) forwarder.owe(name);
    log.info({ functions: wanted.map(({ name }) => name), server: client.server }, 'watching');
  }

  while (!signal.aborted) {
    await subscriptions(complain).then(follow, (error: unknown) =>
      complain(`cannot read what to watch, trying again: ${asError(error).message}`),
    );
    forwarder.settle();
    await sleep(ROUND_SECONDS * 1000, undefined, { signal }).catch(() => undefined);
  }
}

function identify(subscriptions: readonly Subscription[]): string {
  return JSON.stringify(subscriptions, (field, value: unknown) => (field === 'schema' ? undefined : value));
}
