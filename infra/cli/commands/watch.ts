import type { Command } from 'commander';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import { Forwarder } from '../../../eventing/source/forwarder.js';
import { readSubscriptions } from '../../../eventing/source/subscriptions.js';
import { runWatchSource } from '../../../eventing/source/watch-source.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { connect, shutdownSignal } from '../../process/live.js';
import { sinkAt } from '../../process/sink.js';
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

/** The watcher alone, as a Knative ContainerSource, until it is told to stop. */
async function watch(setup: Setup, options: WatchOptions): Promise<void> {
  const { deployed } = options;
  const { namespace } = setup.runtime;
  const sink = sinkAt(options.sink, '--sink');
  if (!sink) throw new UsageError('There is nowhere to send events. Give --sink URL, or set K_SINK.');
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
