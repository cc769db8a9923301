import type { Command } from 'commander';
import { Namespace } from '../../../eventing/kube/kinds.js';
import { objectOf } from '../../../eventing/kube/objects.js';
import { runStandalone } from '../../../eventing/source/standalone.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { keepHeapSmall } from '../../process/heap.js';
import { aborted, goLive, type LiveOptions, shutdownSignal } from '../../process/live.js';
import { requireConfig } from '../../project/find.js';
import type { Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { type GlobalOptions, parseSeconds, setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('dev')
    .description('run the watcher, the ticks and the functions in one process, with no Knative')
    .option('--sweep-seconds <seconds>', "time between sweeps (default: each function's own tick)", parseSeconds)
    .option('--dry-run', 'log each write and make none')
    .option('--watch', "reload the project's functions and settings on a save")
    .addOption(namespaceOption())
    .action(async (_options, command: Command) => {
      await dev(command, command.optsWithGlobals());
    });
}

type DevOptions = LiveOptions & GlobalOptions & { readonly watch?: boolean };
type Stop = () => Promise<void>;

/** The watcher, the ticks and the functions in one process, until it is told to stop. */
async function dev(command: Command, options: DevOptions): Promise<void> {
  keepHeapSmall();
  const signal = shutdownSignal();
  const stop = await (options.watch
    ? reloading(command, options, signal)
    : start(await setupFor(command), options, signal));
  await aborted(signal);
  await stop();
}

async function start(setup: Setup, options: LiveOptions, shutdown: AbortSignal): Promise<Stop> {
  const replaced = new AbortController();
  const signal = AbortSignal.any([shutdown, replaced.signal]);
  const { client, dispatcher, log } = await goLive(setup, options);

  // Nothing has made the namespace in which the brake keeps its records. If this cannot, the brake will say so.
  if (dispatcher.controllers.some(({ fn }) => fn.brake)) {
    await client.create(Namespace, objectOf(Namespace, { name: setup.runtime.namespace })).catch(() => undefined);
  }
  await runStandalone(client, dispatcher, { log, signal, sweepSeconds: options.sweepSeconds });
  const functions = setup.functions.map(({ name }) => name);
  log.info({ functions, server: client.server, dryRun: options.dryRun }, 'watching');

  return async () => {
    replaced.abort();
    log.info(`${shutdown.aborted ? 'stopping' : 'reloading'} once the work in flight is done`);
    await dispatcher.stop();
    client.close();
  };
}

/** A version is stopped only once the next is known to be good, and before that starts, so that the two never fight. */
async function reloading(command: Command, options: DevOptions, shutdown: AbortSignal): Promise<Stop> {
  const file = requireConfig(options);
  const { watchProject } = await import('../../project/watch.js');
  let stop: Stop | undefined;
  const stopWatching = await watchProject(file, {
    alsoWatch: options.config === undefined ? [] : [options.config],
    async onLoad(catalogue) {
      const setup = await setupFor(command, catalogue);
      await stop?.();
      stop = undefined;
      stop = await start(setup, options, shutdown);
    },
    onError({ message }) {
      createLog().error(
        `${message} ${stop ? 'The last good version keeps running.' : 'Nothing runs until the next save.'}`,
      );
    },
  });
  return async () => {
    await stopWatching();
    await stop?.();
  };
}
