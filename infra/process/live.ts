import { WatchCache } from '../../eventing/controller/watch-cache.js';
import type { ClusterChoice } from '../../eventing/kube/client/kubeconfig.js';
import { connectRemote } from '../../eventing/kube/client/remote.js';
import { LiveClient } from '../../eventing/kube/client/live-client.js';
import { describeCorrection } from '../../eventing/kube/client/server-clock.js';
import { Recently } from '../../eventing/support/recently.js';
import { EventRecorder } from '../../eventing/telemetry/event-recorder.js';
import { SweepLeases } from '../../eventing/telemetry/sweep-leases.js';
import { Dispatcher } from '../../eventing/controller/dispatcher.js';
import { createLog, type Log, LogObserver } from '../../eventing/telemetry/log.js';
import type { Observer } from '../../eventing/controller/observer.js';
import { Outside } from '../../eventing/controller/outside.js';
import { liveWire } from '../../eventing/http/wire.js';
import { sinkAt } from './sink.js';
import type { RuntimeSettings, Setup } from '../settings/settings.js';
import { withLiveBrakes } from './brakes.js';

export interface LiveOptions extends ClusterChoice {
  readonly dryRun?: boolean;
  /** Time between sweeps, if not each function's own tick. */
  readonly sweepSeconds?: number;
}

export interface Live {
  readonly client: LiveClient;
  readonly dispatcher: Dispatcher;
  readonly log: Log;
}

// Brief, since a key that fails is retried with backoff anyway.
const EMIT_PATIENCE = { timeoutSeconds: 10, retrySeconds: [0.2] };

export function connect({ kubeconfig, context }: ClusterChoice, runtime: RuntimeSettings): Promise<LiveClient> {
  const { concurrency, requestTimeoutSeconds: timeoutSeconds } = runtime;
  return LiveClient.connect({ kubeconfig, context, concurrency, timeoutSeconds });
}

/** The chosen functions, wired to a real API server. */
export async function goLive(setup: Setup, options: LiveOptions, observers: readonly Observer[] = []): Promise<Live> {
  const { dryRun = false, sweepSeconds } = options;
  const { namespace, sweepLeases, sweepLeaseSeconds: leaseSeconds } = setup.runtime;
  const emits = setup.functions.some((fn) => fn.emits.length > 0);
  const sink = emits ? sinkAt(setup.runtime.sink, 'runtime.sink', EMIT_PATIENCE) : undefined;
  const client = await connect(options, setup.runtime);
  const log = createLog(setup.runtime.logLevel);
  const { now } = client.clock;
  const corrections = new Recently(5 * 60);
  client.clock.onCorrection = (seconds) => {
    // API servers that disagree among themselves would otherwise fill the log.
    if (corrections.isNews(String(Math.sign(seconds)))) log.warn(describeCorrection(seconds));
  };
  const writers: Observer[] = [new EventRecorder(client, log)];
  if (sweepLeases) writers.push(new SweepLeases(client, { namespace, now, log, sweepSeconds, leaseSeconds }));
  const dispatcher = new Dispatcher(withLiveBrakes(setup, dryRun), {
    ...setup.runtime,
    kube: client,
    cache: new WatchCache(client, () => new Date()),
    now,
    connect: connectRemote,
    outside: dryRun ? undefined : new Outside(liveWire(client, sink)),
    dryRun,
    observers: [new LogObserver(log), ...observers, ...(dryRun ? [] : writers)],
  });
  return { client, dispatcher, log };
}

/** Aborts on the first SIGTERM or SIGINT. A second one ends the process at once, as usual. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = () => {
    process.off('SIGTERM', stop).off('SIGINT', stop);
    controller.abort();
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  return controller.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
