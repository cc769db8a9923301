import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { Namespace } from '../../../eventing/kube/kinds.js';
import { objectOf } from '../../../eventing/kube/objects.js';
import { runStandalone } from '../../../eventing/source/standalone.js';
import { aborted, goLive, type LiveOptions, shutdownSignal } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { parseSeconds, setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('dev')
    .description('run the watcher, the ticks and the functions in one process, with no Knative')
    .option('--sweep-seconds <seconds>', "time between sweeps (default: each function's own tick)", parseSeconds)
    .option('--dry-run', 'log each write and make none')
    .addOption(namespaceOption())
    .action(async (_options, command: Command) => {
      await dev(await setupFor(command), command.optsWithGlobals());
    });
}

/** The watcher, the ticks and the functions in one process, until it is told to stop. */
async function dev(setup: Setup, options: LiveOptions): Promise<void> {
  // Where memory is plentiful, V8 lets garbage grow to four times the live heap. Each sweep's snapshot becomes such.
  setFlagsFromString('--heap-growing-percent=100');
  const signal = shutdownSignal();
  const { client, dispatcher, log } = await goLive(setup, options);

  // Nothing has made the namespace in which the brake keeps its records. If this cannot, the brake will say so.
  if (dispatcher.controllers.some(({ fn }) => fn.brake)) {
    await client.create(Namespace, objectOf(Namespace, { name: setup.runtime.namespace })).catch(() => undefined);
  }
  await runStandalone(client, dispatcher, { log, signal, sweepSeconds: options.sweepSeconds });
  const functions = setup.functions.map(({ name }) => name);
  log.info({ functions, server: client.server, dryRun: options.dryRun }, 'watching');

  await aborted(signal);
  log.info('stopping once the work in flight is done');
  await dispatcher.stop();
  client.close();
}
