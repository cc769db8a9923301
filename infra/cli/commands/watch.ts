import type { Command } from 'commander';
import * as z from 'zod';
import { Sink } from '../../../eventing/http/sink.js';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import { Forwarder } from '../../../eventing/source/forwarder.js';
import { readSubscriptions } from '../../../eventing/source/subscriptions.js';
import { runWatchSource } from '../../../eventing/source/watch-source.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { connect, shutdownSignal } from '../../process/live.js';
import { type FunctionChoice, isChosen } from '../../settings/choice.js';
import type { Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('watch')
    .description("send ApiServerSource's events from metadata-only watches: the watcher alone, as a ContainerSource")
    .option('--sink <url>', 'where to send the events (default: K_SINK)')
    .option('--deployed', 'watch for the functions deployed with --source watcher, as they come and go')
    .addOption(namespaceOption())
    .action(async (_options, command: Command) => {
      const options = command.optsWithGlobals<WatchOptions & FunctionChoice>();
      if (options.deployed && isChosen(options)) {
        command.error(
          `error: --deployed and --${options.only ? 'only' : 'preset'} both choose the functions. Give one of them.`,
        );
      }
      await watch(await setupFor(command), options);
    });
}

interface WatchOptions extends ClusterChoice {
  readonly sink?: string;
  /** Watches for the functions that are deployed in the namespace, instead of the chosen ones. */
  readonly deployed?: boolean;
}

// A pod is killed 30 s after SIGTERM.
const DRAIN_SECONDS = 20;

const CORE_ATTRIBUTES = /^(id|source|specversion|type|data|datacontenttype|dataschema|subject|time)$/;
const extensionName = z.string().refine((name) => /^[a-z0-9]+$/.test(name) && !CORE_ATTRIBUTES.test(name));
const overrides = z.object({ extensions: z.record(extensionName, z.string()).nullish() }).nullable();

/** The watcher alone, as a Knative ContainerSource, until it is told to stop. */
async function watch(setup: Setup, options: WatchOptions): Promise<void> {
  const { deployed } = options;
  const { namespace } = setup.runtime;
  const { K_SINK, K_CE_OVERRIDES, K_CA_CERTS } = process.env;
  const ca = K_CA_CERTS === '' ? undefined : K_CA_CERTS;
  const sink = new Sink(parseSink(options.sink ?? K_SINK), { extensions: parseExtensions(K_CE_OVERRIDES), ca });
  const signal = shutdownSignal();
  const client = await connect(options, setup.runtime);
  const log = createLog(setup.runtime.logLevel);
  const forwarder = new Forwarder(sink, { log, namespace, server: client.server });

  const chosen = setup.functions.map(({ name, watches }) => ({ name, watches }));
  await runWatchSource(client, forwarder, {
    log,
    signal,
    subscriptions: (complain) => (deployed ? readSubscriptions(client, namespace, complain) : Promise.resolve(chosen)),
  });

  log.info('stopping once the events in flight are sent');
  await forwarder.drain(DRAIN_SECONDS);
  client.close();
}

function parseSink(text: string | undefined): URL {
  if (!text) throw new UsageError('There is nowhere to send events. Give --sink URL, or set K_SINK.');
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new UsageError(`The sink must be a URL such as http://127.0.0.1:8080, not "${text}". Check --sink and K_SINK.`);
}

function parseExtensions(text: string | undefined): Record<string, string> {
  try {
    return (text ? overrides.parse(JSON.parse(text))?.extensions : undefined) ?? {};
  } catch (cause) {
    throw new UsageError(
      'K_CE_OVERRIDES must be JSON such as {"extensions":{"hub":"east"}}. Names hold lowercase letters and digits, ' +
        "and are not CloudEvents' own, such as type.",
      { cause },
    );
  }
}
