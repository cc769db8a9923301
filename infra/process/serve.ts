import { UsageError } from '../../eventing/support/errors.js';
import { buildHost } from '../../eventing/http/host.js';
import { runStandalone } from '../../eventing/source/standalone.js';
import { Metrics } from '../../eventing/telemetry/metrics.js';
import { listen } from './listen.js';
import { aborted, goLive, type LiveOptions, shutdownSignal } from './live.js';
import type { Setup } from '../settings/settings.js';

export interface ServeOptions extends LiveOptions {
  readonly port?: string;
  readonly host?: string;
  /** Nothing sends it events or ticks, so it makes its own. */
  readonly standalone?: boolean;
}

/** Takes events over HTTP until it is told to stop, and then finishes the work in flight. */
export async function serve(setup: Setup, options: ServeOptions): Promise<void> {
  const port = parsePort(options.port ?? process.env.PORT ?? '8080');
  const host = options.host ?? process.env.HUBFN_HOST ?? '127.0.0.1';
  const signal = shutdownSignal();
  const metrics = new Metrics();
  const { client, dispatcher, log } = await goLive(setup, options, [metrics]);

  const app = buildHost(dispatcher, metrics);
  const url = await listen(app, host, port);
  const functions = setup.functions.map(({ name }) => name);
  log.info({ url, functions, server: client.server, dryRun: options.dryRun }, 'listening');
  if (options.standalone) {
    await runStandalone(client, dispatcher, { log, signal });
    log.info({ functions }, 'watching');
  }

  await aborted(signal);
  log.info('stopping once the work in flight is done');
  await Promise.all([app.close(), dispatcher.stop()]);
  client.close();
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UsageError(`The port must be a number from 0 to 65535, not "${text}". Check --port and PORT.`);
}
