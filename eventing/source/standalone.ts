import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveClient } from '../kube/client/live-client.js';
import { sameKind } from '../kube/objects.js';
import type { Dispatcher } from '../controller/dispatcher.js';
import type { Log } from '../telemetry/log.js';
import type { Controller } from '../controller/controller.js';
import { subscribersOf } from './change-filter.js';
import { startWatching } from './watcher.js';

export interface StandaloneOptions {
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Overrides every function's own tick. */
  readonly sweepSeconds?: number;
}

/** Doubles with each failed sweep in a row, until the next tick comes sooner. */
const FIRST_SWEEP_RETRY_SECONDS = 2;

/** Does Knative's part in this process: watches, delivers and ticks. Resolves once it has begun. */
export async function runStandalone(
  client: LiveClient,
  dispatcher: Dispatcher,
  options: StandaloneOptions,
): Promise<void> {
  const { log, signal, sweepSeconds } = options;
  setMaxListeners(0, signal);

  const tickers = dispatcher.controllers.map(
    (controller) => new Ticker(controller, sweepSeconds ?? controller.fn.tickSeconds, signal),
  );
  await startWatching(client, subscribersOf(dispatcher.controllers.map(({ fn }) => fn)), {
    log,
    signal,
    onEvent: (event) => void dispatcher.dispatch(event),
    onGap: (kind) => {
      for (const ticker of tickers) {
        if (ticker.controller.fn.watches.some((watch) => sameKind(watch.kind, kind))) ticker.tick();
      }
    },
  });
  for (const ticker of tickers) void ticker.run();
}

class Ticker {
  #retry?: NodeJS.Timeout;
  #retrySeconds = FIRST_SWEEP_RETRY_SECONDS;

  constructor(
    readonly controller: Controller,
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<void> {
    const { controller, seconds, signal } = this;
    while (!signal.aborted) {
      if (!controller.scanning) this.tick();
      await sleep(seconds * 1000, undefined, { signal }).catch(() => undefined);
    }
  }

  tick(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    if (this.signal.aborted) return;
    void this.controller.tick(randomUUID()).then(({ verdict }) => {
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
