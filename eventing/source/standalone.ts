import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveClient } from '../kube/client/live-client.js';
import { sameKind } from '../kube/objects.js';
import { deservesRetry, type Dispatcher } from '../controller/dispatcher.js';
import type { HubEvent } from '../controller/events.js';
import type { Log } from '../telemetry/log.js';
import type { Runner } from '../controller/controller.js';
import { startWatching } from './watcher.js';

export interface StandaloneOptions {
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Overrides every function's own tick. */
  readonly sweepSeconds?: number;
}

/** After these an event is left to the next sweep, as it is when a Broker gives up. */
const EVENT_RETRY_SECONDS = [0.5, 2, 8];
/** Doubles with each failed sweep in a row, until the next tick comes sooner. */
const FIRST_SWEEP_RETRY_SECONDS = 2;

/** Does Knative's part in this process: watches, delivers with retries, and ticks. Resolves once it has begun. */
export async function runStandalone(
  client: LiveClient,
  dispatcher: Dispatcher,
  options: StandaloneOptions,
): Promise<void> {
  const { log, signal, sweepSeconds } = options;
  setMaxListeners(0, signal);

  async function deliver(event: HubEvent, retries = EVENT_RETRY_SECONDS): Promise<void> {
    const answer = await dispatcher.dispatch(event);
    const [delay, ...later] = retries;
    if (!deservesRetry(answer) || delay === undefined) return;
    setTimeout(() => void (signal.aborted || deliver(event, later)), delay * 1000).unref();
  }

  const tickers = dispatcher.runners.map((runner) => new Ticker(runner, sweepSeconds ?? runner.fn.tickSeconds, signal));
  await startWatching(
    client,
    dispatcher.runners.flatMap(({ fn }) => fn.watches),
    {
      log,
      signal,
      onEvent: (event) => void deliver(event),
      onGap: (kind) => {
        for (const ticker of tickers) {
          if (ticker.runner.fn.watches.some((watch) => sameKind(watch.kind, kind))) ticker.tick();
        }
      },
    },
  );
  for (const ticker of tickers) void ticker.run();
}

class Ticker {
  #retry?: NodeJS.Timeout;
  #retrySeconds = FIRST_SWEEP_RETRY_SECONDS;

  constructor(
    readonly runner: Runner,
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<void> {
    const { runner, seconds, signal } = this;
    while (!signal.aborted) {
      if (!runner.scanning) this.tick();
      await sleep(seconds * 1000, undefined, { signal }).catch(() => undefined);
    }
  }

  tick(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    if (this.signal.aborted) return;
    void this.runner.sweep(randomUUID()).then(({ verdict }) => {
      if (verdict === 'retry') this.#retryLater();
      else this.#retrySeconds = FIRST_SWEEP_RETRY_SECONDS;
    });
  }

  #retryLater(): void {
    if (this.#retry || this.#retrySeconds >= this.seconds) return;
    this.#retry = setTimeout(() => this.tick(), this.#retrySeconds * 1000).unref();
    this.#retrySeconds *= 2;
  }
}
